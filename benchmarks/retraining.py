"""How often automatic retraining holds a version back, and how much disk a version takes.

python -m benchmarks.retraining FOLDER, where FOLDER has the public datasets.
"""

import random
import sys
from pathlib import Path

from benchmarks import harness
from benchmarks.accuracy import data

HEADER = ("text", "label")
FIRST = 600
CLEAN_ROUNDS = 10
CLEAN = 40
WRONG = 300


def main(folder: Path) -> None:
    harness.start_installation()
    from django.db import connection

    from classifier.models import Version
    from classifier.services.background import cleanup
    from classifier.services.classifiers import pinning, training
    from classifier.services.data import undoing
    from classifier.services.people import teams
    from tests.support import build

    def kilobytes() -> float:
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT (page_count - freelist_count) * page_size "
                "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
            )
            return cursor.fetchone()[0] / 1000

    def retrain_with(added: list[tuple[str, str]]) -> Version:
        build.dataset(team, [HEADER, *added], dataset.name)
        job = build.finished(training.start_automatic(model))
        return model.versions.get(number=job.result["version"])

    queues = data.six_queues(data.Dataset.read(folder / "banking77"), folder / "banking77" / "queues.json")
    rows = queues.train.select(HEADER).rows()
    chance = random.Random(0)
    chance.shuffle(rows)
    names = sorted({label for _, label in rows})

    def take(count: int) -> list[tuple[str, str]]:
        return [rows.pop() for _ in range(count)]

    team = teams.create("Benchmark", owner=None)
    dataset = build.dataset(team, [HEADER, *take(FIRST)], "queues")
    empty = kilobytes()
    model = build.model(dataset, preset="tuned", meaning=False)
    first = model.live
    print(f"A Tuned version of {FIRST} messages, {first.words:,} word counts: {kilobytes() - empty:.0f} KB")
    whole = kilobytes() - empty

    held = [retrain_with(take(CLEAN)).held for _ in range(CLEAN_ROUNDS)]
    print(f"Held after {CLEAN} clean rows: {sum(held)} of {CLEAN_ROUNDS}", flush=True)

    mistakes = {
        "each given the next queue": lambda label: names[names.index(label) - 1],
        "all given one queue": lambda label: names[0],
        "given queues at random": lambda label: chance.choice(names),
    }
    for what, mistake in mistakes.items():
        version = retrain_with([(text, mistake(label)) for text, label in take(WRONG)])
        print(f"{WRONG} rows {what}: held {version.held}, {version.setback}", flush=True)
        undoing.undo(dataset.changes.latest("revision"), user=None)
        if not version.held:
            retrain_with(take(1))

    before = kilobytes()
    pinning.prune(first)
    cleanup.clear()
    print(f"The first version, pruned: {whole - (before - kilobytes()):.0f} KB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
