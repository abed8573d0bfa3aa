"""A person whose page is out of date changes nothing that they have not seen."""

import re

import pytest

from classifier.models import Example, Role, Submission
from classifier.services.inbox import decisions
from tests.support.api import caller


def hidden_inputs(page):
    return dict(
        re.findall(r'<input type="hidden" name="((?:seen|tray-|suggested)[^"]*)" value="([^"]*)"', page.text)
    )


def is_taught(message):
    return Example.objects.filter(cells_json__contains=message.summary).exists()


@pytest.fixture
def card(send):
    return send("great 4111 1111")


@pytest.mark.slow
@pytest.mark.parametrize("first", [{"action": "done"}, {"label": "Positive", "do_not_teach": "on"}])
@pytest.mark.parametrize("second", ["key", "typed", "confirm", "label"])
@pytest.mark.parametrize("who", ["editor", "labeller"])
def test_a_message_that_was_kept_out_is_not_taught_from_an_older_page(
    card, inbox, signed_in, first, second, who
):
    url, late = card.get_absolute_url(), signed_in(who)
    stale = hidden_inputs(late.get(url))
    signed_in("labeller").post(url, first)
    tray = Submission.objects.get().tray

    address, form = {
        "key": (url, {"label_id": card.sorted_label_id}),
        "typed": (url, {"label": "Negative"}),
        "confirm": (f"{inbox}change/", {"action": "confirm", "submission": card.pk}),
        "label": (f"{inbox}change/", {"action": "label", "label": "Negative", "submission": card.pk}),
    }[second]
    told = late.post(address, stale | form, follow=True).text

    assert (Submission.objects.get().tray, is_taught(card)) == (tray, False)
    assert re.search("(marked this message as done|labelled this message Positive) first", told)


@pytest.mark.parametrize("in_bulk", [False, True])
def test_someone_who_sees_that_it_is_done_may_still_label_it(card, inbox, signed_in, in_bulk):
    decisions.mark_done(card, user=None)
    url, labeller = card.get_absolute_url(), signed_in("labeller")
    form = hidden_inputs(labeller.get(url)) | {"action": "label", "label": "Negative", "submission": card.pk}
    labeller.post(f"{inbox}change/" if in_bulk else url, form)
    assert (Submission.objects.get().label, is_taught(card)) == ("Negative", True)


def test_a_program_must_say_that_it_saw_done_and_that_it_means_to_teach(card, team):
    def patch(**body):
        return caller(team, Role.LABELLER)("patch", f"/models/movies/submissions/{card.pk}", body).status_code

    decisions.mark_done(card, user=None)
    assert patch(label="Negative") == patch(label="Negative", seen_tray="new") == 409
    assert Submission.objects.get().tray == "done"
    assert (patch(label="Negative", seen_tray="done"), is_taught(card)) == (200, False)
    assert patch(label="Positive", seen_tray="new") == 409
    assert (patch(label="Positive"), is_taught(card)) == (200, False)
    assert (patch(label="Positive", teach=True), is_taught(card)) == (200, True)


def test_a_tray_that_changed_after_it_was_counted_is_counted_again(send, inbox, signed_in):
    older, newer = send("great"), send("good")
    decisions.mark_done(newer, user=None)
    editor, url, form = signed_in("editor"), f"{inbox}delete/?tray=done", {"all_up_to": newer.pk}
    counted = editor.post(url, form).context["counted"]
    decisions.mark_done(older, user=None)
    decisions.reopen(newer)

    assert "Nothing was deleted" in editor.post(url, {**form, "counted": counted}).text
    assert Submission.objects.count() == 2


def test_ticked_messages_are_deleted_only_once_confirmed(send, inbox, signed_in):
    kept, ticked = send("great"), send("good")
    editor, form = signed_in("editor"), {"submission": ticked.pk}
    question = editor.post(f"{inbox}delete/", form)
    assert f'name="submission" value="{ticked.pk}"' in question.text
    assert Submission.objects.count() == 2
    editor.post(f"{inbox}delete/", {**form, "counted": question.context["counted"]})
    assert list(Submission.objects.all()) == [kept]
