from typing import Any, Literal

from django.conf import settings
from ninja import Router, Status
from pydantic import BaseModel, ConfigDict, Field

from classifier.api import auth
from classifier.api.auth import Request
from classifier.api.wire import Body, Name
from classifier.models import Destination
from classifier.services.delivery import destinations
from classifier.services.submissions import conditions
from classifier.services.submissions.inbox_questions import InboxQuestions

router = Router(tags=["The inbox"])


class NewDestination(Body):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"kind": "webhook", "address": "https://example.org/hook"}]}
    )

    kind: Literal["webhook", "slack", "mail"]
    address: Name = Field(description="A webhook's URL, or a mail address.")
    labels: list[Name] | None = Field(
        default=None, max_length=settings.MAX_LABELS, description="Left out or null, every label."
    )
    questions: dict[Name, list[Name]] = Field(
        default_factory=dict,
        description="Labels of the project's other questions. A message needs one of each question named.",
    )
    languages: list[Name] = Field(
        default_factory=list,
        description="ISO 639 codes, `not-en` or `unknown`. If there are any, a message needs one of them.",
    )
    unsure: bool = Field(default=False, description="Whether it is also sent the messages that are unsure.")
    name: str = Field(default="", description="What the log and the team's page call it.")
    withdrawals: bool = Field(
        default=False,
        description="Whether a webhook is sent `submission.withdrawn` when a message is moved away from it. "
        "The other kinds are always told.",
    )


class StoredDestination(BaseModel):
    id: int
    kind: str
    address: str = Field(description="Of a Slack-style webhook, only the host and the last characters.")
    labels: list[str] | None
    questions: dict[str, list[str]]
    languages: list[str]
    unsure: bool
    name: str
    withdrawals: bool
    paused: bool


class MadeDestination(StoredDestination):
    secret: str | None = Field(description="A webhook's signing secret. It is never listed.")


class Destinations(BaseModel):
    items: list[StoredDestination]


@router.get("/models/{name}/destinations", response=Destinations, auth=auth.EDITOR)
def list_destinations(request: Request, name: str) -> dict[str, Any]:
    """Where the model's sorted messages are sent. Needs an editor's token."""
    model = auth.classifier(request, name)
    asked = InboxQuestions(model)
    return {"items": [_shown(destination, asked) for destination in model.destinations.all()]}


@router.post("/models/{name}/destinations", response={201: MadeDestination}, auth=auth.EDITOR)
def add_destination(request: Request, name: str, body: NewDestination) -> Status:
    """It is sent the messages that are sorted or corrected from now on. Needs an editor's token.

    A repeat gives the first destination, with its secret only in the first ten minutes.
    """
    model = auth.classifier(request, name)
    site = request.build_absolute_uri("/").rstrip("/")
    asked = InboxQuestions(model)
    labels = body.labels and [asked.own_book.present_name(label) for label in body.labels]
    questions = conditions.from_names(asked, body.questions)
    if labels is None and asked.own and asked.own in questions:
        labels = questions.pop(asked.own)
    destination, secret = destinations.add(
        model,
        site=site,
        labels=labels,
        questions=questions,
        **body.model_dump(exclude={"labels", "questions"}),
    )
    return Status(201, {**_shown(destination, asked), "secret": secret})


@router.delete("/models/{name}/destinations/{id}", response={204: None}, auth=auth.EDITOR)
def delete_destination(request: Request, name: str, id: int) -> Status:
    """Its log goes too, and so do deliveries that still wait. Needs an editor's token."""
    model = auth.classifier(request, name)
    found = model.destinations.filter(pk=id)
    destinations.delete(auth.one(found, "id", f"“{model}” has no destination {id}."))
    return Status(204, None)


def _shown(destination: Destination, asked: InboxQuestions) -> dict[str, Any]:
    labels = destinations.labels_of(destination, asked.own_book)
    return {
        "id": destination.pk,
        "kind": destination.kind,
        "address": destination.address,
        "labels": None if labels is None else [label.name for label in labels],
        "questions": conditions.as_names(asked, destination.conditions),
        "languages": destination.languages or [],
        "unsure": destination.unsure,
        "name": destination.name,
        "withdrawals": destinations.takes_withdrawals(destination),
        "paused": destination.is_paused,
    }
