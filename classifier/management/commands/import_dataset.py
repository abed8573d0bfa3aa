from argparse import ArgumentParser
from collections import defaultdict
from pathlib import Path
from typing import Any

from django.utils.text import get_text_list

from classifier import tabular
from classifier.columns import KINDS
from classifier.errors import Refusal
from classifier.management import reading
from classifier.management.base import DataCommand, pair
from classifier.models import Job, Question, Upload
from classifier.services import uploads
from classifier.services.data.revisions import counted
from classifier.services.files import imports


class Command(DataCommand):
    help = "Import a file as a dataset. Importing to an existing name appends."
    makes_installation = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", metavar="FILE", type=Path)
        add("--name", metavar="DATASET", required=True)
        asks: dict[str, Any] = {"dest": "questions", "action": "append", "metavar": "COLUMN"}
        add("--label", **asks, type=tabular.Asked, help="a question with one label (default: guessed)")
        add("--several", **asks, type=_with_several, help="a question with any number, listed in one cell")
        add(
            "--ticks",
            metavar=("QUESTION", "FIRST", "LAST"),
            nargs=3,
            action="append",
            default=[],
            help="a question with any number, which has a column for each label, from FIRST to LAST",
        )
        add(
            "--blank",
            choices=["none", "unanswered"],
            help="what a blank means where a question takes several labels (default: guessed)",
        )
        add("--unlabelled", action="store_true", help="no column is the label")
        add("--one-hot", action="store_true", help="each label has a column of 0 and 1 (default: guessed)")
        add("--yes-no", metavar="LABEL", help="where rows have several labels: ask only about this one")
        add(
            "--kind",
            metavar="COLUMN=KIND",
            action="append",
            default=[],
            help=", ".join(KINDS),
        )
        reading.add_flags(add)
        add("--skip-bad-rows", metavar="FILE", type=Path, help="import the rest, and write the bad rows here")
        super().add_arguments(parser)

    def work(self, *, file: Path, name: str, skip_bad_rows: Path | None, **options: Any) -> None:
        kinds = dict(pair(text, "--kind", "COLUMN=KIND", last=True) for text in options["kind"])
        choices = reading.choices(
            options,
            questions=_questions(options),
            blank=options["blank"],
            unlabelled=options["unlabelled"],
            kinds=kinds,
            one_hot=options["one_hot"],
            yes_no=options["yes_no"],
        )
        if skip_bad_rows:
            skip_bad_rows.touch()
            if skip_bad_rows.samefile(file):
                raise Refusal("--skip-bad-rows would overwrite the file being imported. Name another.")
        upload = self.upload(file)
        try:
            layout = imports.preview(
                upload, choices, self.team.datasets.ready().filter(name=name.strip()).first()
            )
            if not self.as_json:
                self.stdout.write(layout.describe())
            job = self.run_import(upload, name, choices, skipping=skip_bad_rows is not None)
        finally:
            uploads.discard(Upload.objects.filter(pk=upload.pk))
        if skip_bad_rows and job.output:
            self.save_output(job, skip_bad_rows)
        self.summarise(job, layout)

    def run_import(self, upload: Upload, name: str, choices: tabular.Choices, *, skipping: bool) -> Job:
        try:
            return self.run_job(
                lambda: imports.start(
                    upload, name=name, choices=choices, user=None, skip_bad_rows=skipping, send=False
                )
            )
        except Refusal as refusal:
            if upload.jobs.filter(result__has_key="bad_row").exists():
                raise Refusal(f"{refusal}\nTo import the other rows, add --skip-bad-rows FILE.") from None
            raise

    def summarise(self, job: Job, layout: tabular.Layout) -> None:
        dataset = job.dataset
        assert dataset
        questions = [_described(question) for question in dataset.shown_questions]
        groups = [group for question in questions for group in tabular.lookalikes(question["labels"])]
        alike = [tabular.lookalike_note(group) for group in groups[:5]]
        late = [note for note in [*job.result["warnings"], *alike] if note not in layout.notes]
        counts = [
            counted(len(question["labels"]), "label")
            + (f" for “{question['name']}”" if questions[1:] else "")
            for question in questions
        ]
        total = f"“{dataset}” now has {dataset.size:,}, with {get_text_list(counts, 'and')}."
        self.report(
            "\n".join([*late, f"{job.message} {total}"]),
            {
                "dataset": dataset.name,
                "imported": job.result["imported"],
                "skipped": job.result["skipped"],
                "examples": dataset.size,
                "unlabelled": dataset.unlabelled,
                "label_column": layout.label,
                "columns": dataset.shown_columns_json,
                "labels": questions[0]["labels"],
                "questions": questions,
                "notes": [*layout.notes, *late],
            },
        )


def _with_several(column: str) -> tabular.Asked:
    return tabular.Asked(column, several=True)


def _questions(options: dict[str, Any]) -> tuple[tabular.Asked, ...]:
    """The questions that the flags name. Tick columns come last, and those of one name are one question."""
    spans = defaultdict(list)
    for name, first, last in options["ticks"]:
        spans[name].append((first, last))
    ticked = [tabular.Asked(ticks=tuple(ends), several=True, name=name) for name, ends in spans.items()]
    return (*(options["questions"] or ()), *ticked)


def _described(question: Question) -> dict[str, Any]:
    return {
        "name": question.name,
        "several": question.several,
        "labels": dict(question.labels.in_use().values_list("name", "size")),
        "unanswered": question.unanswered,
    }
