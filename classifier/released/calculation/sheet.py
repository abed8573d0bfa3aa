"""The released sheet, which works the first of several lines unless it is asked for the whole."""

from dataclasses import astuple, replace

from classifier import bayes
from classifier.released.calculation.factors import Factors
from classifier.released.calculation.steps import Steps
from classifier.web.calculations import phrases, worksheet
from classifier.web.calculations.question import Question
from classifier.web.calculations.subject import Subject
from classifier.web.calculations.verdict import Label

MOST_PHRASES = phrases.MOST_PHRASES
TINTED_LENGTH = worksheet.TINTED_LENGTH
LISTED_LABELS = worksheet.LISTED_LABELS
LISTED_WORDS = worksheet.LISTED_WORDS
LONG_LABEL = worksheet.LONG_LABEL
Phrase = phrases.Phrase
Tipping = worksheet.Tipping


class Sheet(worksheet.Sheet):
    """Today's sheet, with the parts that have changed their shape given as they were."""

    def __init__(self, subject: Subject, question: Question, takes_lines: bool) -> None:
        if takes_lines and phrases.lines_of(question):
            question = replace(question, line=question.line or 1)
        super().__init__(subject, question, takes_lines)
        factors = Factors(subject, self.calculation, self.shown, question.notation, question.every_word)
        names = {label.name for label in self.shown}
        others = [label for label in self.labels if label.name not in names]
        self.factors = factors  # type: ignore[assignment]
        self.steps = Steps(self.calculation, factors, others)  # type: ignore[assignment]

    def _worked_labels(self) -> list[Label]:
        return self.labels[: worksheet.WORKED_LABELS]

    @property
    def decided(self) -> bool:
        return self.calculation.is_decided

    @property
    def found(self) -> list[bayes.Group]:  # type: ignore[override]
        return [group for group in self.calculation.groups if group.is_typed and group.seen != 0]

    @property
    def ignored(self) -> list[tuple[str, str, list[str], int]]:  # type: ignore[override]
        return [astuple(unused) for unused in super().ignored]
