"""A report's title, and the address that holds all its choices."""

from django.urls import reverse

from classifier.services.reports.choices import Choices
from classifier.services.reports.subjects import Subject


def title(subject: Subject) -> str:
    """Name the project, the question and the texts."""
    return f"{subject.owner}: {subject.asked.name} ({subject.texts.title})"


def source_key(choices: Choices) -> str:
    """Name the texts in an address, such as inbox-7."""
    return "dataset" if choices.source == "dataset" else f"{choices.source}-{choices.source_id}"


def of(choices: Choices, route: str = "report") -> str:
    """Give the address of a report, or of another of its pages. It always has a query."""
    query = {
        "source": source_key(choices),
        "question": choices.question,
        "by": choices.by or "",
        "period": choices.period,
        "since": choices.since,
        "until": choices.until,
    }
    return path(choices, route, {name: value for name, value in query.items() if value is not None})


def path(choices: Choices, route: str = "report", query: dict | None = None) -> str:
    """Give the address of a project's page. A report that names no split shows its texts over time."""
    if choices.dataset:
        return reverse(route, args=[choices.dataset], query=query)
    return reverse(f"model_{route}", args=[choices.model], query=query)
