"""The tables of test accuracy. A contender gives one or more of a table's columns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean

from benchmarks.accuracy import peers
from benchmarks.accuracy.data import SIX_QUEUES, TEXTBOOK, TUNED, Dataset

# Shares from 0 to 1, by the heading of their column.
Figures = Mapping[str, float]
Contender = Callable[[Dataset], Figures]

FEW_SETS = (SIX_QUEUES, "banking77", "sms_spam", "trec", "rt_polarity")
FEW_A_LABEL = (5, 10, 25)
DRAWN_ONCE = ("banking77",)  # its 77 labels even out the luck of a draw


def peer(heading: str, pipeline: peers.Peer) -> Contender:
    """A scikit-learn pipeline as a contender."""
    return lambda data: {heading: peers.accuracy(pipeline, data.columns, data.train, data.test)}


def textbook(data: Dataset) -> Figures:
    return {"Textbook": data.judge(data.fit(TEXTBOOK))["accuracy"]}


def tuned(data: Dataset) -> Figures:
    trained = data.fit(TUNED)
    report = data.judge(trained)
    return {
        "Tuned": report["accuracy"],
        "Tuned's own estimate": trained.evaluation.report["accuracy"],
        "Tuned's calibration error": report["calibration_error"],
    }


LINEAR_SVC = peer("LinearSVC", peers.linear_svc)
FOR_FEW: list[Contender] = [LINEAR_SVC, textbook, tuned]
FOR_TEXTS: list[Contender] = [peer("MultinomialNB", peers.default_nb), LINEAR_SVC, textbook, tuned]
FOR_TABLES: list[Contender] = [peer("LogisticRegression", peers.logistic_regression), textbook, tuned]


def whole_sets(title: str, datasets: Sequence[Dataset], contenders: Sequence[Contender]) -> None:
    """Prints a row for each dataset, trained on its whole training file."""
    _print_table(title, ((data.name, _measure(data, contenders)) for data in datasets))


def few_examples(datasets: Sequence[Dataset], contenders: Sequence[Contender], draws: int) -> None:
    """Prints a table for each small size. A row is the mean of some draws, judged on the whole test file."""
    for size in FEW_A_LABEL:
        rows = ((data.name, _mean_of_draws(data, size, contenders, draws)) for data in datasets)
        _print_table(f"{size} a label", rows)


def _mean_of_draws(data: Dataset, size: int, contenders: Sequence[Contender], draws: int) -> Figures:
    if data.name in DRAWN_ONCE:
        draws = 1
    return _mean([_measure(data.draw(size, seed), contenders) for seed in range(draws)])


def _measure(data: Dataset, contenders: Sequence[Contender]) -> Figures:
    return {heading: share for contender in contenders for heading, share in contender(data).items()}


def _mean(rows: Sequence[Figures]) -> Figures:
    return {heading: fmean(row[heading] for row in rows) for heading in rows[0]}


def _print_table(title: str, rows: Iterable[tuple[str, Figures]]) -> None:
    """Prints each row as soon as it is measured, in per cent, and then their mean."""
    measured: list[Figures] = []
    for name, figures in rows:
        if not measured:
            print(f"\n| {title} | {' | '.join(figures)} |\n|{'---|' * (len(figures) + 1)}")
        measured.append(figures)
        _print_row(name, figures)
    if measured:
        _print_row("**Mean**", _mean(measured))


def _print_row(name: str, figures: Figures) -> None:
    print(f"| {name} | {' | '.join(f'{100 * share:.1f}' for share in figures.values())} |", flush=True)
