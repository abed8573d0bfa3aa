"""Unfamiliar messages that share a phrase, with the offer to make them a label."""

from django.http import HttpResponse

from classifier import access
from classifier.models import Role
from classifier.services.inbox import new_topics
from classifier.services.submissions.inbox_questions import InboxQuestions
from classifier.web.hidden_words import HiddenWords
from classifier.web.inbox import bulk, listing
from classifier.web.pages import Request, page


def pile(request: Request, pk: int) -> HttpResponse:
    model = access.classifier(request.user, pk, Role.VIEWER)
    phrase = HiddenWords(model.team_id).reveal(request.GET, "phrase").get("phrase", "")
    ids = new_topics.mentioning(model, phrase)
    newest = model.submissions.filter(pk__in=ids[: bulk.MOST_TICKED])
    asked = InboxQuestions(model)
    return page(
        request,
        "inbox/unfamiliar.html",
        model=model,
        phrase=phrase,
        size=len(ids),
        rows=listing.rows_of(newest, asked, request.user),
        labels=asked.own_book.offered(),
    )
