from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from classifier.management.base import DataCommand
from classifier.services.operations.erasure import erasing, finding
from classifier.services.operations.erasure.finding import Findings, Found
from classifier.services.operations.erasure.phrases import Phrase


class Command(DataCommand):
    help = "List everything in a team that holds a name, address or phrase. With --yes, erase it for good."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("phrase", metavar="PHRASE")
        parser.add_argument("--yes", action="store_true", help="erase it. This cannot be undone")
        parser.add_argument(
            "--keep", metavar="KEY", action="append", default=[], help="spare what is listed under this key"
        )
        super().add_arguments(parser)

    def work(self, *, phrase: str, yes: bool, keep: list[str], **options: Any) -> None:
        sought = Phrase(phrase)
        if yes:
            job = self.run_job(lambda: erasing.start(self.team, sought, user=None, kept=keep, send=False))
            self.report("\n".join([job.message, *job.result["warnings"]]), job.result)
            return
        findings = finding.search(self.team, sought, most_shown=None, kept=keep)
        self.report("\n".join(_lines(findings)), _as_json(findings))


def _lines(findings: Findings) -> Iterator[str]:
    if not findings.erased:
        yield "No example or message holds that phrase."
    for found in findings.erased:
        yield from _listed(f"Would erase {found.title}:", found)
    for version in findings.versions:
        yield f"{version} would lose its counts."
    for model in findings.retrained:
        yield f"{model} would be retrained first."
    for found in findings.left:
        yield from _listed(f"Would leave {found.title} for you to change:", found)
    for model in findings.uploaded:
        yield f"{model} was uploaded, and has counts for those words. Only deleting it removes them."
    yield "It cannot reach:"
    yield from (f"  {line}" for line in erasing.OUT_OF_REACH)
    yield "Nothing was changed. To erase for good, add --yes, and --keep KEY for each thing to spare."


def _listed(heading: str, found: Found) -> Iterator[str]:
    yield heading
    for holding in found.shown:
        printable = "".join(filter(str.isprintable, f"[{holding.key}] {holding.title}: {holding.excerpt}"))
        yield f"  {printable}"


def _as_json(findings: Findings) -> dict[str, Any]:
    return {
        "found": [asdict(found) for found in findings.erased],
        "versions": [{"model": each.classifier.name, "version": each.number} for each in findings.versions],
        "retrained": [model.name for model in findings.retrained],
        "left": [asdict(found) for found in findings.left],
        "uploaded": [model.name for model in findings.uploaded],
    }
