import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from classifier.models import Original, Submission
from classifier.services import originals
from classifier.services.delivery import destinations
from classifier.web import body_limits
from tests.support.delivery_fixtures import mail_server, work  # noqa: F401
from tests.support.mail.whole_mails import PDF, PNG, plain


@pytest.fixture
def post(form, visitor):
    form.takes_files = True
    form.save()

    def post(*files, **fields):
        uploads = [SimpleUploadedFile(name, content, kind) for name, kind, content in files]
        return visitor.post(form.get_absolute_url(), {"message": "invoice", **fields, "files": uploads})

    return post


def test_an_editor_lets_a_form_take_files(form, visitor, signed_in):
    assert 'type="file"' not in visitor.get(form.get_absolute_url()).text
    page = reverse("form_settings", args=[form.classifier_id])
    settings_page = signed_in("editor").post(page, {"title": "Us", "takes_files": "on"}, follow=True)
    assert "multipart/form-data" in settings_page.context["snippet"]
    html = visitor.get(form.get_absolute_url()).text
    assert 'enctype="multipart/form-data"' in html
    assert "Up to 10 files, of 10 MB in all." in html


def test_files_of_any_kind_are_kept_byte_for_byte(post):
    files = [
        ("März.png", "image/png", PNG + bytes(300_000)),
        ("notes.txt", "text/plain", b"caf\xe9\n"),
        ("a.html", "text/html", b"<p>Hello"),
        ("a.eml", "message/rfc822", plain()),
        ("smime.p7m", "application/pkcs7-mime", b"\x30\x80"),
    ]
    assert post(*files).status_code == 302
    kept = originals.read(Submission.objects.get()).attachments
    assert [(each.name, each.content) for each in kept] == [(name, content) for name, _, content in files]


def test_a_forms_files_are_delivered_under_its_words(model, post, mail_server, work):  # noqa: F811
    destinations.add(model, kind="mail", address="desk@example.org", unsure=True)
    post(("a.pdf", "application/pdf", PDF), email="ann@example.org")
    work()
    [mail] = mail_server.mails
    assert (mail["Subject"], mail["Reply-To"]) == ("invoice", "ann@example.org")
    assert "message: invoice" in mail.get_body().get_content()
    assert [part.get_content() for part in mail.iter_attachments()] == [PDF]


def test_a_double_click_keeps_one_copy_but_another_file_is_another_message(post):
    for content in (PDF, PDF, PNG):
        post(("a", "application/pdf", content), _once="shared")
    assert (Submission.objects.count(), Original.objects.count()) == (2, 2)


def test_a_post_past_a_limit_or_with_a_mistake_keeps_nothing(post, settings):
    settings.MAX_FORM_FILES_BYTES = settings.MEGABYTE
    small = ("a.pdf", "application/pdf", PDF)
    too_large = post(("a.pdf", "application/pdf", bytes(2 * settings.MEGABYTE)))
    assert (too_large.status_code, "of 1 MB in all" in too_large.text) == (413, True)
    assert post(small, message="a" * 300_000).status_code == 413
    assert "at most 10 files" in post(*[small] * 11).text
    assert "10 files" in post(*[small] * 101).text
    assert "Choose your files again" in post(small, message="").text
    assert (Submission.objects.count(), Original.objects.count()) == (0, 0)


@pytest.mark.django_db(transaction=True)
def test_the_server_reads_a_long_post_only_for_a_form_that_takes_files(form, settings):
    address = form.get_absolute_url()
    assert body_limits.bytes_allowed(address) == settings.MAX_SUBMISSION_BYTES
    form.takes_files = True
    form.save()
    assert body_limits.bytes_allowed(address) == settings.MAX_SUBMISSION_BYTES + 10 * settings.MEGABYTE
