"""The rows of a team's list of projects."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.urls import reverse

from classifier.models import Team
from classifier.services.projects import attention
from classifier.services.projects.projects import Project


@dataclass(frozen=True)
class Need:
    """Something that a project is waiting for, and the page that deals with it."""

    text: str
    url: str


@dataclass(frozen=True)
class Row:
    project: Project
    url: str
    needs: list[Need]


def rows(team: Team, projects: list[Project]) -> list[Row]:
    """A project opens at its inbox, if it has started one."""
    out_of_date = attention.models_out_of_date(team)
    return [Row(project, _home(project), list(_needs(project, out_of_date))) for project in projects]


def _home(project: Project) -> str:
    return next((model.home_url for model in project.inboxes if hasattr(model, "inbox")), project.url)


def _needs(project: Project, out_of_date: set[int]) -> Iterator[Need]:
    trained = [model for model in project.main_models if model.live_id]
    untrained = len(project.questions) - len(trained)
    if waiting := next((model for model in project.inboxes if not model.can_answer), None):
        yield Need("New messages wait for a model", reverse("inbox", args=[waiting.pk]))
    elif project.dataset and not project.dataset.size:
        yield Need("No examples yet", project.url)
    elif not trained:
        yield Need("Not trained yet", project.url)
    elif untrained > 0:
        yield Need(f"{untrained} of {len(project.questions)} questions not trained", project.url)
    if any(model.pk in out_of_date for model in trained):
        yield Need("Changed since training", project.url)
