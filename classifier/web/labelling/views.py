"""The labelling queue. A POST does one thing and claims the next example; a GET shows what is held."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from classifier import access
from classifier.errors import Conflict, Refusal
from classifier.models import Classifier, Dataset, Example, Question, Role, Worker
from classifier.models.questions import LABEL_LENGTH
from classifier.services.classifiers.piles import centres, guiding, progress
from classifier.services.data import history, label_book, labels
from classifier.services.data.questions import descriptions
from classifier.services.data.questions.answering import Given
from classifier.services.review import central_first, labelling, own_answers, suggestions
from classifier.tabular.names import listed
from classifier.web.datasets.addressed import named_question
from classifier.web.datasets.forms import Whole, valid
from classifier.web.inbox.filters import whole_numbers
from classifier.web.labelling import choices
from classifier.web.labelling.sheet import Sheet
from classifier.web.pages import Request, page


class StepForm(forms.Form):
    """A button's name says what to do. With none of them, the step only claims an example."""

    seen = Whole(required=False)
    label = Whole(required=False)
    typed = forms.CharField(label="Label", required=False, max_length=LABEL_LENGTH)
    # The question that `label` or `typed` answers. A sheet's fields name their own.
    asked = Whole(required=False)
    sheet = forms.BooleanField(required=False)
    skip = forms.BooleanField(required=False)
    undo = Whole(required=False)
    bring_back = forms.BooleanField(required=False)


@dataclass(frozen=True)
class Pass:
    """What the address asks for: which questions, and whose suggestions."""

    dataset: Dataset
    only: Question | None
    questions: list[Question]
    models: list[Classifier]
    advisers: dict[Question, Classifier]
    in_order: bool
    # For a report's checks, which are random and get no suggestion: how many more it has asked for.
    checks_left: int | None = None

    @property
    def is_one_click(self) -> bool:
        """Whether choosing a label is all there is to do."""
        return len(self.questions) == 1 and not self.questions[0].several


def queue(request: Request, pk: int) -> HttpResponse:
    work = _read_address(request, access.dataset(request.user, pk, Role.LABELLER))
    if request.method != "POST":
        return _show(request, work, labelling.held(work.dataset, request.user, work.only))
    try:
        if refused := _step(request, work, valid(StepForm(request.POST))):
            return refused
    except Refusal as refusal:
        messages.error(request, str(refusal))
    guiding.keep_up(labelling.asked(work.dataset, work.only), user=request.user)
    ranker = suggestions.ranker(work.advisers)
    version = ranker.live if ranker else None
    at_random = work.checks_left is not None
    labelling.take_next(
        work.dataset, request.user, version, in_order=work.in_order, at_random=at_random, only=work.only
    )
    return redirect(request.get_full_path())


def _read_address(request: Request, dataset: Dataset) -> Pass:
    only = named_question(request, dataset)
    questions = [only] if only else dataset.shown_questions
    if only and (goal := whole_numbers(request.GET.getlist("check_until"))):
        checks_left = min(max(goal[0] - only.answered, 0), only.unanswered)
        return Pass(dataset, only, questions, [], {}, in_order=False, checks_left=checks_left)
    key = request.GET.get("model")
    models = suggestions.models_of(questions)
    advisers = {} if key == "none" else suggestions.advisers(questions, models)
    advisers |= {each: model for model in models for each in questions if _is_chosen(model, each, key)}
    return Pass(dataset, only, questions, models, advisers, in_order=key == "none")


def _is_chosen(model: Classifier, question: Question, key: str | None) -> bool:
    return str(model.pk) == key and model.question_id == question.pk


def _step(request: Request, work: Pass, data: dict[str, Any]) -> HttpResponse | None:
    """Do what the button asks. A sheet with a mistake is given back, so that its ticks are not lost."""
    dataset, user = work.dataset, request.user
    if data["bring_back"]:
        labelling.bring_back_skipped(dataset, user, work.only)
    elif data["undo"]:
        own = history.changes(dataset).filter(user=user, kind="relabel")
        own_answers.take_back(get_object_or_404(own, revision=data["undo"]), user)
    elif data["seen"]:
        seen = get_object_or_404(Example, pk=data["seen"], dataset=dataset)
        if data["skip"]:
            labelling.skip(dataset, user, seen.number, labelling.open_in(seen, work.questions))
        elif data["sheet"]:
            return _save_sheet(request, work, seen)
        else:
            _save(request, seen, _one_label(dataset, data))
    return None


def _save_sheet(request: Request, work: Pass, seen: Example) -> HttpResponse | None:
    questions = labelling.open_in(seen, work.questions)
    sheet = Sheet(seen, questions, {}, request.POST)
    mistake = None
    if sheet.is_valid():
        try:
            _save(request, seen, sheet.given())
            return None
        except Refusal as refusal:
            if isinstance(refusal, Conflict) and own_answers.is_overtaken(seen):
                raise
            mistake = str(refusal)
    sheet = Sheet(seen, questions, work.advisers, request.POST)
    return _show(request, work, seen, sheet, mistake or "Nothing was saved. See the mistake below.")


def _save(request: Request, seen: Example, given: Given) -> None:
    saved = own_answers.give(seen, given, user=request.user)
    if saved.overtaken:
        theirs = listed([question.name for question in saved.overtaken])
        said = f"Someone answered {theirs} for example {seen.number} first. Your other answers were saved."
        messages.warning(request, said)
    elif saved.example.cells_json != seen.cells_json and any(each is not None for each in given.values()):
        messages.info(request, f"Example {seen.number} has your label, and an edit made while you read it.")


def _one_label(dataset: Dataset, data: dict[str, Any]) -> Given:
    question = get_object_or_404(dataset.questions, pk=data["asked"] or dataset.first_question.pk)
    if data["label"]:
        label = get_object_or_404(question.labels, pk=data["label"])
        if not label.is_offered:
            raise Refusal(f"“{label}” has just been renamed, merged or emptied. Choose again.")
        return {question: [label.name]}
    if name := labels.resolve_typed(question, data["typed"]):
        return {question: [name]}
    raise Refusal("Choose a label, or type one.")


def _show(
    request: Request, work: Pass, example: Example | None, sheet: Sheet | None = None, mistake: str = ""
) -> HttpResponse:
    dataset, user = work.dataset, request.user
    leading = central_first.leading(work.questions)
    asking: dict[str, Any] = {}
    if example and work.is_one_click and not sheet:
        asking = _choices_for(example, work)
    elif example:
        sheet = sheet or Sheet(example, labelling.open_in(example, work.questions), work.advisers)
    return page(
        request,
        "labelling/queue.html",
        partial="queue",
        dataset=dataset,
        work=work,
        example=example,
        sheet=sheet,
        mistake=mistake,
        to_go=sum(question.unanswered for question in work.questions),
        done=sum(question.answered for question in work.questions),
        adviser=suggestions.ranker(work.advisers),
        in_order=work.in_order or labelling.is_a_handful(work.questions),
        is_central=centres.come_first(leading),
        progress=[progress.of_question(question) for question in work.questions],
        has_worker=Worker.objects.alive().exists(),
        described=[line for question in work.questions for line in descriptions.listed(question)],
        last=own_answers.last_labelled(dataset, user),
        skipped=labelling.skipped(dataset, user, work.only),
        any_waiting=example or labelling.waiting(dataset, user, work.only).first(),
        **asking,
    )


def _choices_for(example: Example, work: Pass) -> dict[str, Any]:
    [question] = work.questions
    book = label_book.read(question)
    advice = choices.advise(work.advisers.get(question), example, book)
    return {
        "asked": question,
        "summary": advice.summary if advice else None,
        "suggested": advice.suggested[0] if advice and advice.suggested else None,
        "choices": choices.offer(book.offered(), advice),
    }
