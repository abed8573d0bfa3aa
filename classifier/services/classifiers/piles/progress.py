"""How good a question's model is so far, and whether labelling more still changes it."""

from dataclasses import dataclass

from classifier.bayes.evaluation import FEWEST_TYPICAL
from classifier.errors import Refusal
from classifier.models import Classifier, Job, Question, Ranking, Version
from classifier.services.classifiers import evaluations, training
from classifier.services.classifiers.piles import guiding
from classifier.services.data import label_book
from classifier.services.data.questions import answers
from classifier.services.data.questions.questions import main_model

ENOUGH_FOR_A_FIGURE = 30  # typical examples. With fewer, only the range is stated
SETTLED = 0.03  # of the verdicts
_EARLIER = 0.75  # the most of today's examples that the version to compare with may have had
_FEWEST_COMPARED = 100


@dataclass(frozen=True)
class Checks:
    """The typical examples that a version was tested on, and its accuracy on them with the 95% interval."""

    size: int
    accuracy: float
    low: float
    high: float

    @property
    def right(self) -> int:
        return round(self.accuracy * self.size)

    @property
    def are_few(self) -> bool:
        return self.size < ENOUGH_FOR_A_FIGURE


@dataclass(frozen=True)
class Movement:
    """The last so many `labels` changed the verdict on this `share` of typical unlabelled examples.

    Accuracy cannot have moved by more, and it takes no label to measure.
    """

    labels: int
    share: float

    @property
    def has_settled(self) -> bool:
        return self.share <= SETTLED


@dataclass(frozen=True)
class Progress:
    """`to_next` counts the answers until it trains by itself, and is None if it will not."""

    question: Question
    model: Classifier | None
    live: Version | None
    checks: Checks | None
    movement: Movement | None
    job: Job | None
    to_next: int | None
    obstacle: str
    checks_needed: int = FEWEST_TYPICAL


def of_question(question: Question) -> Progress:
    """Read where a question stands."""
    model = main_model(question)
    live = model.live if model and model.can_answer else None
    to_next = None
    if guiding.follows_labelling(model):
        to_next = max(guiding.next_training_at(question, model) - answers.count_learnable(question), 0)
    return Progress(
        question,
        model,
        live,
        _checks(live) if live else None,
        _movement(question, live) if live else None,
        guiding.training_jobs(question).last(),
        to_next,
        "" if live else _obstacle(question),
    )


def _obstacle(question: Question) -> str:
    try:
        training.labels_to_learn(question)
        training.question_and_name(question.dataset, question, None)
    except Refusal as refusal:
        return str(refusal)
    return ""


def _checks(live: Version) -> Checks | None:
    """An estimate that had to make do with examples that were picked out is none to go by."""
    estimate = evaluations.held_out(live)
    if estimate is None:
        return None
    report = estimate.report
    if report["examples"] < FEWEST_TYPICAL or any(
        each["kind"] == "not_typical" for each in report["warnings"]
    ):
        return None
    return Checks(report["examples"], report["accuracy"], *report["accuracy_interval"])


def _movement(question: Question, live: Version) -> Movement | None:
    """Compare the latest verdicts that a ranking kept with those of a version of clearly fewer labels."""
    rankings = Ranking.objects.filter(version__classifier=live.classifier_id, version__held=False)
    kept = rankings.exclude(verdicts={}).order_by("-version").values_list("version__size", "verdicts")
    latest = kept.filter(version__lte=live.pk).first()
    if latest is None:
        return None
    size, now = latest
    earlier = kept.filter(version__lt=live.pk, version__size__lte=_EARLIER * size).first()
    if earlier is None:
        return None
    earlier_size, before = earlier
    both = now.keys() & before.keys()
    if len(both) < _FEWEST_COMPARED:
        return None
    book = label_book.read(question)
    changed = sum(not book.same(now[number], before[number]) for number in both)
    return Movement(size - earlier_size, changed / len(both))
