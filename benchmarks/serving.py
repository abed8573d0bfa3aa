"""The API and whole files, beside a scikit-learn pipeline: python -m benchmarks.serving"""

import argparse
import http.client
import json
import os
import pickle
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from django.core.files import File
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline

from benchmarks import corpus, harness
from classifier import bayes, tabular
from tests.support.sites import web_processes

ROUNDS = 5
SINGLES = 300
BATCHES = 5
BATCH = 1_000

# Seconds on the clock, and of processor time.
Cost = tuple[float, float]


@dataclass(frozen=True)
class Server:
    pid: int
    port: int
    token: str

    def ask(self, route: str, bodies: list[bytes]) -> list[bytes]:
        """One client, one request at a time, on one connection."""
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        replies = []
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            for body in bodies:
                connection.request("POST", f"/api/v1/models/corpus/{route}", body, headers)
                response = connection.getresponse()
                replies.append(response.read())
                assert response.status == 200, replies[-1]
        return replies

    def processor_time(self) -> float:
        """Only Linux tells it of a running process."""
        if not Path("/proc").is_dir():
            return float("nan")
        stats = [Path(f"/proc/{pid}/stat").read_text() for pid in web_processes(self.pid)]
        ticks = [float(field) for stat in stats for field in stat.rpartition(")")[2].split()[11:13]]
        return sum(ticks) / os.sysconf("SC_CLK_TCK")

    def cost(self, route: str, bodies: list[bytes]) -> Cost:
        return cost(lambda: self.ask(route, bodies), self.processor_time)


@contextmanager
def serving(token: str, *arguments: object) -> Iterator[Server]:
    command = [sys.executable, "-m", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield Server(process.pid, int(re.findall(r":(\d+)/", process.stdout.readline())[0]), token)
        finally:
            process.terminate()


def cost(work: Callable[[], object], processor_time: Callable[[], float] = time.process_time) -> Cost:
    before = processor_time()
    return harness.seconds(work), processor_time() - before


def compare(
    what: str, count: int, ours: Callable[[], Cost], theirs: Callable[[], Cost], rounds: int = ROUNDS
) -> None:
    """They take turns, so that a busy moment falls on both."""
    costs = [(*ours(), *theirs()) for _ in range(rounds)]
    our_time, our_cpu, their_time, their_cpu = map(statistics.median, zip(*costs, strict=True))
    print(
        f"{what} a second: {count / our_time:,.1f}; scikit-learn: {count / their_time:,.1f}; "
        f"{their_time / our_time:.2f} times as fast ({their_cpu / our_cpu:.2f} by processor time)",
        flush=True,
    )


def train(file: Path, preset: str) -> Pipeline:
    from classifier.services import uploads
    from classifier.services.background import runner
    from classifier.services.classifiers import training
    from classifier.services.files import imports
    from classifier.services.people import teams

    with file.open("rb") as opened:
        upload = uploads.store(teams.find(None), File(opened), user=None)
        job = runner.run_here(
            imports.start(upload, name="corpus", choices=tabular.Choices(), user=None, send=False)
        )
        assert job.dataset
        runner.run_here(
            training.start(job.dataset, settings=bayes.Settings(preset=preset), user=None, send=False)
        )
    frame = pd.read_csv(file)
    pipeline = make_pipeline(CountVectorizer(), MultinomialNB()).fit(frame["text"], frame["label"])
    # As fitted, this array is copied by every prediction. In this order it is not, which is fairer.
    pipeline[-1].feature_log_prob_ = np.asfortranarray(pipeline[-1].feature_log_prob_)
    return pipeline


def requests(folder: Path, pipeline: Pipeline) -> None:
    from classifier.models import Role
    from classifier.services.people import teams, tokens

    token = tokens.create(teams.find(None), name="Benchmark", role=Role.VIEWER, user=None)
    (folder / "pipeline").write_bytes(pickle.dumps(pipeline))
    items = (
        {"text": text} for text, _ in corpus.examples((ROUNDS + 1) * (SINGLES + BATCHES * BATCH), seed=1)
    )
    with (
        serving(token, "nbsite", "serve", "--port", 0, "--workers", 0) as ours,
        serving(token, "benchmarks.peer", folder / "pipeline") as theirs,
    ):

        def race(what: str, route: str, count: int, body: Callable[[], object]) -> None:
            """No text is sent to a server twice. The first round warms both up."""
            first, *rounds = ([json.dumps(body()).encode() for _ in range(count)] for _ in range(ROUNDS + 1))
            for server in (ours, theirs):
                server.ask(route, first)
            for_us, for_them = iter(rounds), iter(rounds)
            compare(
                what,
                count,
                lambda: ours.cost(route, next(for_us)),
                lambda: theirs.cost(route, next(for_them)),
            )

        race("Single classifications", "classify", SINGLES, lambda: next(items))
        race(
            f"Batches of {BATCH:,}",
            "classify-batch",
            BATCHES,
            lambda: {"items": [next(items) for _ in range(BATCH)]},
        )


def whole_file(file: Path, rows: int, pipeline: Pipeline) -> None:
    from classifier.models import Classifier
    from classifier.services import uploads
    from classifier.services.background import runner
    from classifier.services.serving import cache, file_predictions

    model = Classifier.objects.get()

    def ours() -> None:
        """The whole job, with its reasons, in a worker that has not seen this model."""
        cache.empty()
        with file.open("rb") as opened:
            upload = uploads.store(model.team, File(opened), user=None)
            choices = tabular.Choices()
            runner.run_here(
                file_predictions.start(
                    model, upload, choices=choices, sources={}, format="csv", user=None, send=False
                )
            )

    def theirs() -> None:
        frame = pd.read_csv(file)
        probabilities = pipeline.predict_proba(frame["text"])
        frame["predicted_label"] = pipeline.classes_[probabilities.argmax(axis=1)]
        frame["probability"] = probabilities.max(axis=1)
        frame.to_csv(file.with_name("predictions.csv"), index=False)

    compare(f"Rows of a {rows:,}-row file", rows, lambda: cost(ours), lambda: cost(theirs), rounds=3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=100_000, help="to train on")
    parser.add_argument("--rows", type=int, default=200_000, help="in the file")
    parser.add_argument(
        "--preset", choices=bayes.PRESETS, default="textbook", help="textbook is the peer's model"
    )
    options = parser.parse_args()
    folder = harness.start_installation()
    pipeline = train(corpus.write_csv(folder / "corpus.csv", options.examples), options.preset)
    print(
        f"{options.preset.capitalize()}, trained on {options.examples:,} texts of {corpus.WORDS} words, "
        f"{corpus.LABELS} labels; medians of rounds taken in turn"
    )
    requests(folder, pipeline)
    whole_file(corpus.write_csv(folder / "rows.csv", options.rows, seed=2), options.rows, pipeline)


if __name__ == "__main__":
    main()
