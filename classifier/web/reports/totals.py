"""The corrected totals that the page of a classified file shows."""

from typing import Any

from classifier.errors import Refusal
from classifier.models import Job, User
from classifier.services.reports import addresses, reports, sentences, subjects
from classifier.services.reports.subjects import Subject
from classifier.services.serving.whole_file.params import params_of
from classifier.web.reports import sections
from classifier.web.reports.links import Links


def of_job(job: Job, user: User) -> list[dict[str, Any]]:
    """Give each answered question's totals, or the job that is counting them. What has gone is left out."""
    if job.classifier is None:
        return []
    source: dict[str, Any] = {"source": "file", "source_id": job.pk} if params_of(job).sources else {}
    if job.classifier.dataset_id:  # as in the report's address, which names no model
        source["model"] = None
    try:
        own = subjects.find(subjects.of_model(job.classifier, **source))
        others = [asked.pk for asked in own.others if asked.live] if params_of(job).models[1:] else []
        every = [own, *(subjects.find(own.choosing(question=pk).choices) for pk in others)]
        return [_totals(subject, user) for subject in sorted(every, key=lambda each: each.asked.pk or 0)]
    except Refusal:
        return []


def _totals(subject: Subject, user: User) -> dict[str, Any]:
    query = {"source": addresses.source_key(subject.choices), "question": subject.asked.pk or ""}
    named = {"name": subject.asked.name, "url": addresses.path(subject.choices, query=query)}
    found = reports.obtain(subject, user=user)
    if isinstance(found, Job):
        return named | {"counting": found, "counting_url": addresses.of(subject.choices)}
    report = found.report
    shown = {"report": report, "basis": sentences.basis(report)}
    return named | shown | sections.overall(report, Links(subject))
