"""What the project's other questions answer to the same input."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.http import QueryDict

from classifier.bayes import several
from classifier.errors import Refusal
from classifier.models import Classifier
from classifier.services import cells as cell_cleaning
from classifier.services.projects import projects
from classifier.services.serving import classifying, live_models
from classifier.web.calculations import sources
from classifier.web.calculations.sources import Source

UNDECIDED = ("no_evidence", "ruled_out")


@dataclass(frozen=True)
class OtherAnswer:
    """`labels` are names and colours, and are None where there is no verdict."""

    question: str
    labels: list[tuple[str, int]] | None
    is_unsure: bool
    url: str


def answers_to(source: Source, asked: Classifier) -> list[OtherAnswer]:
    """Ask each other question's main model. One that is untrained, or cannot take the input, is left out."""
    if asked.dataset is None or len(asked.dataset.shown_questions) < 2:
        return []
    project = projects.of_dataset(asked.dataset)
    found = []
    for question in project.questions:
        model = project.main_model(question)
        if model is None or question.pk == asked.question_id:
            continue
        try:
            found.append(_ask(model, question.name, source))
        except Refusal:
            continue
    return found


def _ask(model: Classifier, question: str, source: Source) -> OtherAnswer:
    """The cells are found as the model's own page will find them, so that both give one answer."""
    live = live_models.live_model(model)
    query = urlencode([(source.name, source.key), ("version", live.version.number)])
    own = sources.named_in(QueryDict(query), live.version)
    if own is None or own.cells is None:
        raise Refusal(sources.GONE[source.name])
    cells = [cell_cleaning.clean(column, cell) for column, cell in zip(live.columns, own.cells, strict=True)]
    answer = classifying.ask_any(live, cells)
    labels = None
    if isinstance(answer, several.Answer):
        if answer.status not in UNDECIDED:
            labels = [(name, live.version.label_colours[name]) for name in answer.labels]
    elif answer.is_decided and answer.label:
        labels = [(answer.label, live.version.label_colours[answer.label])]
    return OtherAnswer(question, labels, answer.status != "ok", f"{model.get_absolute_url()}?{query}")
