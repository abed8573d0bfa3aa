import shutil
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from classifier.columns import Cells
from classifier.errors import Refusal
from classifier.management import reading
from classifier.management.base import DataCommand, format_named, pair
from classifier.models import Classifier, Job, Upload
from classifier.services import cells, uploads
from classifier.services.data import column_edits
from classifier.services.files import column_matching
from classifier.services.serving import classifying, file_predictions
from classifier.services.serving.live_models import Live
from classifier.services.serving.whole_file.params import params_of

VERDICTS = {
    "ok": "{label}",
    "unsure": "Unsure, leaning to {label}",
    "tie": "A tie: no label is ahead.",
    "no_evidence": "No verdict: nothing in the input occurs in the training data.",
    "ruled_out": "No verdict: with α = 0, every label is ruled out.",
}
VERDICTS_OF_SEVERAL = {
    "tie": "A tie for at least one label. Otherwise: {label}",
    "ruled_out": "With α = 0, at least one label has no verdict. Otherwise: {label}",
}
SHOWN = 10
_OUTPUT_FORMATS = ("csv", "tsv", "xlsx", "jsonl")


class Command(DataCommand):
    help = "Classify a text, a value for each column, or every row of a file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("model", metavar="MODEL")
        parser.add_argument("text", metavar="TEXT", nargs="?")
        parser.add_argument("--field", metavar="COLUMN=VALUE", action="append", default=[])
        parser.add_argument(
            "--all-questions",
            action="store_true",
            help="also answer the other questions of the model's project, each with its main model",
        )
        add = parser.add_argument_group("a whole file").add_argument
        add("--file", metavar="FILE", type=Path)
        add(
            "--output",
            metavar="FILE",
            type=Path,
            help="a .csv, .tsv, .xlsx or .jsonl (default: standard output)",
        )
        add(
            "--column",
            metavar="COLUMN=SOURCE",
            action="append",
            default=[],
            help="the file's column for one of the model's; with no SOURCE, it is left blank",
        )
        reading.add_flags(add)
        super().add_arguments(parser)

    def work(self, *, model: str, text: str | None, field: list[str], **options: Any) -> None:
        classifier = self.classifier(model)
        if options["file"] and (text is not None or field):
            raise Refusal("Give either --file, or a TEXT or --field, not both.")
        if options["file"]:
            self.classify_file(classifier, **options)
        elif options["output"] or options["column"]:
            raise Refusal("--output and --column go with --file.")
        else:
            self.classify_one(classifier, text, field, all_questions=options["all_questions"])

    def classify_one(
        self, classifier: Classifier, text: str | None, field: list[str], *, all_questions: bool
    ) -> None:
        panel = file_predictions.panel(classifier, all_questions=all_questions)
        columns = panel.inputs.columns
        aliases = column_edits.aliases(classifier.dataset, columns)
        given = (pair(each, "--field", "COLUMN=VALUE") for each in field)
        fields = {aliases.get(name, name): value for name, value in given}
        if text is not None:
            fields[cells.text_column(columns).name] = text
        if not fields:
            raise Refusal("Give a TEXT to classify, --field COLUMN=VALUE, or --file FILE.")
        typed = cells.from_fields(columns, fields)
        if all_questions:
            self.answer_each_question(panel, typed)
        else:
            answer = classifying.answer(classifier, typed, explain=self.as_json)
            self.report(describe(answer), answer)

    def answer_each_question(self, panel: file_predictions.Panel, typed: Cells) -> None:
        answers = {}
        for model in panel.models:
            found = classifying.ask_any(model, cells_for(model, typed))
            answers[file_predictions.question_name(model)] = model.signed(found.to_json(self.as_json))
        untrained = [question.name for question in panel.untrained]
        paragraphs = [f"{name}: {describe(answer)}" for name, answer in answers.items()]
        paragraphs += [f"{name}: it has no trained model." for name in untrained]
        self.report("\n\n".join(paragraphs), {"answers": answers, "untrained": untrained})

    def classify_file(
        self, classifier: Classifier, *, file: Path, output: Path | None, column: list[str], **options: Any
    ) -> None:
        format = output_format(file, output) if output else "jsonl" if self.as_json else "csv"
        choices = reading.choices(options, unlabelled=True)
        sources = dict(pair(each, "--column", "COLUMN=SOURCE") for each in column)
        upload = self.upload(file)
        try:
            job = self.run_job(
                lambda: file_predictions.start(
                    classifier,
                    upload,
                    choices=choices,
                    sources=sources,
                    format=format,
                    user=None,
                    all_questions=options["all_questions"],
                    send=False,
                )
            )
        except column_matching.Unmatched as refusal:
            raise Refusal(f"{refusal} Say which it is with --column COLUMN=SOURCE.") from None
        finally:
            uploads.discard(Upload.objects.filter(pk=upload.pk))
        self.deliver(job, output)

    def deliver(self, job: Job, output: Path | None) -> None:
        sources = params_of(job).sources or {}
        taken = [
            f"Read “{name}” from “{source}”."
            for name, source in sources.items()
            if source not in (name, None)
        ]
        summary = "\n".join([*taken, *job.result["warnings"], job.message])
        if output:
            self.save_output(job, output)
            self.report(summary, {**job.result, "columns": sources, "output": str(output)})
            return
        with job.output.open() as stored:
            shutil.copyfileobj(stored, sys.stdout.buffer)
        print(summary, file=sys.stderr)


def output_format(file: Path, output: Path) -> str:
    if output.exists() and output.samefile(file):
        raise Refusal("--output would overwrite the file itself. Choose another name.")
    if not output.parent.is_dir():
        raise Refusal(f"There is no folder {output.parent}.")
    return format_named(output, formats=_OUTPUT_FORMATS)


def cells_for(model: Live, given: Cells) -> Cells:
    """The cells of the columns that this model reads, out of those that its project's models read."""
    return [cell if column.is_feature else None for column, cell in zip(model.columns, given, strict=False)]


def verdict(answer: dict[str, Any]) -> str:
    if "labels" not in answer:
        return VERDICTS[answer["status"]].format(label=answer["label"])
    labels = "; ".join(answer["labels"]) or "(no label applies)"
    return (VERDICTS | VERDICTS_OF_SEVERAL)[answer["status"]].format(label=labels)


def describe(answer: dict[str, Any]) -> str:
    ranked = sorted(answer["probabilities"].items(), key=lambda item: -(item[1] or 0))
    warnings = []
    if answer["familiar"] is False:
        warnings.append("This text is unlike the training examples, so it may belong to none of the labels.")
    return "\n".join(
        [
            verdict(answer),
            *warnings,
            *(f"{probability or 0:8.2%}  {label}" for label, probability in ranked[:SHOWN]),
            *([f"and {len(ranked) - SHOWN} more labels"] if len(ranked) > SHOWN else []),
            *(f"Ignored {each['feature'] or each['column']}: {each['reason']}" for each in answer["ignored"]),
        ]
    )
