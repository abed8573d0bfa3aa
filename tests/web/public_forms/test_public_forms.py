import html
import re

import pytest
from django.urls import reverse

from classifier.models import Classifier, Example, PublicForm, Submission
from classifier.services.inbox import public_forms, sorting
from classifier.services.operations import deletion
from classifier.services.serving import classifying


def test_a_post_from_another_site_is_stored_and_classified_but_not_learnt(visitor, url, model):
    sent = {"message": "my invoice", "seats": "2", "Reply address": "me@example.org", "page": "pricing"}
    thanks = visitor.post(url, sent, follow=True).text
    submission = Submission.objects.get()
    assert (submission.predicted, submission.status, submission.version) == ("billing", "ok", model.live)
    assert submission.fields == {"message": "my invoice", "seats": "2"}
    assert submission.extras == {"Reply address": "me@example.org", "page": "pricing"}
    assert "Thank you" in thanks
    assert "billing" not in thanks
    assert Example.objects.count() == 4


def test_the_form_shows_nothing_of_the_teams_data_unless_the_editor_lists_it(visitor, url, model):
    assert not re.search("secretword|billing|Support|>pro<", visitor.get(url).text)
    public_forms.publish(model, options={"plan": ["free", "pro"]})
    assert ">pro<" in visitor.get(url).text


def test_the_verdict_is_shown_only_if_chosen_and_only_to_its_sender(visitor, url, model):
    public_forms.publish(model, shows_verdict=True)
    assert "billing" in visitor.post(url, {"message": "invoice"}, follow=True).text
    assert "billing" not in visitor.get(f"{url}thanks/?sent={Submission.objects.get().pk}").text


def test_only_the_editor_sets_the_redirect(visitor, url, model, signed_in):
    assert visitor.post(f"{url}?next=https://other.example", {"message": "invoice"}).url == f"{url}thanks/"
    settings_url, editor = reverse("form_settings", args=[model.pk]), signed_in("editor")
    assert (
        editor.post(settings_url, {"title": "T", "redirect_url": "javascript:alert(1)"})
        .context["form"]
        .errors
    )
    editor.post(settings_url, {"title": "T", "redirect_url": "https://shop.example/thanks"})
    assert visitor.post(url, {"message": "invoice"}).url == "https://shop.example/thanks"


def test_nothing_is_lost_while_there_is_no_live_version(visitor, url, model):
    Classifier.objects.update(live=None)
    assert visitor.post(url, {"message": "it crashes"}).status_code == 302
    assert Submission.objects.get().status == "waiting"
    Classifier.objects.update(live=model.live)
    sorting.sort_waiting()
    assert Submission.objects.get().predicted == "bug"


def test_nothing_is_lost_when_classifying_fails(visitor, url, monkeypatch):
    monkeypatch.setattr(classifying, "calculate", lambda *args, **options: 1 / 0)
    assert visitor.post(url, {"message": "it crashes"}).status_code == 302
    assert Submission.objects.get().fields == {"message": "it crashes"}


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        ({"message": "<b>hello</b>", "seats": "many"}, "“seats”"),
        ({"Reply address": "<b>hello</b>"}, "fill in"),
    ],
)
def test_a_refusal_names_the_cause_and_keeps_what_was_typed(visitor, url, sent, cause):
    response = visitor.post(url, sent)
    assert (response.status_code, Submission.objects.count()) == (400, 0)
    assert cause in response.context["problem"]
    assert "&lt;b&gt;hello&lt;/b&gt;" in response.text


def test_a_nul_is_dropped_and_the_rest_kept(visitor, url):
    visitor.post(url, {"message": "in\0voice", "no\0te": "a\0b"})
    assert Submission.objects.values_list("fields", "extras").get() == (
        {"message": "invoice"},
        {"note": "ab"},
    )


def test_a_robot_that_fills_the_honeypot_is_thanked_and_kept_apart(visitor, url):
    assert visitor.post(url, {"message": "invoice", "leave_this_empty": "buy"}).status_code == 302
    caught = Submission.objects.get()
    assert (caught.tray, caught.predicted) == ("caught", None)
    assert caught.sent == [("message", "invoice"), ("leave_this_empty", "buy")]


def test_the_size_limit_is_named(visitor, url):
    response = visitor.post(url, {"message": "x" * 300_000})
    assert (response.status_code, Submission.objects.count()) == (413, 0)
    assert "256 KB" in response.text


def test_the_rate_limit_is_per_sender(visitor, url, settings, monkeypatch):
    settings.FORM_RATE = 2
    monkeypatch.setattr("classifier.services.rate_limits.time.time", lambda: 1_800_000_015.0)
    *_, last = [visitor.post(url, {"message": "invoice"}) for _ in range(3)]
    assert (last.status_code, last["Retry-After"], Submission.objects.count()) == (429, "45", 2)
    assert visitor.post(url, {"message": "invoice"}, REMOTE_ADDR="192.0.2.1").status_code == 302


def test_a_form_can_be_closed_and_moved(visitor, url, model, signed_in):
    editor = signed_in("editor")
    editor.post(reverse("form_open", args=[model.pk]))
    assert visitor.post(url, {"message": "invoice"}).status_code == 410
    editor.post(reverse("form_open", args=[model.pk]), {"open": ""})
    editor.post(reverse("form_new_address", args=[model.pk]))
    assert visitor.post(url, {"message": "invoice"}).status_code == 404
    assert (
        visitor.post(PublicForm.objects.get().get_absolute_url(), {"message": "invoice"}).status_code == 302
    )
    assert Submission.objects.count() == 1


def test_the_snippet_is_shown_as_text_and_names_every_input(form, model, signed_in):
    shown = signed_in("editor").get(reverse("form_settings", args=[model.pk])).text
    escaped = re.search('<code id="snippet">(.*?)</code>', shown, re.DOTALL)[1]
    assert "<" not in escaped
    names = re.findall('name="(.*?)"', html.unescape(escaped))
    assert names == ["message", "plan", "seats", "Reply address", "leave_this_empty", "_once"]


def test_deleting_the_dataset_removes_the_submissions(visitor, url, model):
    visitor.post(url, {"message": "invoice"})
    deletion.delete_dataset(model.dataset)
    assert not Submission.objects.exists()
    assert visitor.get(url).status_code == 404
