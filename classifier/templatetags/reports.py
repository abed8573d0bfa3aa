"""Tags for reports, and for the pages that lead to one."""

from typing import Any

from django import template

from classifier.models import Job
from classifier.services.reports import addresses, reports
from classifier.web.reports import totals

register = template.Library()


@register.inclusion_tag("reports/totals.html", takes_context=True)
def corrected_totals(context: Any, job: Job) -> dict[str, Any]:
    return {"every": totals.of_job(job, context["request"].user)}


@register.simple_tag
def report_address(job: Job) -> str:
    """The address of the report that a job counted."""
    return addresses.of(reports.JOB.params_of(job))


@register.filter
def whole(number: float) -> str:
    """A number of texts, some of which may count in part."""
    return f"{round(number):,}"


@register.filter
def times(share: float, texts: float) -> float:
    return share * texts


@register.filter
def signed(points: float) -> str:
    return f"{points:+.1f}".replace("-0.0", "+0.0").replace("-", "−")
