from argparse import ArgumentParser
from typing import Any

from classifier.bayes.topics.arranging import MOST_TOPICS
from classifier.errors import Refusal
from classifier.management.base import DataCommand
from classifier.services.topics import finding, trees


class Command(DataCommand):
    help = "List what a dataset's texts are about. It needs no labels and no model."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("dataset", metavar="DATASET")
        add("--count", metavar="N", type=int, help="about this many topics; default: as the page shows them")
        add(
            "--again",
            action="store_true",
            help="find them afresh, losing the names and merges made on the page",
        )
        super().add_arguments(parser)

    def work(self, *, dataset: str, count: int | None, again: bool, **options: Any) -> None:
        if count is not None and not 1 <= count <= MOST_TOPICS:
            raise Refusal(f"--count takes a number from 1 to {MOST_TOPICS}.")
        named = self.dataset(dataset)
        if again or not finding.usable(named):
            self.run_job(lambda: finding.start(named, user=None, keeps_handiwork=not again, send=False))
        tree = trees.latest(named)
        if tree is None:
            raise Refusal("An erasure has just removed the topics. Run this again.")
        found = finding.as_json(tree, count)
        lines = [
            f"{each['size']:>7,}  {each['name']}  ({', '.join(each['phrases'])})" for each in found["topics"]
        ]
        lines.append(f"Read {found['read']:,} of {found['total']:,} examples, by their {found['by']}.")
        if found["stale"]:
            lines.append("The examples have changed since. Add --again to find the topics afresh.")
        self.report("\n".join(lines), found)
