from datetime import date
from typing import Literal

from ninja import Query, Router, Schema, Status
from pydantic import BaseModel, Field

from classifier.api import auth, training
from classifier.api.auth import Request
from classifier.errors import Refusal
from classifier.models import Job
from classifier.services.reports import reports, subjects
from classifier.services.reports.choices import Period

router = Router(tags=["Models"])


class WantedReport(Schema):
    source: Literal["dataset", "inbox"] | None = Field(
        default=None, description="By default the dataset or, for an uploaded model, its inbox."
    )
    by: list[str] = Field(default=[], max_length=10, description="Columns or other questions to split by.")
    period: Period = "month"
    since: date | None = None
    until: date | None = None


class ShareOfGroup(BaseModel):
    by: str | None = Field(description="The column or question that the group is of.")
    group: str
    label: str
    share: float
    low: float | None = Field(description="Null if nothing shows how wrong the model may be.")
    high: float | None
    texts: int = Field(description="How many are in the group.")
    counted: float = Field(description="The share before it was corrected.")
    too_small: bool


class SharesReport(BaseModel):
    question: str
    shares: list[ShareOfGroup] = Field(description="Of each group or, with no `by`, of all the texts.")
    overall: list[ShareOfGroup]
    texts: int
    labelled: int = Field(description="By people.")
    checks: int
    unanswered: int = Field(description="Texts with no label from a person or a model. No share has them.")
    unfamiliar: int
    behind: bool = Field(description="A large inbox has changed in the moments since this was counted.")


@router.get("/models/{name}/report", response={200: SharesReport, 202: training.JobState})
def read_report(request: Request, name: str, wanted: Query[WantedReport]) -> Status:
    """Each label's share, corrected for the model's mistakes, with its 95% interval.

    While a large report is being counted, the reply is 202 with a job. Ask again when that has ended.
    """
    model = auth.classifier(request, name)
    source = wanted.source or ("dataset" if model.dataset_id else "inbox")
    choices = wanted.model_dump(include={"period", "since", "until"})
    source_id = model.pk if source == "inbox" else None
    subject = subjects.find(subjects.of_model(model, source=source, source_id=source_id, **choices))
    found = reports.obtain(
        subject.split_by_names(wanted.by), user=request.auth.user, may_be_behind=source == "inbox"
    )
    if not isinstance(found, Job):
        return Status(200, found.report.as_json() | {"behind": found.is_behind})
    if not found.is_active:
        raise Refusal(f"The report was not counted. {found.message}")
    return Status(202, training.shown(found))
