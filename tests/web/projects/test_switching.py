import html
import re

from django.urls import reverse

from classifier.models import Inbox, PublicForm
from classifier.services.data.questions import questions
from classifier.services.inbox import inboxes
from tests.support import build


def links(page, label):
    """The links of one of the heading's rows, by their text."""
    row = re.search(f'<nav [^>]*aria-label="{label}">(.*?)</nav>', page.text, re.DOTALL)
    found = re.findall(r'<a href="([^"]*)"[^>]*>(?:<bdi>)?([^<]*)', row[1]) if row else []
    return {text: html.unescape(url) for url, text in found}


def test_one_question_with_one_model_has_the_same_tabs_everywhere_and_no_switch(movie_model, editor):
    pages = [editor.get(each.get_absolute_url()) for each in (movie_model, movie_model.dataset)]
    assert links(pages[0], "This project") == links(pages[1], "This project")
    assert not any("switch" in page.text for page in pages)
    assert "question" not in re.sub("<[^>]*>", "", pages[1].text).lower()


def test_the_switch_stays_in_its_section_and_leads_to_training_a_question_with_no_model(
    survey, sentiment, urgency, editor
):
    other = build.model(survey, "plain")
    themes = questions.named(survey, "Themes")
    switch = links(editor.get(reverse("words", args=[sentiment.pk])), "Which model")
    assert switch == {
        "Sentiment": reverse("words", args=[sentiment.pk]),
        "Themes": reverse("train", args=[survey.pk], query={"question": themes.pk}),
        "Urgency": reverse("words", args=[urgency.pk]),
        "survey": reverse("words", args=[sentiment.pk]),
        "plain": reverse("words", args=[other.pk]),
    }
    form = editor.get(switch["Themes"]).text
    assert "complement" not in form
    assert "by hand" not in form
    editor.post(switch["Themes"], {"preset": "textbook"})
    build.run_jobs()
    assert questions.main_model(themes).live.model.several


def test_every_model_leads_to_the_one_inbox_and_no_page_starts_a_second(sentiment, urgency, editor):
    inboxes.start(sentiment)
    inbox = reverse("inbox", args=[sentiment.pk])
    assert links(editor.get(urgency.get_absolute_url()), "This project")["Inbox"] == inbox
    assert editor.get(reverse("inbox", args=[urgency.pk])).url == inbox
    refused = editor.post(reverse("form_settings", args=[urgency.pk]), {"title": "Write"}, follow=True)
    assert "Nothing was saved" in refused.text
    assert (Inbox.objects.count(), PublicForm.objects.count()) == (1, 0)

    inboxes.start(urgency)  # as a released installation may have
    switch = links(editor.get(reverse("connect", args=[urgency.pk])), "Which inbox")
    assert list(switch.values()) == [reverse("connect", args=[each.pk]) for each in (sentiment, urgency)]
