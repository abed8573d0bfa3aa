from typing import Any

from ninja import Query, Router, Status
from pydantic import BaseModel, ConfigDict, Field

from classifier.api import auth
from classifier.api.auth import Request
from classifier.api.errors import ApiError, blaming
from classifier.api.wire import LARGEST_NUMBER, MOST_ITEMS, Body, Input, Reader, Value
from classifier.columns import Cells, without_numbers
from classifier.models import Dataset, Example
from classifier.models.datasets import cells_at
from classifier.services import cleaning
from classifier.services.data import examples, label_book, labels

PAGE_CHARACTERS = 16_000_000

router = Router(tags=["Examples"])


class NewExample(Input):
    label: Value = None


class NewExamples(Body):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"items": [{"text": "a wonderful film", "label": "Positive"}]}]}
    )

    items: list[NewExample] = Field(min_length=1, max_length=MOST_ITEMS)


class Relabelling(Body):
    label: Value = Field(description="Null takes the label away.")
    revision: int = Field(ge=0, le=LARGEST_NUMBER, description="The example's revision when you read it.")


class Paging(BaseModel):
    after: int = Field(default=0, ge=0, le=LARGEST_NUMBER, description="The last page's `next`.")
    limit: int = Field(default=100, ge=1, le=MOST_ITEMS)
    label: str | None = Field(default=None, description="Only the examples with this label.")
    unlabelled: bool = Field(default=False, description="Only the examples with no label.")


class StoredExample(BaseModel):
    number: int
    revision: int = Field(description="Changes whenever the example does.")
    fields: dict[str, str | None]
    label: str | None


class Examples(BaseModel):
    examples: list[StoredExample]


class Page(Examples):
    next: int | None = Field(description="Pass it as `after` for the next page. Null on the last.")


def shown(example: Example, dataset: Dataset) -> dict[str, Any]:
    columns = dataset.shown_columns
    names = [column.name for column in columns.values()]
    fields = dict(zip(names, cells_at(columns, example.cells), strict=True))
    return {"number": example.number, "revision": example.added, "fields": fields, "label": example.label}


def live(dataset: Dataset, number: int) -> Example:
    found = Example.objects.live(dataset).filter(number=number)
    return auth.one(found, "number", f"“{dataset}” has no example {number}.")


@router.get("/datasets/{name}/examples", response=Page)
def list_examples(request: Request, name: str, paging: Query[Paging]) -> dict[str, Any]:
    """A page of examples, by number. A page of very long examples may end before its limit."""
    dataset = auth.dataset(request, name)
    found = Example.objects.live(dataset).filter(number__gt=paging.after).order_by("number")
    if paging.label is not None:
        found = found.filter(label=label_book.read(dataset).former_names().get(paging.label, paging.label))
    if paging.unlabelled:
        found = found.filter(label=None)
    page: list[dict[str, Any]] = []
    room = PAGE_CHARACTERS
    for example in found[: paging.limit + 1].iterator(chunk_size=50):
        if len(page) == paging.limit or room <= 0:
            return {"examples": page, "next": page[-1]["number"]}
        page.append(shown(example, dataset))
        room -= len(example.cells_json)
    return {"examples": page, "next": None}


@router.post("/datasets/{name}/examples", response={201: Examples}, auth=auth.EDITOR)
def add_examples(request: Request, name: str, body: NewExamples) -> Status:
    """Add up to 1,000 examples: all of them, or none. Needs an editor's token."""
    dataset = auth.dataset(request, name)
    rows: list[tuple[Cells, str | None]] = []
    reader = Reader(dataset.columns, [dataset])
    for index, item in enumerate(body.items):
        cells = reader.read(item, index)
        if not any(cells):
            raise ApiError(422, "An example needs a value in at least one column.", f"items.{index}")
        with blaming(f"items.{index}.label"):
            rows.append((cells, cleaning.clean_label(item.label)))
    book = label_book.read(dataset)
    names = labels.spell(book, [label and book.present_name(label) for _, label in rows])
    rows = [(cells, name) for (cells, _), name in zip(rows, names, strict=True)]
    as_written = Reader(without_numbers(dataset.columns), [dataset])
    written = [as_written.read(item, index) for index, item in enumerate(body.items)]
    with blaming("items"):
        added = examples.add(dataset, rows, user=request.auth.user, written=written)
    return Status(201, {"examples": [shown(example, dataset) for example in added]})


@router.get("/datasets/{name}/examples/{number}", response=StoredExample)
def read_example(request: Request, name: str, number: int) -> dict[str, Any]:
    dataset = auth.dataset(request, name)
    return shown(live(dataset, number), dataset)


@router.patch("/datasets/{name}/examples/{number}", response=StoredExample, auth=auth.LABELLER)
def relabel_example(request: Request, name: str, number: int, body: Relabelling) -> dict[str, Any]:
    """Gives 409, and changes nothing, if the example has changed since. Needs a labeller's token."""
    dataset = auth.dataset(request, name)
    seen = live(dataset, number)
    if seen.added != body.revision:
        message = f"Example {number} is at revision {seen.added}, not {body.revision}. Read it again."
        raise ApiError(409, message, "revision")
    with blaming("label", conflict="revision"):
        book = label_book.read(dataset)
        (label,) = labels.spell(book, [book.present_name(body.label or "")])
        return shown(examples.relabel(seen, label, user=request.auth.user), dataset)
