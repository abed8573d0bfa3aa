from tests.support.inbox_fixtures import form, inbox, model, send, url, visitor  # noqa: F401
