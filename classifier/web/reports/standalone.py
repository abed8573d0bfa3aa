"""A report as one HTML file, which needs nothing else."""

from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils.safestring import mark_safe

from classifier.services.reports.results import Report
from classifier.web.reports import sections

_STYLESHEETS = ("tokens", "base", "layout", "components", "reports")


def page(report: Report, title: str) -> str:
    """Render the report with its styles inside it."""
    paths = (finders.find(f"css/{name}.css") for name in _STYLESHEETS)
    styles = mark_safe("\n".join(Path(str(path)).read_text(encoding="utf-8") for path in paths))  # our own
    context = {"title": title, "styles": styles, **sections.context(report, None)}
    return render_to_string("reports/standalone.html", context)
