"""How soon topics appear, how well they follow six queues, and the memory that 100,000 texts take.

python -m benchmarks.topics FOLDER, where FOLDER has the public datasets. Times are the process's CPU time.
"""

import argparse
import os
import statistics
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks import corpus, harness
from benchmarks.accuracy import data
from benchmarks.installation import peak_megabytes
from classifier.bayes.meaning import encoders
from classifier.bayes.topics import arranging, tree

PILE = 2_000
LARGE_PILE = 100_000
DRAWS = 3
MANY_TOPICS = 40


def main(folder: Path) -> None:
    harness.start_installation()
    banking77 = data.Dataset.read(folder / "banking77")
    texts = banking77.train.sample(PILE, shuffle=True, seed=0)["text"].to_list()
    encoder = encoders.source().open()
    began = time.process_time()
    encoder.encode(texts)
    encoding = time.process_time() - began
    whole = search("banking77", texts)
    print(f"{PILE:,} texts: encoding {encoding:.1f} s; the job {whole:.1f} s; {whole / encoding:.2f} times")

    queues = data.six_queues(banking77, folder / "banking77" / "queues.json")
    piles = [queues.train.sample(PILE, shuffle=True, seed=draw) for draw in range(DRAWS)]
    for way in ("meaning", "words"):
        shares = []
        for pile in piles:
            texts = pile["text"].to_list()
            nodes, first = tree.find(range(PILE), texts, encoder.encode(texts) if way == "meaning" else None)
            topics = [arranging.Topic((place,)) for place in first]
            cuts = (topics, arranging.resize(nodes, topics, MANY_TOPICS))
            shares.append(
                [
                    len(topics),
                    *(purity(arranging.describe(nodes, cut), pile["label"].to_list()) for cut in cuts),
                ]
            )
        count, at_first, at_many = map(statistics.fmean, zip(*shares, strict=True))
        print(f"Six queues by {way}: {at_first:.1%} in {count:.0f} topics; {at_many:.1%} in {MANY_TOPICS}")

    seconds = search("large", [text for text, _ in corpus.examples(LARGE_PILE)])
    print(f"{LARGE_PILE:,} generated texts: {seconds:.0f} s; at most {peak_megabytes(os.getpid()):,.0f} MB")


def search(name: str, texts: Sequence[str]) -> float:
    """Import the texts, and give the seconds from starting the job to having the page's topics."""
    from classifier.services.people import teams
    from classifier.services.topics import coverage
    from tests.support import build, subjects

    dataset = build.dataset(
        teams.create(name, owner=None), [("text", "label"), *((text, "") for text in texts)]
    )
    began = time.process_time()
    found = subjects.searched(dataset)
    assert found.by_meaning
    assert coverage.standings(found, dataset.first_question)
    return time.process_time() - began


def purity(topics: Sequence[arranging.Described], queues: Sequence[str]) -> float:
    """The share of texts that lie in a topic whose commonest queue is their own."""
    return sum(max(Counter(queues[row] for row in topic.members).values()) for topic in topics) / len(queues)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
