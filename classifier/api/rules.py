from typing import Any

from ninja import Router, Status
from pydantic import BaseModel, ConfigDict, Field

from classifier.api import auth
from classifier.api.auth import Request
from classifier.api.wire import Body
from classifier.models import Rule
from classifier.services.data import label_book
from classifier.services.data.label_book import LabelBook
from classifier.services.inbox import rules

router = Router(tags=["The inbox"])


class NewRule(Body):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"contains": ["solicitor", "legal action"], "label": "Legal"}]}
    )

    contains: list[str] = Field(
        max_length=rules.MOST_PHRASES, description="Whole words or phrases, in any case. One is enough."
    )
    label: str = Field(description="One of the model's labels, or a new one.")


class StoredRule(BaseModel):
    id: int
    contains: list[str]
    label: str


class Rules(BaseModel):
    items: list[StoredRule]


@router.get("/models/{name}/rules", response=Rules, auth=auth.EDITOR)
def list_rules(request: Request, name: str) -> dict[str, Any]:
    """The inbox's rules, in the order in which they are tried. Needs an editor's token."""
    model = auth.classifier(request, name)
    book = label_book.read(model)
    return {"items": [_shown(rule, book) for rule in model.rules.all()]}


@router.post("/models/{name}/rules", response={201: StoredRule}, auth=auth.EDITOR)
def add_rule(request: Request, name: str, body: NewRule) -> Status:
    """Add a rule after the others. It applies to submissions, not to classify. Needs an editor's token."""
    model = auth.classifier(request, name)
    label = label_book.read(model).present_name(body.label)
    rule = rules.add(model, body.contains, label, user=request.auth.user)
    return Status(201, _shown(rule, label_book.read(model)))


@router.delete("/models/{name}/rules/{id}", response={204: None}, auth=auth.EDITOR)
def delete_rule(request: Request, name: str, id: int) -> Status:
    """The submissions that it sorted stay where they are. Needs an editor's token."""
    model = auth.classifier(request, name)
    rules.delete(auth.one(model.rules.filter(pk=id), "id", f"“{model}” has no rule {id}."))
    return Status(204, None)


def _shown(rule: Rule, book: LabelBook) -> dict[str, Any]:
    return {"id": rule.pk, "contains": rule.phrases, "label": book.name(rule.label_id)}
