"""Accuracy from few decisions in the labelling queue, beside the encoder with as many random labels.

python -m benchmarks.decisions FOLDER, where FOLDER has the public datasets.
"""

import argparse
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks import harness
from benchmarks.accuracy import data, meaning
from classifier import bayes

PILE = 2_000
AT_ONCE = 20
OTHER_SETS = ("banking77", "sms_spam", "trec")
DESCRIBED = "six queues, described"
# Written by a model from the names of each queue's intents, once, before anything was measured.
DESCRIPTIONS = {
    "Account": "Verifying my identity, changing personal details or the passcode, "
    "opening or closing an account",
    "Cards": "Ordering, receiving, activating or replacing a physical or virtual card, "
    "or a card that does not work",
    "Cash": "Withdrawing cash at an ATM: declined or pending withdrawals, fees, wrong amounts, "
    "a swallowed card",
    "Fraud": "A lost or stolen card or phone, or a payment or withdrawal that I do not recognise "
    "and did not make",
    "Payments": "A card payment that was declined, pending, charged twice or with a fee, "
    "and refunds for purchases",
    "Transfers": "Sending or receiving money by bank transfer: pending, failed or cancelled transfers "
    "and their fees",
}


def main(folder: Path, decisions: Sequence[int], draws: int, vectors: Path | None) -> None:
    harness.start_installation()
    warnings.filterwarnings("ignore", "The number of unique classes")
    others = [data.Dataset.read(folder / name) for name in OTHER_SETS]
    queues = data.six_queues(others[0], folder / "banking77" / "queues.json")
    runs = [
        (replace(queues, name=DESCRIBED), DESCRIPTIONS, [0, *decisions]),
        *((each, {}, decisions) for each in (queues, *others)),
    ]
    with meaning.remembering(vectors), pl.Config(tbl_cols=-1, tbl_width_chars=160, float_precision=1):
        for source, described, stops in runs:
            rows = [row for draw in range(draws) for row in label_a_pile(source, described, stops, draw)]
            means = pl.DataFrame(rows).group_by("decisions", maintain_order=True).mean()
            print(source.name, means, sep="\n", flush=True)


def label_a_pile(
    source: data.Dataset, described: Mapping[str, str], stops: Sequence[int], draw: int
) -> Iterator[dict[str, Any]]:
    """Give the right label to all that the queue hands out, random checks included, and test at each stop."""
    from classifier.models import Role, Token
    from classifier.services.background import heartbeats
    from classifier.services.classifiers import evaluations, training
    from classifier.services.classifiers.piles import guiding, progress
    from classifier.services.data import examples, labels
    from classifier.services.data.questions import descriptions, questions
    from classifier.services.people import teams, tokens
    from classifier.services.review import labelling, suggestions
    from classifier.services.serving import classifying
    from tests.support import build

    pile = source.train.filter(pl.col("text").str.strip_chars() != "").sample(PILE, shuffle=True, seed=draw)
    team = teams.create(f"{source.name}, draw {draw}", owner=None)
    tokens.create(team, name="labeller", role=Role.LABELLER, user=None)
    token = Token.objects.get(team=team)
    dataset = build.dataset(team, [("text", "label"), *((text, "") for text in pile["text"])])
    question = dataset.first_question
    lines = {labels.obtain(question, name, declare=True).pk: line for name, line in described.items()}
    descriptions.describe(question, lines)
    fresh = source.table(source.test)

    def catch_up() -> Any:
        """Let the worker do what the queue asks of it, and give the live version."""
        heartbeats.mark_alive("this process")
        guiding.keep_up([question], user=None)
        build.run_jobs()
        model = questions.main_model(question)
        return model.live if model else None

    version = catch_up()
    for stop in stops:
        while question.answered < stop:
            heartbeats.mark_alive("this process")
            count = min(AT_ONCE, stop - question.answered)
            for example in labelling.take_for_token(dataset, token.pk, count, version):
                examples.relabel(example, pile["label"][example.number - 1], user=None)
            version = catch_up()
        if version.size < stop:
            version = build.finished(training.retrain(version.classifier, user=None)).classifier.live
        suggestions.ranked(version, dataset, user=None)
        build.run_jobs()

        estimate = evaluations.held_out(version)
        movement = progress.of_question(question).movement
        peer = meaning.logistic_regression(replace(source, train=pile.head(stop))) if stop else {}
        shares = {
            "ours": bayes.evaluate(version.model, fresh, classifying.words_for(version, fresh)).report[
                "accuracy"
            ],
            "stated": estimate.accuracy if estimate else None,
            "peer": next(iter(peer.values()), None),
            "answers still changing": movement.share if movement else None,
        }
        yield {"decisions": stop, **{name: share and 100 * share for name, share in shares.items()}}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--decisions", type=int, nargs="+", default=[60])
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--vectors", type=Path, help="a folder in which to keep the vectors between runs")
    main(**vars(parser.parse_args()))
