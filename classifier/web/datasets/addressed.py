"""The question that a page's address names, as `?question=<key>`."""

from django.http import Http404

from classifier.models import Dataset, Question
from classifier.web.pages import Request


def named_question(request: Request, dataset: Dataset) -> Question | None:
    """None if the address names none. One that is removed, or is another dataset's, is not found."""
    key = request.GET.get("question")
    if not key:
        return None
    question = next((each for each in dataset.shown_questions if str(each.pk) == key), None)
    if question is None:
        raise Http404
    return question


def question_in_view(request: Request, dataset: Dataset) -> Question:
    """The question that the address names, or else the dataset's first."""
    return named_question(request, dataset) or dataset.first_question
