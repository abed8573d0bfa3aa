from typing import Any

from django import forms
from django.http import HttpResponse

from classifier import access, bayes
from classifier.errors import Refusal
from classifier.models import Role
from classifier.services.review import tracing
from classifier.web.evaluations import choosing
from classifier.web.hidden_words import HiddenWords
from classifier.web.pages import Request, page
from classifier.web.repair import cards

MOST_OTHER_LABELS = 12
LARGEST = 2**31 - 1


class TraceForm(forms.Form):
    """`found` and `shown` carry the tally from one batch to the next."""

    column = forms.IntegerField(required=False)
    word = forms.CharField(required=False, strip=False, max_length=bayes.LONGEST_FEATURE)
    label = forms.CharField(required=False, strip=False, empty_value=None)
    after = forms.IntegerField(required=False, min_value=0, max_value=LARGEST)
    far = forms.BooleanField(required=False)
    found = forms.IntegerField(required=False, min_value=0)
    shown = forms.IntegerField(required=False, min_value=0)


def trace(request: Request, pk: int, number: int) -> HttpResponse:
    version = choosing.one_label(request, access.version(request.user, pk, number, Role.VIEWER))
    form = TraceForm(HiddenWords(version.classifier.team_id).reveal(request.GET, "word"))
    if not form.is_valid():
        raise Refusal("This address names no count. Choose one in a calculation.")
    asked = form.cleaned_data
    count = tracing.Count(version, asked["column"], asked["word"], asked["label"])
    counts = tracing.by_label(count)
    total = counts and (sum(counts.values()) if count.label is None else counts[count.label])
    batch = tracing.Batch({}, None)
    if total != 0:
        batch = tracing.search(count, asked["after"] or 0, far=asked["far"])
    found = (asked["found"] or 0) + sum(batch.times.values())
    facts = {number: {"times": times} for number, times in batch.times.items()}
    return page(
        request,
        "repair/trace.html",
        partial="batch",
        model=version.classifier,
        version=version,
        count=count,
        of=version.model.labels[0] if version.whole else None,
        total=total,
        found=found,
        shown=(asked["shown"] or 0) + len(facts),
        after=None if isinstance(total, int) and found >= total else batch.after,
        keep_looking=len(facts) < tracing.MOST_FOUND // 2,
        cards=cards.training_cards(version, facts, count),
        **subject(count),
        **elsewhere(count, counts or {}),
        **cards.label_menu(version),
    )


def subject(count: tracing.Count) -> dict[str, Any]:
    model = count.version.model
    if count.column is None:
        return {}
    counted = isinstance(count.part, bayes.Counted)
    return {
        "column": model.columns[count.column],
        "feature": bayes.describe(model, count.column, count.word) if counted else None,
        "counts_repeats": count.recipe and not count.recipe.presence,
    }


def elsewhere(count: tracing.Count, counts: dict[str, int]) -> dict[str, Any]:
    others = [(label, size) for label, size in counts.items() if size and label != count.label]
    others.sort(key=lambda other: -other[1])
    return {"others": others[:MOST_OTHER_LABELS], "more_others": len(others[MOST_OTHER_LABELS:])}
