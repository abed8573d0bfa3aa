"""Asking before half a label's name, or a slip in it, becomes a new label that is taught and delivered."""

import difflib

from django.http import HttpResponse

from classifier.models import Classifier
from classifier.models.questions import LABEL_LENGTH
from classifier.services import cleaning
from classifier.services.data import label_book
from classifier.services.data.label_book import spelling_key
from classifier.web.pages import Request, page
from classifier.web.repeats import tickets

ANSWERED = "label_is_meant"
MOST_OFFERED = 9
ALIKE = 0.75


def ask(request: Request, model: Classifier) -> HttpResponse | None:
    """Give a page that asks which label is meant, if the one typed is new and resembles others.

    Its buttons send the same form again, with the answer.
    """
    typed = cleaning.storable(request.POST.get("label", "")).strip()
    if not 0 < len(typed) <= LABEL_LENGTH or ANSWERED in request.POST:
        return None
    book = label_book.read(model)
    if (found := book.find(typed)) and found.is_offered:
        return None
    key = spelling_key(typed)
    alike = [label for label in book.offered() if _resembles(key, spelling_key(label.name))]
    if not alike:
        return None
    alike.sort(key=lambda label: (not spelling_key(label.name).startswith(key), -label.size))
    replaced = ("label", "csrfmiddlewaretoken", tickets.FIELD)
    kept = [
        (name, value) for name, values in request.POST.lists() if name not in replaced for value in values
    ]
    return page(
        request,
        "inbox/which_label.html",
        model=model,
        typed=typed,
        alike=alike[:MOST_OFFERED],
        kept=[*kept, (ANSWERED, "yes")],
    )


def _resembles(typed: str, name: str) -> bool:
    """Whether it is part of the name, or nearly the name or its beginning."""
    ratios = (difflib.SequenceMatcher(None, typed, other).ratio() for other in (name, name[: len(typed)]))
    return typed in name or max(ratios) >= ALIKE
