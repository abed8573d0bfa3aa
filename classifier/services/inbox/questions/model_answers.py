"""Asking a model about a stored message. A failure gives no answer, and the sweep asks again."""

import logging
from dataclasses import dataclass
from typing import Any

from classifier.models import Classifier, Submission, Version
from classifier.models.submissions import Keys
from classifier.services.inbox import inboxes
from classifier.services.serving import batch_answers, live_models
from classifier.services.serving.live_models import Live
from classifier.services.submissions import contents

WITH_A_GUESS = ("ok", "unsure")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ModelAnswer:
    """`names` are the model's labels or its best guess, and None if it has not even that."""

    version: Version
    json: dict[str, Any]
    names: list[str] | None
    read: str
    is_cut_in_doubt: bool

    @property
    def keys(self) -> Keys:
        """The keys of those labels."""
        return None if self.names is None else tuple(map(self.version.label_id, self.names))


def ask(classifier: Classifier | None, submission: Submission) -> ModelAnswer | None:
    """The live version's answer, if there is one and it can give one."""
    if classifier is None or classifier.live_id is None:
        return None
    try:
        return _answer(classifier, submission)
    except Exception as error:
        log.error("Submission %s could not be classified yet: %s", submission.pk, type(error).__name__)
        return None


def _answer(classifier: Classifier, submission: Submission) -> ModelAnswer:
    model = live_models.live_model(classifier)
    cells = contents.cells_for_model(submission, model.version.model)
    cuts = contents.cuts(model.version.model, cells)
    [answer] = batch_answers.answer_together(model, [cells])
    is_in_doubt = answer["status"] == "ok" and _guesses_matter(submission, model, _names_in(answer))
    if is_in_doubt or (answer["status"] == "ok" and inboxes.is_on_hold(classifier)):
        answer["status"] = "unsure"
    return ModelAnswer(
        version=model.version,
        json=answer,
        names=_names_in(answer) if answer["status"] in WITH_A_GUESS else None,
        read="\n\n".join(cut.message for cut in cuts.values() if cut.message),
        is_cut_in_doubt=is_in_doubt,
    )


def _names_in(answer: dict[str, Any]) -> list[str]:
    return sorted(answer["labels"]) if "labels" in answer else [answer["label"]]


def _guesses_matter(submission: Submission, model: Live, names: list[str]) -> bool:
    """Whether the model would give other labels with the words that were cut on a guess."""
    cells = list(contents.cells_of(submission, model.columns))
    cuts = contents.cuts(model.version.model, cells)
    if not any(cut.guesses for cut in cuts.values()):
        return False
    for column, cut in cuts.items():
        words = " ".join([cut.message, *cut.guesses]).split()
        cells[column] = " ".join(words)[: contents.MOST_READ]  # No line is cut from a text of one line.
    [fuller] = batch_answers.answer_together(model, [cells])
    return _names_in(fuller) != names
