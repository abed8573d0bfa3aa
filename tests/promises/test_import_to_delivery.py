"""The main job with nothing but Python: a real site and its Celery workers, from a file to a delivery."""

import pytest
from standardwebhooks import Webhook

from tests.support import build, tickets
from tests.support.servers import wait_for
from tests.support.sites import PASSWORD, Site
from tests.support.visitors import Visitor

SET_UP = f"""
from classifier.models import Role
from classifier.services.people import teams, tokens
ada = User.objects.create_user("ada", password={PASSWORD!r})
print(tokens.create(teams.create("Support", owner=ada), name="desk", role=Role.EDITOR, user=ada))
"""


def finish(visitor, job):
    wait_for(lambda: visitor.job(job)["state"] not in ("queued", "running"), f"job {job}")
    assert visitor.job(job)["state"] == "done"


@pytest.mark.own_servers
def test_an_imported_file_trains_a_model_whose_message_is_delivered(tmp_path, receiver):
    with Site(tmp_path, on_servers=False, CLEARBAYES_PRIVATE_HOSTS="127.0.0.1") as site:
        token = site.python(SET_UP).strip()
        ada = Visitor(site.serve().address, token).sign_in("ada")
        finish(ada, ada.import_file("support", "tickets", build.as_csv(tickets.rows())))
        finish(ada, ada.api("POST", "/datasets/tickets/train", {}).json()["id"])
        webhook = {"kind": "webhook", "address": receiver.url, "labels": ["delivery"]}
        secret = ada.api("POST", "/models/tickets/destinations", webhook).json()["secret"]

        ada.api("POST", "/models/tickets/submissions", {"text": "my parcel tracking please"})

        [post] = wait_for(lambda: receiver.taken, "the delivery")
    event = Webhook(secret).verify(post.body, post.headers)
    assert (event["type"], event["data"]["label"]) == ("submission.sorted", "delivery")
    assert event["data"]["fields"] == {"text": "my parcel tracking please"}
