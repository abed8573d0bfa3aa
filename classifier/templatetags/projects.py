"""Tags for a project's heading."""

from typing import Any

from django import template

from classifier.models import Classifier, Dataset, Question
from classifier.services.projects import projects
from classifier.web.projects.navigation import Navigation, navigation

register = template.Library()


@register.simple_tag(takes_context=True)
def navigation_of_model(context: Any, model: Classifier) -> Navigation:
    project = projects.of_model(model)
    if model in project.models:
        model = project.models[project.models.index(model)]  # which has its question already
    return navigation(project, model.question, model, context["can"], context["request"])


@register.simple_tag(takes_context=True)
def navigation_of_dataset(context: Any, dataset: Dataset) -> Navigation:
    """The page's `question` and `training` say which question and model it is about, if it has them."""
    project = projects.of_dataset(dataset)
    question = context.get("question")
    if not isinstance(question, Question):
        question = project.questions[0]
    return navigation(project, question, context.get("training"), context["can"], context["request"])
