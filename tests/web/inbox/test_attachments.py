"""Pictures and downloads, on the page and in the API. tests/promises/ tries them as each outsider."""

import pytest
from django.test import Client

from classifier.models import Role
from classifier.services.people import tokens
from tests.support.api import caller, fault
from tests.support.mail.whole_mails import PDF, PNG, plain, receive, rich

SCRIPT = b"<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>"


def test_a_message_shows_its_pictures_and_offers_its_files(movie_model, signed_in):
    raw = rich()
    page = receive(movie_model, raw).get_absolute_url()
    viewer = signed_in("viewer")
    html = viewer.get(page).text
    assert f'<img src="{page}attachments/0/"' in html
    assert f'<img src="{page}attachments/1/"' not in html
    assert "Rechnung März.pdf" in html
    assert '<a href="https://shop.example' not in html
    picture, pdf, original = (
        viewer.get(page + end) for end in ("attachments/0/", "attachments/1/", "original/")
    )
    assert (picture["Content-Type"], picture.getvalue()) == ("image/png", PNG)
    assert pdf["Content-Disposition"] == "attachment; filename*=utf-8''Rechnung%20M%C3%A4rz.pdf"
    assert (pdf.getvalue(), original.getvalue()) == (PDF, raw)
    assert viewer.get(f"{page}attachments/2/").status_code == 404


@pytest.mark.parametrize(
    ("name", "kind", "saved_as"),
    [
        ("a.svg", "image/svg+xml", "a.svg"),
        ("../../a.html", "text/html", "a.html"),
        ("a.png", "image/png", "a.png"),
        ('a"\u202egnp.js', "text/javascript", 'a\\"gnp.js'),
    ],
)
def test_a_senders_markup_is_only_ever_a_download(movie_model, signed_in, name, kind, saved_as):
    page = receive(movie_model, plain(files=[(name, kind, SCRIPT)])).get_absolute_url()
    viewer = signed_in("viewer")
    assert f'<img src="{page}' not in viewer.get(page).text
    response = viewer.get(f"{page}attachments/0/")
    assert (response.getvalue(), response["Content-Type"]) == (SCRIPT, "application/octet-stream")
    assert response["Content-Disposition"] == f'attachment; filename="{saved_as}"'
    assert response["X-Content-Type-Options"] == "nosniff"
    assert "sandbox" in response["Content-Security-Policy"]


def test_the_api_lists_attachments_and_gives_their_bytes(movie_model, send):
    raw = rich()
    path = f"/models/{movie_model.name}/submissions/{receive(movie_model, raw).pk}"
    api = caller(movie_model.team)
    listed = api("get", path).json()["attachments"]
    assert [(each["name"], each["type"], each["size"]) for each in listed] == [
        ("screen.png", "image/png", len(PNG)),
        ("Rechnung März.pdf", "application/pdf", len(PDF)),
    ]
    assert api("get", listed[1]["url"].partition("/api/v1")[2]).getvalue() == PDF
    assert api("get", f"{path}/original").getvalue() == raw
    assert fault(api("get", f"{path}/attachments/-1")) == (404, "n")
    without = f"/models/{movie_model.name}/submissions/{send('great').pk}"
    assert api("get", without).json()["attachments"] == []
    assert fault(api("get", f"{without}/original")) == (404, "id")


def test_the_api_takes_a_mail_up_to_its_own_limit(movie_model, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 1_000
    settings.MAX_MAIL_BYTES = settings.MEGABYTE
    secret = tokens.create(movie_model.team, name="Mail", role=Role.LABELLER, user=None)

    def post(size):
        raw = plain(files=[("a.bin", "application/octet-stream", bytes(size))])
        address = f"/api/v1/models/{movie_model.name}/submissions"
        return Client().post(address, raw, "message/rfc822", headers={"Authorization": f"Bearer {secret}"})

    assert post(300_000).json()["attachments"][0]["size"] == 300_000
    refused = post(settings.MEGABYTE)
    assert fault(refused) == (413, None)
    assert "1 MB for a mail" in refused.json()["error"]["message"]
