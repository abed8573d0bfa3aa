"""The Try it page's lists of every label. With many labels, template loops are too slow for them."""

from collections.abc import Iterable
from html import escape

from django import template
from django.utils.safestring import SafeString

from classifier.templatetags.interface import colour, percent
from classifier.web.calculations.verdict import Label

register = template.Library()


@register.simple_tag
def share_rows(labels: Iterable[Label]) -> SafeString:
    """A list item for each label, with its probability as a bar and a percentage."""
    return _joined(
        f'<li><span class="chip {colour(label.colour)}"><bdi>{escape(label.name)}</bdi></span> '
        f'<progress class="{colour(label.colour)}" value="{label.probability:.4f}" aria-hidden="true">'
        f"</progress> <span>{escape(percent(label.probability))}</span></li>"
        for label in labels
    )


@register.simple_tag
def label_options(labels: Iterable[Label], chosen: str) -> SafeString:
    """An option for each label."""
    options = []
    for label in labels:
        selected = " selected" if label.name == chosen else ""
        options.append(f'<option value="{escape(label.name)}"{selected}>{escape(label.name)}</option>')
    return _joined(options)


@register.simple_tag
def prior_inputs(weights: Iterable[tuple[str, str]]) -> SafeString:
    """An input for each label's prior weight."""
    return _joined(
        f"<label><bdi>{escape(label)}</bdi> "
        f'<input type="text" name="prior:{escape(label)}" value="{escape(weight)}" inputmode="decimal">'
        "</label>"
        for label, weight in weights
    )


def _joined(escaped: Iterable[str]) -> SafeString:
    return SafeString("\n".join(escaped))
