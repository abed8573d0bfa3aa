"""Tags that show the checklist outside its own page. Its queries are made only where it is shown."""

from typing import Any

from django import template

from classifier.models import Classifier
from classifier.web.starting import checklist_cookie
from classifier.web.starting.checklist import Checklist, checklist_of

register = template.Library()
register.simple_tag(checklist_of)


@register.simple_tag(takes_context=True)
def followed_checklist(context: Any, model: Classifier) -> Checklist | None:
    """The team's checklist, if the reader is following it and it is about this model."""
    if not (context["can"].edit and checklist_cookie.is_following(context["request"], context["team"])):
        return None
    checklist = checklist_of(context["team"])
    return checklist if checklist.model == model else None
