from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db import transaction
from ninja import Router, Status
from pydantic import BaseModel, Field

from classifier.api import auth
from classifier.api.auth import Request
from classifier.api.errors import ApiError, blaming
from classifier.api.wire import MOST_ITEMS, Body, Name
from classifier.columns import Column, Kind
from classifier.models import Dataset, Question, Team
from classifier.services import cleaning
from classifier.services.data import datasets, label_book, labels
from classifier.services.data.questions import descriptions, questions

router = Router(tags=["Datasets"])


class DatasetColumn(Body):
    name: Name
    kind: Kind


class NewQuestion(Body):
    name: Name = Field(examples=["Urgency"])
    several: bool = Field(default=False, description="Whether an example may have any number of its labels.")
    labels: list[Name] = Field(
        default=[], max_length=MOST_ITEMS, description="To offer before any has examples."
    )


class Describing(Body):
    descriptions: dict[Name, Name] = Field(
        max_length=MOST_ITEMS,
        description="A line for each label that is named. A blank removes it.",
        examples=[{"Billing": "Invoices, refunds and being charged twice"}],
    )
    question: str | None = Field(default=None, description="By default, the first.")


class Renaming(Body):
    name: Name = Field(examples=["Priority"])


class QuestionSummary(BaseModel):
    name: str
    several: bool
    answered: int
    unanswered: int


class QuestionDetail(QuestionSummary):
    labels: dict[str, int] = Field(description="How many examples have each label that is offered.")
    descriptions: dict[str, str] = Field(description="Of the labels that have one.")


class NewDataset(Body):
    name: Name = Field(examples=["Messages"])
    description: Name = Field(default="", max_length=10_000)
    columns: list[DatasetColumn] = Field([DatasetColumn(name="text", kind="text")], min_length=1)
    label_column: Name = Field(default="label", description="What exports call the label.")
    questions: list[NewQuestion] = Field(
        default=[], max_length=questions.MOST_QUESTIONS, description="In place of `label_column`."
    )


class DatasetSummary(BaseModel):
    name: str
    description: str
    columns: list[DatasetColumn]
    label_column: str
    examples: int
    unlabelled: int
    revision: int
    created: datetime
    questions: Sequence[QuestionSummary]


class DatasetDetail(DatasetSummary):
    labels: dict[str, int] = Field(description="How many examples have each label.")
    questions: Sequence[QuestionDetail]


class Datasets(BaseModel):
    datasets: list[DatasetSummary]


def summary(dataset: Dataset) -> dict[str, Any]:
    same = ("name", "description", "label_column", "unlabelled", "revision", "created")
    fields = {name: getattr(dataset, name) for name in same}
    asked = [_question_summary(question) for question in dataset.shown_questions]
    return {**fields, "columns": dataset.shown_columns_json, "examples": dataset.size, "questions": asked}


def detail(dataset: Dataset) -> dict[str, Any]:
    return {
        **summary(dataset),
        "labels": dict(dataset.labels.in_use().values_list("name", "size")),
        "questions": [_question_detail(question) for question in dataset.shown_questions],
    }


def _question_summary(question: Question) -> dict[str, Any]:
    return {name: getattr(question, name) for name in QuestionSummary.model_fields}


def _question_detail(question: Question) -> dict[str, Any]:
    sizes = question.labels.offered().values_list("name", "size")
    return {
        **_question_summary(question),
        "labels": dict(sizes),
        "descriptions": descriptions.by_name(question),
    }


@router.get("/datasets", response=Datasets)
def list_datasets(request: Request) -> dict[str, Any]:
    return {
        "datasets": [summary(dataset) for dataset in auth.datasets(request).prefetch_related("questions")]
    }


@router.post("/datasets", response={201: DatasetDetail}, auth=auth.EDITOR)
def create_dataset(request: Request, body: NewDataset) -> Status:
    """An empty dataset, by default with one text column. Needs an editor's token."""
    with blaming("columns"):
        columns = datasets.clean_columns([Column(each.name, each.kind) for each in body.columns])
    if body.questions and "label_column" in body.model_fields_set:
        raise ApiError(422, "Give either “label_column” or “questions”.", "label_column")
    first, *others = body.questions or [NewQuestion(name=body.label_column)]
    with blaming("questions.0.name" if body.questions else "label_column"):
        label_column = datasets.clean_label_column(first.name, columns)
    with transaction.atomic():
        with blaming("name"):
            dataset = datasets.create(
                Team.objects.get(pk=request.auth.team_id),
                name=cleaning.clean_name(body.name),
                description=body.description,
                columns=columns,
                label_column=label_column,
                several=first.several,
                user=request.auth.user,
            )
        _offer(dataset.first_question, first, "questions.0.")
        for index, each in enumerate(others, 1):
            _add(request, dataset, each, f"questions.{index}.")
    return Status(201, detail(dataset))


@router.get("/datasets/{name}", response=DatasetDetail)
def read_dataset(request: Request, name: str) -> dict[str, Any]:
    return detail(auth.dataset(request, name))


@router.post("/datasets/{name}/questions", response={201: QuestionDetail}, auth=auth.EDITOR)
def add_question(request: Request, name: str, body: NewQuestion) -> Status:
    """Ask another question of the dataset's examples. Needs an editor's token."""
    return Status(201, _question_detail(_add(request, auth.dataset(request, name), body, "")))


@router.patch("/datasets/{name}/labels", response=QuestionDetail, auth=auth.EDITOR)
def describe_labels(request: Request, name: str, body: Describing) -> dict[str, Any]:
    """Describe labels, each in a line. Any that is new is added. Needs an editor's token."""
    dataset = auth.dataset(request, name)
    with blaming("question"):
        question = questions.named(dataset, body.question) if body.question else dataset.first_question
    book = label_book.read(question)
    with blaming("descriptions"), transaction.atomic():
        lines = {
            labels.obtain(question, book.present_name(label), declare=True).pk: line
            for label, line in body.descriptions.items()
        }
        descriptions.describe(question, lines, user=request.auth.user)
    return _question_detail(question)


@router.patch("/datasets/{name}/questions/{path:question}", response=QuestionDetail, auth=auth.EDITOR)
def rename_question(request: Request, name: str, question: str, body: Renaming) -> dict[str, Any]:
    """Programs may go on using its former name. Needs an editor's token."""
    found = _question(request, name, question)
    if found.name != body.name:
        with blaming("name"):
            questions.rename(found, body.name, user=request.auth.user)
    return _question_detail(found)


@router.delete("/datasets/{name}/questions/{path:question}", response={204: None}, auth=auth.EDITOR)
def remove_question(request: Request, name: str, question: str) -> Status:
    """Its answers are kept out of sight, so the dataset's history can undo this. Needs an editor's token."""
    with blaming("question"):
        questions.remove(_question(request, name, question), user=request.auth.user)
    return Status(204, None)


def _question(request: Request, dataset_name: str, name: str) -> Question:
    dataset = auth.dataset(request, dataset_name)
    question = questions.find(dataset, name)
    if question is None:
        raise ApiError(404, f"“{dataset}” has no question “{name}”.", "question")
    return question


@transaction.atomic
def _add(request: Request, dataset: Dataset, wanted: NewQuestion, place: str) -> Question:
    with blaming(f"{place}name"):
        question = questions.add(
            dataset, wanted.name, several=wanted.several, user=request.auth.user
        ).question
    assert question
    _offer(question, wanted, place)
    return question


def _offer(question: Question, wanted: NewQuestion, place: str) -> None:
    with blaming(f"{place}labels"):
        for name in wanted.labels:
            labels.obtain(question, name, declare=True)
