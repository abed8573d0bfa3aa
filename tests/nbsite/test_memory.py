"""What a stranger can make one web process hold, tried under a cap."""

import base64
import random
import re
import resource
import zlib
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import pytest

from classifier.web.body_limits import ANONYMOUS_BYTES
from tests.support.sites import Site, web_processes
from tests.support.visitors import Visitor

pytestmark = [pytest.mark.own_servers, pytest.mark.slow]

MEGABYTE = 1024 * 1024
ALLOWANCE = 100 * MEGABYTE
ROOM = ANONYMOUS_BYTES - 1_000
FORM = "application/x-www-form-urlencoded"
SET_UP = """
from classifier.services.inbox import public_forms
from classifier.services.operations import installation
from classifier.services.people import teams
from tests.support import build, tickets
installation.migrate()
model = build.model(build.dataset(teams.create("ours", owner=None), tickets.rows()), preset="tuned")
many_labels = [(" ".join(LETTERS[row::1_000]), f"label {row}") for row in range(1_000)]
many_words = [(" ".join(f"w{row}x{at}" for at in range(245)), f"label {row % 32}") for row in range(1_000)]
models = [model]
for name, rows in {"labels": many_labels, "words": many_words}.items():
    models.append(build.model(build.dataset(model.team, [("text", "label"), *rows], name)))
print(*(public_forms.publish(model, title="Write to us").get_absolute_url() for model in models))
"""
NEWEST_STATUS = "print(Submission.objects.latest('pk').status)"
LETTERS = [chr(letter) for letter in range(0xAC00, 0xAC00 + 5_000)]


def prose(length):
    draw = random.Random(0)
    return "".join(draw.choices("abcdefghijklmnopqrstuvwxyz     ", k=length))


def fullest_playground():
    """A label to each row, every word different, and the longest question, all of it known."""
    draw = random.Random(0)
    words = [chr(letter) for letter in range(0xAC00, 0xAC00 + 3_700)]
    cells = [cell for row in range(100) for cell in (" ".join(words[row::100]), str(row))]
    question = " ".join(draw.sample(words, 2_400))
    return urlencode({"name": "text", "kind": "text", "cell": cells, "text": question}, doseq=True)


BOMB = base64.urlsafe_b64encode(zlib.compress(b"[" * 30 * MEGABYTE, 9)).decode()
PART = '--b\r\nContent-Disposition: form-data; name="a"; filename="a"\r\n\r\n\r\n'
REQUESTS = {
    "escapes": ("/sign-in/", FORM, "username=" + "%41" * (ROOM // 3)),
    "fields": ("/sign-in/", FORM, "a&" * (ROOM // 2)),
    "files": ("/sign-in/", "multipart/form-data; boundary=b", PART * (ROOM // len(PART))),
    "a page that needs a sign-in": ("/teams/ours/import/", FORM, "rows=" + "%41" * 5 * MEGABYTE),
    "the API": ("/api/v1/models/movies/classify", "application/json", "[" + "{}," * 5 * MEGABYTE + "{}]"),
    "a paste": ("/playground/", FORM, "name=a&kind=text&edit=paste&pasted=" + "," * ROOM),
    "a full playground": ("/playground/", FORM, fullest_playground()),
    "a packed table": (f"/playground/?table={BOMB}", None, None),
    "prose to a form": (None, FORM, urlencode({"text": prose(ROOM)})),
}


def status(pid, name):
    return 1024 * int(re.search(rf"{name}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


@pytest.fixture(scope="module")
def stranger(tmp_path_factory):
    if not hasattr(resource, "prlimit"):
        pytest.skip("needs Linux")
    with Site(tmp_path_factory.mktemp("memory"), on_servers=False, CLEARBAYES_FORM_RATE="1000") as site:
        form, *others = site.python(f"LETTERS = {LETTERS!a}{SET_UP}").split()
        stranger = Visitor(site.serve("--workers", 0, "--threads", 1).address)
        stranger.site = site
        stranger.form = form
        stranger.form_of_many_labels, stranger.form_of_many_words = others
        [stranger.pid] = web_processes(site.server.pid)
        # What any first visit loads is not the stranger's doing.
        assert stranger.get("/playground/").ok
        assert stranger.post(form, {"text": "my parcel is late"}).ok
        yield stranger


@contextmanager
def within_the_allowance(pid):
    # The cap counts memory that is only reserved too, so it stops a runaway. The peak is the measure.
    resource.prlimit(
        pid, resource.RLIMIT_DATA, (status(pid, "VmData") + 3 * ALLOWANCE, resource.RLIM_INFINITY)
    )
    Path(f"/proc/{pid}/clear_refs").write_text("5")  # forget the earlier peak
    before = status(pid, "VmRSS")
    yield
    added = status(pid, "VmHWM") - before
    print(f"Added {added / MEGABYTE:.0f} MB")
    assert added < ALLOWANCE


@pytest.mark.parametrize("name", REQUESTS)
def test_no_anonymous_request_adds_more_than_the_allowance(stranger, name):
    path, kind, body = REQUESTS[name]
    headers = {"Content-Type": kind, "X-CSRFToken": stranger.session.cookies["csrftoken"]}
    address = stranger.address + (path or stranger.form)
    with within_the_allowance(stranger.pid):
        answer = stranger.session.request(
            "POST" if body else "GET", address, data=body, headers=headers, timeout=600
        )
    assert answer.status_code < 500


def test_nor_does_a_long_message_of_known_words_to_a_model_with_the_most_labels(stranger):
    with within_the_allowance(stranger.pid):
        assert stranger.post(stranger.form_of_many_labels, {"text": " ".join(LETTERS)}).ok
    assert stranger.site.python(NEWEST_STATUS).strip() == "tie"


def test_nor_does_the_message_that_has_the_process_hold_the_largest_vocabulary_that_it_will(stranger):
    with within_the_allowance(stranger.pid):
        for _ in range(250):
            stranger.post(stranger.form_of_many_words, {"text": "w1x1"}, follow=False)
    assert stranger.site.python(NEWEST_STATUS).strip() in ("ok", "unsure")
