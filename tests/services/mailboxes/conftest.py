from tests.support.delivery_fixtures import mail_server, model, submit, work  # noqa: F401
