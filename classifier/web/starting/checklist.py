"""The steps from naming the labels to a first delivered message. Each is ticked by what the team has."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.urls import reverse

from classifier.models import Classifier, Dataset, Delivery, PublicForm, Team
from classifier.services.data.typed_examples import ENOUGH_A_LABEL
from classifier.services.operations import samples
from classifier.services.projects import projects
from classifier.services.projects.projects import Project


@dataclass(frozen=True)
class Step:
    """`url` is where to do it, or "" while an earlier step is in the way.

    A page that `is_outside` the team's has no link back to the checklist, so it opens in a new tab.
    """

    title: str
    hint: str
    is_done: bool
    url: str
    is_outside: bool = False


@dataclass(frozen=True)
class Checklist:
    dataset: Dataset | None
    model: Classifier | None
    steps: list[Step]

    @property
    def next_step(self) -> Step | None:
        return next((step for step in self.steps if not step.is_done), None)


def checklist_of(team: Team, its_projects: Sequence[Project] | None = None) -> Checklist:
    """Follow the team's newest project of messages, the samples apart. Give its projects if you have them."""
    candidates = projects.of_team(team) if its_projects is None else its_projects
    by_key = {each.dataset.pk: each for each in candidates if each.dataset and _is_followed(each)}
    project = by_key[max(by_key)] if by_key else Project(None, [], [])
    dataset, model = project.dataset, project.inbox_from(None)
    return Checklist(dataset, model, [*_steps_to_a_model(team, dataset, model), *_steps_to_a_delivery(model)])


def _is_followed(project: Project) -> bool:
    assert project.dataset
    is_of_messages = project.dataset.has_only_text or bool(project.inboxes)
    return is_of_messages and project.name not in [sample.name for sample in samples.SAMPLES]


def _steps_to_a_model(team: Team, dataset: Dataset | None, model: Classifier | None) -> list[Step]:
    sizes = [label.size for label in dataset.first_question.labels.offered()] if dataset else []
    has_examples = len(sizes) > 1 and min(sizes) >= ENOUGH_A_LABEL
    return [
        Step(
            "Name your labels",
            "One for each queue or person that messages should reach.",
            len(sizes) > 1,
            _url("dataset_labels", dataset) or reverse("name_labels", args=[team.slug]),
        ),
        Step(
            "Give some examples",
            f"About {ENOUGH_A_LABEL} of each label, worded as people really write.",
            has_examples or model is not None,
            _url("write_examples", dataset),
        ),
        Step(
            "Train a model",
            "It is tested on examples that it has not seen.",
            bool(model and model.live_id),
            _url("train", dataset),
        ),
    ]


def _steps_to_a_delivery(model: Classifier | None) -> list[Step]:
    deliveries = Delivery.objects.filter(destination__classifier=model, state=Delivery.State.DELIVERED)
    form = PublicForm.objects.filter(classifier=model, is_open=True).first()
    return [
        Step(
            "Let messages in",
            "From a form, a mailbox or a program.",
            bool(model and (form or model.mailboxes.exists() or model.submissions.exists())),
            _url("connect", model),
        ),
        Step(
            "Say where they go",
            "To a mail address, a chat channel or a program. Include those that wait in Unsure.",
            bool(model and model.destinations.exists()),
            _url("destinations", model),
        ),
        Step(
            "Send a first message",
            "This is ticked once one has been delivered.",
            deliveries.exclude(event=Delivery.Event.TEST).exists(),
            form.get_absolute_url() if form else _url("connect", model),
            is_outside=form is not None,
        ),
    ]


def _url(route: str, subject: Dataset | Classifier | None) -> str:
    return reverse(route, args=[subject.pk]) if subject else ""
