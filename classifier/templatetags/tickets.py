"""The hidden fields of a form that posts. Every template has these tags, the admin's included."""

from django import template
from django.template.defaulttags import CsrfTokenNode
from django.utils.html import format_html

from classifier.web.repeats import tickets

register = template.Library()


@register.simple_tag
def once_field() -> str:
    """The ticket by which a form that is sent twice is done once."""
    return format_html('<input type="hidden" name="{}" value="{}">', tickets.FIELD, tickets.new())


@register.simple_tag(takes_context=True)
def csrf_token(context: template.Context) -> str:
    """Django's own tag and a ticket, so that no form can have the first without the second."""
    return format_html("{}{}", CsrfTokenNode().render(context), once_field())
