"""Tags for a model's pages."""

from collections.abc import Mapping
from typing import Any

from django import template

from classifier.models import Classifier, Job
from classifier.services.classifiers import staleness
from classifier.templatetags.interface import chip

register = template.Library()


@register.simple_tag
def status_of(model: Classifier) -> dict[str, Any]:
    live = model.live
    if live:
        live.classifier = model
    return {
        "drift": staleness.since(live) if live else None,
        "training": model.jobs.active().filter(kind=Job.Kind.TRAIN, parent=None).order_by("pk").last(),
    }


@register.simple_tag(takes_context=True)
def label_chip(context: Mapping[str, Any], label: str | None) -> str:
    """A chip in the colour that the page's `colours` give the label."""
    return chip(label, context["colours"].get(label))
