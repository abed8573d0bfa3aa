from typing import Any

from ninja import Router, Status
from pydantic import BaseModel, ConfigDict, Field

from classifier.api import auth
from classifier.api.auth import Request
from classifier.api.wire import Body, Name
from classifier.models import Rule
from classifier.services.inbox import rules
from classifier.services.submissions import conditions
from classifier.services.submissions.inbox_questions import InboxQuestions

router = Router(tags=["The inbox"])


class NewRule(Body):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"contains": ["solicitor", "legal action"], "label": "Legal"}]}
    )

    contains: list[str] = Field(
        default_factory=list,
        max_length=rules.MOST_PHRASES,
        description="Whole words or phrases, in any case. One is enough. "
        "A rule with another condition may have none.",
    )
    label: str = Field(description="One of the question's labels, or a new one.")
    field: Name | None = Field(
        default=None, description="The one field to look in, such as sender or subject."
    )
    question: Name | None = Field(default=None, description="The question to answer. By default the model's.")
    questions: dict[Name, list[Name]] = Field(
        default_factory=dict,
        description="Labels of other questions. A message needs one of each question named.",
    )
    languages: list[Name] = Field(
        default_factory=list,
        description="ISO 639 codes, `not-en` or `unknown`. If there are any, a message needs one of them.",
    )


class StoredRule(BaseModel):
    id: int
    contains: list[str]
    label: str
    field: str | None
    question: str | None = Field(description="Null for the model's own.")
    questions: dict[str, list[str]]
    languages: list[str]


class Rules(BaseModel):
    items: list[StoredRule]


@router.get("/models/{name}/rules", response=Rules, auth=auth.EDITOR)
def list_rules(request: Request, name: str) -> dict[str, Any]:
    """The inbox's rules, in the order in which they are tried. Needs an editor's token."""
    model = auth.classifier(request, name)
    asked = InboxQuestions(model)
    return {"items": [_shown(rule, asked) for rule in model.rules.all()]}


@router.post("/models/{name}/rules", response={201: StoredRule}, auth=auth.EDITOR)
def add_rule(request: Request, name: str, body: NewRule) -> Status:
    """Add a rule after the others. It applies to submissions, not to classify. Needs an editor's token."""
    model = auth.classifier(request, name)
    asked = InboxQuestions(model)
    question = (
        asked.own if body.question is None else conditions.question_named(asked, body.question, "question")
    )
    label = asked.book_of(question.pk if question else None).present_name(body.label)
    scope = rules.Scope(
        body.field or "", question, conditions.from_names(asked, body.questions), body.languages
    )
    rule = rules.add(model, body.contains, label, scope, user=request.auth.user)
    return Status(201, _shown(rule, InboxQuestions(model)))


@router.delete("/models/{name}/rules/{id}", response={204: None}, auth=auth.EDITOR)
def delete_rule(request: Request, name: str, id: int) -> Status:
    """The submissions that it sorted stay where they are. Needs an editor's token."""
    model = auth.classifier(request, name)
    rules.delete(auth.one(model.rules.filter(pk=id), "id", f"“{model}” has no rule {id}."))
    return Status(204, None)


def _shown(rule: Rule, asked: InboxQuestions) -> dict[str, Any]:
    return {
        "id": rule.pk,
        "contains": rule.phrases,
        "label": asked.book.name(rule.label_id),
        "field": rule.field or None,
        "question": asked.by_key[rule.question_id].name if rule.question_id else None,
        "questions": conditions.as_names(asked, rule.conditions),
        "languages": rule.languages or [],
    }
