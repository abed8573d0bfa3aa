"""Which version and evaluation an address names."""

from django.http import Http404
from django.shortcuts import get_object_or_404

from classifier.errors import Refusal
from classifier.models import Classifier, Evaluation, Version
from classifier.services.classifiers import evaluations
from classifier.web.pages import Request


def whole_number(request: Request, name: str) -> int | None:
    text = request.GET.get(name, "")
    if text and not (text.isdecimal() and len(text) < 10):
        raise Http404
    return int(text) if text else None


def version(request: Request, model: Classifier, name: str = "version") -> Version:
    """The live one, unless the address names another."""
    number = whole_number(request, name)
    lookup = {"pk": model.live_id} if number is None else {"number": number}
    return get_object_or_404(model.versions.ready(), **lookup)


def one_label(request: Request, version: Version) -> Version:
    """The version or, if it has several labels, the yes-or-no model of the one that `of` or `label` names."""
    if not version.model.several:
        return version
    name = request.GET.get("of") or request.GET.get("label", "")
    if name not in version.model.labels:
        raise Refusal(f"This address names no label of {version}. Choose one on the model's pages.")
    return version.of_label(name)


def evaluation(request: Request, version: Version) -> Evaluation | None:
    """The version's own estimate, unless the address names a test file."""
    pk = whole_number(request, "test")
    if pk is None:
        return evaluations.held_out(version)
    return get_object_or_404(version.evaluations.defer("outcomes"), pk=pk)


def address(version: Version, evaluation: Evaluation | None = None) -> dict[str, int]:
    """The query that names them."""
    test = {"test": evaluation.pk} if evaluation and evaluation.file_name else {}
    return {"version": version.number or 0, **test}
