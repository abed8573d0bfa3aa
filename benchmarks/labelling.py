"""The stated accuracy and the dial beside the truth, while six queues are labelled from the labelling queue.

python -m benchmarks.labelling FOLDER, where FOLDER has the public datasets.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks import harness
from benchmarks.accuracy import data, meaning
from classifier import bayes

PILE = 2_000
ROUNDS = 4
A_ROUND = 100


def main(folder: Path, draws: int, vectors: Path | None) -> None:
    harness.start_installation()
    queues = data.six_queues(data.Dataset.read(folder / "banking77"), folder / "banking77" / "queues.json")
    with (
        meaning.remembering(vectors),
        pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=160, float_precision=1),
    ):
        for has_meaning in (True, False):
            rows = [row for draw in range(draws) for row in label_a_pile(queues, draw, has_meaning)]
            means = pl.DataFrame(rows).group_by("labels", maintain_order=True).mean()
            print("With meaning" if has_meaning else "By words", means, sep="\n", flush=True)
            met = [row["really right"] >= row["target"] for row in rows if row["really right"]]
            print(f"Of {len(rows)} versions, {len(met)} decided anything and {sum(met)} met their target.")


def label_a_pile(queues: data.Dataset, draw: int, has_meaning: bool) -> Iterator[dict[str, Any]]:
    """Label what the queue hands out, with the right labels, and train after each round."""
    from classifier.models import Role, Token
    from classifier.services.background import heartbeats
    from classifier.services.classifiers import evaluations
    from classifier.services.data import examples
    from classifier.services.people import teams, tokens
    from classifier.services.review import labelling, suggestions
    from classifier.services.serving import classifying
    from tests.support import build

    pile = queues.train.sample(PILE, shuffle=True, seed=draw)
    team = teams.create(f"Draw {draw}, meaning {has_meaning}", owner=None)
    tokens.create(team, name="labeller", role=Role.LABELLER, user=None)
    token = Token.objects.get(team=team)
    dataset = build.dataset(team, [("text", "label"), *((text, "") for text in pile["text"])])
    fresh = queues.table(queues.test)

    version = None
    for _ in range(ROUNDS):
        for example in labelling.take_for_token(dataset, token.pk, A_ROUND, version):
            examples.relabel(example, pile["label"][example.number - 1], user=None)
        model = build.model(dataset, preset="tuned", meaning=has_meaning)
        version = classifying.live_version(model)
        heartbeats.mark_alive("this process")
        suggestions.start(version, dataset, user=None)
        build.run_jobs()

        estimate = evaluations.require_held_out(version)
        report = estimate.report
        everything = evaluations.outcomes(estimate)
        point = bayes.dial_at(report, model.target_accuracy) if model.target_accuracy else None
        answers = bayes.predict(version.model, fresh, classifying.words_for(version, fresh), model.threshold)
        is_right = answers["label"].eq_missing(fresh.frame["label"])
        is_decided = answers["status"] == "ok"
        shares = {
            "stated": report["accuracy"],
            "fresh": is_right.mean(),
            "on all labelled": (everything["label"] == everything["predicted"]).mean(),
            "target": model.target_accuracy,
            "to decide": point.decided if point else 0.0,
            "really decided": is_decided.mean(),
            "really right": is_right.filter(is_decided).mean(),
        }
        yield {"labels": version.size, **{name: share and 100 * share for name, share in shares.items()}}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--vectors", type=Path, help="a folder in which to keep the vectors between runs")
    main(**vars(parser.parse_args()))
