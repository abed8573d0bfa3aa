"""Storing a job's answered rows as its output, and finishing it."""

import tempfile
from collections.abc import Iterable

from classifier import tabular
from classifier.columns import Cells, Column
from classifier.models import Upload
from classifier.services import cleaning, uploads
from classifier.services.background.attempts import Attempt
from classifier.services.serving.whole_file import every_question, reading, totals
from classifier.services.serving.whole_file.params import Params, params_of, version_of
from classifier.services.serving.whole_file.plans import Plan
from classifier.services.serving.whole_file.totals import Totals
from classifier.tabular import workbook_copy
from classifier.tabular.guess import predictions


def write(attempt: Attempt, plan: Plan, rows: Iterable[Cells], counted: Totals) -> None:
    """Attaches the output to the job: the uploaded workbook with more columns, or else a new file.

    Then it records what was answered, which `counted` holds once the rows are read, and discards the upload.
    """
    job = attempt.job
    params = params_of(job)
    added = _added_columns(plan, params)
    rows = every_question.with_ticks(plan.parts, rows)
    warnings = [*params.warnings, *plan.warnings]
    with tempfile.TemporaryFile() as file:
        if params.in_place:
            upload = uploads.upload_for(job)
            layout = reading.layout_of(upload, params, version_of(job))
            answers = (row[len(plan.originals) :] for row in rows)
            with uploads.local_path(upload) as path:
                workbook_copy.write(file, path, layout, added, answers, cleaning.for_files())
            if not layout.header:
                warnings.append(_no_header_warning(added))
        else:
            whole = [*plan.originals, *added]
            tabular.write(
                file, params.format, whole, rows, separator=params.separator, decimal=params.decimal
            )
        attempt.attach(file, f"{plan.stem}-predictions.{params.format}")
    message, result = totals.outcome(counted, plan.parts, params)
    with attempt.fenced():
        attempt.finish(message, **result, warnings=list(dict.fromkeys(warnings)))
        uploads.discard(Upload.objects.filter(pk=job.upload_id or 0))


def _no_header_warning(added: Iterable[Column]) -> str:
    """Names the added columns, for a sheet that has no row to name them in."""
    names = ", ".join(column.name for column in added)
    return f"The sheet has no header, so the added columns have none. They are {names}."


def _added_columns(plan: Plan, params: Params) -> list[Column]:
    taken = [column.name for column in plan.originals]
    if not plan.parts:
        return predictions.for_one_label(taken)
    questions = [predictions.Answered(part.name, part.several, part.ticked) for part in plan.parts]
    return predictions.for_questions(questions, taken, filled_in=params.sources is None)
