from typing import Any

from ninja import Query, Router, Status
from pydantic import BaseModel, ConfigDict, Field

from classifier.api import auth
from classifier.api.answers import ExampleAnswer, GivenAnswers, Translator
from classifier.api.auth import Request
from classifier.api.errors import ApiError, blaming
from classifier.api.wire import LARGEST_NUMBER, MOST_ITEMS, Body, Input, Reader
from classifier.columns import without_numbers
from classifier.models import Dataset, Example
from classifier.models.datasets import ExampleQuerySet, cells_at
from classifier.services.data import examples
from classifier.services.data.questions import questions
from classifier.services.data.questions.answers import Reader as AnswerReader
from classifier.services.review import labelling

PAGE_CHARACTERS = 16_000_000

router = Router(tags=["Examples"])


class NewExample(Input, GivenAnswers):
    pass


class NewExamples(Body):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"items": [{"text": "a wonderful film", "label": "Positive"}]}]}
    )

    items: list[NewExample] = Field(min_length=1, max_length=MOST_ITEMS)


class Relabelling(GivenAnswers):
    revision: int = Field(ge=0, le=LARGEST_NUMBER, description="The example's revision when you read it.")


class Paging(BaseModel):
    after: int = Field(default=0, ge=0, le=LARGEST_NUMBER, description="The last page's `next`.")
    limit: int = Field(default=100, ge=1, le=MOST_ITEMS)
    question: str | None = Field(
        default=None, description="Whose answers to filter by. By default the first."
    )
    label: str | None = Field(default=None, description="Only the examples with this label.")
    unlabelled: bool = Field(default=False, description="Only the examples with no answer.")
    none_applies: bool = Field(default=False, description="Only those answered with an empty list.")


class StoredExample(BaseModel):
    number: int
    revision: int = Field(description="Changes whenever the example does.")
    fields: dict[str, str | None]
    label: str | None = Field(description="The first question's, or null if that takes several.")
    labels: list[str] | None = Field(default=None, description="Of the first question with several, if any.")
    questions: dict[str, ExampleAnswer] = Field(description="Each question's `label` or `labels`.")


class Examples(BaseModel):
    examples: list[StoredExample]


class Page(Examples):
    next: int | None = Field(description="Pass it as `after` for the next page. Null on the last.")


def shown(example: Example, answers: Translator) -> dict[str, Any]:
    columns = answers.dataset.shown_columns
    names = [column.name for column in columns.values()]
    fields = dict(zip(names, cells_at(columns, example.cells), strict=True))
    return {"number": example.number, "revision": example.added, "fields": fields, **answers.shown(example)}


def live(dataset: Dataset, number: int) -> Example:
    found = Example.objects.live(dataset).filter(number=number)
    return auth.one(found, "number", f"“{dataset}” has no example {number}.")


def _filtered(dataset: Dataset, paging: Paging) -> ExampleQuerySet:
    with blaming("question"):
        reader = AnswerReader(questions.named(dataset, paging.question))
    found = Example.objects.live(dataset).filter(number__gt=paging.after).order_by("number")
    if paging.label is not None:
        found = found.filter(reader.has(reader.book.former_names().get(paging.label, paging.label)))
    if paging.unlabelled:
        found = found.filter(reader.is_unanswered())
    if paging.none_applies:
        if not reader.question.several:
            raise ApiError(422, f"“{reader.question}” takes one label. Ask for “unlabelled”.", "none_applies")
        found = found.filter(reader.has_none())
    return found


@router.get("/datasets/{name}/examples", response=Page, exclude_unset=True)
def list_examples(request: Request, name: str, paging: Query[Paging]) -> dict[str, Any]:
    """A page of examples, by number. A page of very long examples may end before its limit."""
    dataset = auth.dataset(request, name)
    found = _filtered(dataset, paging)
    answers = Translator(dataset)
    page: list[dict[str, Any]] = []
    room = PAGE_CHARACTERS
    for example in found[: paging.limit + 1].iterator(chunk_size=50):
        if len(page) == paging.limit or room <= 0:
            return {"examples": page, "next": page[-1]["number"]}
        page.append(shown(example, answers))
        room -= len(example.cells_json)
    return {"examples": page, "next": None}


@router.post("/datasets/{name}/examples", response={201: Examples}, exclude_unset=True, auth=auth.EDITOR)
def add_examples(request: Request, name: str, body: NewExamples) -> Status:
    """Add up to 1,000 examples: all of them, or none. Needs an editor's token."""
    dataset = auth.dataset(request, name)
    answers = Translator(dataset)
    all_cells = []
    given = []
    reader = Reader(dataset.columns, [dataset])
    for index, item in enumerate(body.items):
        cells = reader.read(item, index)
        if not any(cells):
            raise ApiError(422, "An example needs a value in at least one column.", f"items.{index}")
        all_cells.append(cells)
        given.append(answers.read(item, f"items.{index}."))
    rows = list(zip(all_cells, answers.spell(given), strict=True))
    as_written = Reader(without_numbers(dataset.columns), [dataset])
    written = [as_written.read(item, index) for index, item in enumerate(body.items)]
    with blaming("items"):
        added = examples.add(dataset, rows, user=request.auth.user, written=written)
    answers = Translator(dataset)  # afresh, as it must know the new labels
    return Status(201, {"examples": [shown(example, answers) for example in added]})


@router.get("/datasets/{name}/examples/{number}", response=StoredExample, exclude_unset=True)
def read_example(request: Request, name: str, number: int) -> dict[str, Any]:
    dataset = auth.dataset(request, name)
    return shown(live(dataset, number), Translator(dataset))


@router.patch(
    "/datasets/{name}/examples/{number}", response=StoredExample, exclude_unset=True, auth=auth.LABELLER
)
def relabel_example(request: Request, name: str, number: int, body: Relabelling) -> dict[str, Any]:
    """Gives 409, and changes nothing, if the example has changed since. Needs a labeller's token."""
    if not (body.model_fields_set & {"label", "labels"} or body.questions):
        raise ApiError(422, "Give “label”, “labels” or “questions”.", "label")
    dataset = auth.dataset(request, name)
    seen = live(dataset, number)
    if seen.added != body.revision:
        message = f"Example {number} is at revision {seen.added}, not {body.revision}. Read it again."
        raise ApiError(409, message, "revision")
    answers = Translator(dataset)
    [given] = answers.spell([answers.read(body)])
    if not given:
        raise ApiError(422, f"“{answers.first}” takes several labels. Give “labels”.", "label")
    with blaming("label", conflict="revision"):
        labelled = examples.relabel(seen, given, user=request.auth.user)
    if len(answers.readers) > 1:
        labelling.skip_the_rest(labelled, request.auth.token_id)
    return shown(labelled, Translator(dataset))
