"""Reading which report an address asks for."""

from django import forms
from django.http import HttpRequest

from classifier import access
from classifier.errors import Refusal
from classifier.models import Classifier, Dataset, Role
from classifier.services.projects import projects
from classifier.services.projects.projects import Project
from classifier.services.reports import subjects
from classifier.services.reports.choices import Choices
from classifier.services.reports.subjects import Subject
from classifier.web.datasets.forms import Whole

PERIODS = [("day", "Day"), ("week", "Week"), ("month", "Month")]
MOST_SPLITS = 4


class _Query(forms.Form):
    source = forms.RegexField(r"^(dataset|inbox|(inbox|file)-[0-9]{1,18})$", required=False)
    question = Whole(required=False)
    period = forms.ChoiceField(required=False, choices=PERIODS)
    since = forms.DateField(required=False)
    until = forms.DateField(required=False)


def subject_in(request: HttpRequest, pk: int, of_model: bool, needed: Role = Role.VIEWER) -> Subject:
    """Find the report. An address that names no split shows the texts over time, if they have dates."""
    owner: Dataset | Classifier
    if of_model:
        owner = access.classifier(request.user, pk, needed)
    else:
        owner = access.dataset(request.user, pk, needed)
    query = _Query(request.GET)
    if not query.is_valid():
        name, errors = next(iter(query.errors.items()))
        raise Refusal(f"The report's “{name}” cannot be used. {errors[0]}")
    given = {name: value or None for name, value in query.cleaned_data.items()}
    by = tuple(filter(None, request.GET.getlist("by")))
    if len(by) > MOST_SPLITS:
        raise Refusal(f"A report can be split in at most {MOST_SPLITS} ways.")
    source, source_id = _source(owner, given.pop("source"))
    named: dict[str, int | None]
    if isinstance(owner, Dataset):
        named = {"dataset": owner.pk}
    elif owner.dataset_id:
        named = {"dataset": owner.dataset_id, "question": given["question"] or owner.question_id}
    else:
        named = {"model": owner.pk}
    subject = subjects.find(Choices(source=source, source_id=source_id, by=by, **given | named))  # type: ignore[arg-type]
    if "by" not in request.GET and subject.dated_by:
        return subject.choosing(by=(subject.dated_by.key,))
    return subject


def project_of(owner: Dataset | Classifier) -> Project:
    return projects.of_dataset(owner) if isinstance(owner, Dataset) else projects.of_model(owner)


def _source(owner: Dataset | Classifier, named: str | None) -> tuple[str, int | None]:
    """With none named, an inbox that has had messages comes first."""
    kind, _, key = (named or "").partition("-")
    if key or kind == "dataset":
        return kind, int(key) if key else None
    project = project_of(owner)
    holder = project.inbox_from(owner if isinstance(owner, Classifier) else None)
    if kind == "inbox" or (holder and (holder.submissions.exists() or holder.past_days.exists())):
        return "inbox", holder.pk if holder else None
    if project.dataset:
        return "dataset", None
    job = subjects.files_of(owner).first()
    return ("file", job.pk) if job else ("inbox", owner.pk)
