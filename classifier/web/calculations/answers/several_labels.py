"""The whole answer of a model with several labels, and the one label whose working is shown beneath it."""

from dataclasses import dataclass, replace

from django.http import QueryDict

from classifier.bayes import several
from classifier.errors import Refusal
from classifier.services import cells as cell_cleaning
from classifier.services.serving import classifying
from classifier.services.serving.live_models import Live
from classifier.web.calculations import links

LISTED_LABELS = 6


@dataclass(frozen=True)
class Choice:
    """One label, with its own probability. `index` is its place in the model."""

    name: str
    index: int
    colour: int
    probability: float
    applies: bool
    is_worked: bool


@dataclass(frozen=True)
class Whole:
    """`choices` has every label: those that apply, and then the likeliest."""

    answer: several.Answer
    choices: list[Choice]

    @property
    def applying(self) -> list[Choice]:
        return [choice for choice in self.choices if choice.applies]

    @property
    def leaders(self) -> list[Choice]:
        if len(self.choices) <= LISTED_LABELS + 1:
            return self.choices
        return self.choices[: max(LISTED_LABELS, len(self.applying))]

    @property
    def followers(self) -> list[Choice]:
        return self.choices[len(self.leaders) :]

    @property
    def works_a_follower(self) -> bool:
        return any(choice.is_worked for choice in self.followers)


def ask(model: Live, data: QueryDict) -> tuple[Whole | None, Live]:
    """Answer the form's input, and give the yes-or-no model of the label that it names, or of the leader.

    There is no answer to a blank or mistaken input. The dial judges the whole answer, never one label.
    """
    version = model.version
    answer = _answer(model, data)
    ranking = answer.ranking if answer else version.model.labels
    worked = data["label"] if data.get("label") in ranking else ranking[0]
    of_label = replace(model, version=version.of_label(str(worked)), threshold=0.0)
    if answer is None:
        return None, of_label
    applying = answer.labels if answer.status != "no_evidence" else []
    choices = [
        Choice(
            name,
            version.model.label_index(name),
            version.label_colours[name],
            answer.probabilities[name],
            applies=name in applying,
            is_worked=name == worked,
        )
        for name in ranking
    ]
    return Whole(answer, choices), of_label


def _answer(model: Live, data: QueryDict) -> several.Answer | None:
    names = links.field_names(model.columns)
    try:
        cells = [
            cell_cleaning.clean(column, data.get(names[index])) if index in names else None
            for index, column in enumerate(model.columns)
        ]
    except Refusal:
        return None  # the form says what is wrong
    cells = list(links.as_asked(model.columns, cells))
    return classifying.ask_several(model, cells) if any(cells) else None
