from datetime import datetime
from typing import Any

from ninja import Router, Status
from pydantic import BaseModel, Field

from classifier.api import auth
from classifier.api.auth import Request
from classifier.api.errors import blaming
from classifier.api.wire import Body, Name
from classifier.columns import Column, Kind
from classifier.models import Dataset, Team
from classifier.services import cleaning
from classifier.services.data import datasets

router = Router(tags=["Datasets"])


class DatasetColumn(Body):
    name: Name
    kind: Kind


class NewDataset(Body):
    name: Name = Field(examples=["Messages"])
    description: Name = Field(default="", max_length=10_000)
    columns: list[DatasetColumn] = Field([DatasetColumn(name="text", kind="text")], min_length=1)
    label_column: Name = Field(default="label", description="What exports call the label.")


class DatasetSummary(BaseModel):
    name: str
    description: str
    columns: list[DatasetColumn]
    label_column: str
    examples: int
    unlabelled: int
    revision: int
    created: datetime


class DatasetDetail(DatasetSummary):
    labels: dict[str, int] = Field(description="How many examples have each label.")


class Datasets(BaseModel):
    datasets: list[DatasetSummary]


def summary(dataset: Dataset) -> dict[str, Any]:
    same = ("name", "description", "label_column", "unlabelled", "revision", "created")
    fields = {name: getattr(dataset, name) for name in same}
    return {**fields, "columns": dataset.shown_columns_json, "examples": dataset.size}


def detail(dataset: Dataset) -> dict[str, Any]:
    return {**summary(dataset), "labels": dict(dataset.labels.in_use().values_list("name", "size"))}


@router.get("/datasets", response=Datasets)
def list_datasets(request: Request) -> dict[str, Any]:
    return {"datasets": [summary(dataset) for dataset in auth.datasets(request)]}


@router.post("/datasets", response={201: DatasetDetail}, auth=auth.EDITOR)
def create_dataset(request: Request, body: NewDataset) -> Status:
    """An empty dataset, by default with one text column. Needs an editor's token."""
    with blaming("columns"):
        columns = datasets.clean_columns([Column(each.name, each.kind) for each in body.columns])
    with blaming("label_column"):
        label_column = datasets.clean_label_column(body.label_column, columns)
    with blaming("name"):
        dataset = datasets.create(
            Team.objects.get(pk=request.auth.team_id),
            name=cleaning.clean_name(body.name),
            description=body.description,
            columns=columns,
            label_column=label_column,
            user=request.auth.user,
        )
    return Status(201, detail(dataset))


@router.get("/datasets/{name}", response=DatasetDetail)
def read_dataset(request: Request, name: str) -> dict[str, Any]:
    return detail(auth.dataset(request, name))
