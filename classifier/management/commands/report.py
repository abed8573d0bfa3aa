from argparse import ArgumentParser
from datetime import date
from pathlib import Path
from typing import Any, get_args

from classifier.errors import Refusal
from classifier.management import reading
from classifier.management.base import DataCommand, pair, progress_bar
from classifier.models import Classifier, Job, Upload
from classifier.services import uploads
from classifier.services.files import column_matching
from classifier.services.reports import addresses, counting, sentences, subjects, workbook
from classifier.services.reports.choices import Period
from classifier.services.reports.results import Report
from classifier.services.serving import file_predictions
from classifier.web.reports import standalone

_ENDINGS = (".xlsx", ".html", ".htm")


class Command(DataCommand):
    help = "Give each label's share of a model's dataset, its inbox or a file, with a margin."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("model", metavar="MODEL")
        add("--inbox", action="store_true", help="report on the model's inbox")
        add("--by", metavar="COLUMN", action="append", default=[], help="a column, or another question")
        add("--period", choices=get_args(Period), default="month", help="for a date column; default: month")
        add("--since", metavar="DATE", type=date.fromisoformat, help="the first day, as 2026-03-01")
        add("--until", metavar="DATE", type=date.fromisoformat, help="the last day")
        add("--output", metavar="FILE", type=Path, help="also write a .xlsx or .html")
        add = parser.add_argument_group("a file").add_argument
        add("--file", metavar="FILE", type=Path)
        add("--column", metavar="COLUMN=SOURCE", action="append", default=[], help="as for classify")
        reading.add_flags(add)
        super().add_arguments(parser)

    def work(self, *, model: str, inbox: bool, by: list[str], output: Path | None, **options: Any) -> None:
        classifier = self.classifier(model)
        file = options["file"]
        if file and inbox:
            raise Refusal("Give either --file or --inbox, not both.")
        if output:
            _require_writable(output, file)
        choices = {name: options[name] for name in ("period", "since", "until")}
        if file:
            choices |= {"source": "file", "source_id": self.classify(classifier, by, options).pk}
        elif inbox:
            choices |= {"source": "inbox", "source_id": classifier.pk}
        subject = subjects.find(subjects.of_model(classifier, **choices)).split_by_names(by)
        with progress_bar() as watcher:
            report = counting.count(subject, lambda share: watcher("Counting", share))
        if output and output.suffix.lower() == ".xlsx":
            with output.open("wb") as written:
                workbook.write(written, report, addresses.title(subject))
        elif output:
            output.write_text(standalone.page(report, addresses.title(subject)), encoding="utf-8")
        self.report(_in_words(report), report.as_json())

    def classify(self, classifier: Classifier, by: list[str], options: dict[str, Any]) -> Job:
        questions = classifier.dataset.shown_questions if classifier.dataset else []
        upload = self.upload(options["file"])
        try:
            return self.run_job(
                lambda: file_predictions.start(
                    classifier,
                    upload,
                    choices=reading.choices(options, unlabelled=True),
                    sources=dict(pair(each, "--column", "COLUMN=SOURCE") for each in options["column"]),
                    format="csv",
                    user=None,
                    all_questions=any(question.name in by for question in questions),
                    send=False,
                )
            )
        except column_matching.Unmatched as refusal:
            raise Refusal(f"{refusal} Say which it is with --column COLUMN=SOURCE.") from None
        finally:
            uploads.discard(Upload.objects.filter(pk=upload.pk))


def _require_writable(output: Path, file: Path | None) -> None:
    if output.suffix.lower() not in _ENDINGS:
        raise Refusal("End the name of --output with .xlsx or .html.")
    if not output.parent.is_dir():
        raise Refusal(f"There is no folder {output.parent}.")
    if file and output.exists() and output.samefile(file):
        raise Refusal("--output would overwrite the file itself. Choose another name.")


def _in_words(report: Report) -> str:
    lines = [*sentences.findings(report), sentences.basis(report), *sentences.remarks(report).values()]
    groups = [("All", report.whole)] if report.whole else []
    for breakdown in report.breakdowns:
        groups += [(f"{breakdown.split.name}: {part.heading.title}", part.group) for part in breakdown.parts]
    for title, group in groups:
        lines += ["", f"{title} ({round(group.texts):,})"]
        if group.is_too_small and group.basis != "people":
            lines.append("  Too few to tell.")
            continue
        for share in (report.share(group, label) for label in report.labels):
            lines.append(
                f"{sentences.percent(share.share):>7}  {sentences.interval(share):<15} {share.label}"
            )
    return "\n".join(lines)
