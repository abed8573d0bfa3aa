"""A small dataset, and the ways in which a file reaches it."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from classifier.models import Example, Job
from classifier.services.data.questions import answers
from tests.support import build

TICKETS = [
    ("Title", "Seats", "Queue"),
    ("where is my parcel", "1", "Delivery"),
    ("the parcel is late", "2", "Delivery"),
    ("please refund me", "8", "Billing"),
    ("refund my money", "9", "Billing"),
]


def saved(folder, rows, name="rows.csv"):
    path = folder / name
    path.write_bytes(rows if isinstance(rows, bytes) else build.as_csv(rows))
    return path


def import_in_browser(client, dataset, rows):
    """Press Import with every control as the preview shows it. Gives the preview and the finished job."""
    file = SimpleUploadedFile("rows.csv", rows if isinstance(rows, bytes) else build.as_csv(rows))
    url = client.post(reverse("upload", args=["support"], query={"dataset": dataset.pk}), {"file": file}).url
    preview = client.get(url)
    shown = preview.context
    assert shown["problem"] is None
    roles = {f"role_{index}": use.role for index, use in enumerate(shown["columns"]) if use.options}
    targets = dict.fromkeys(["target", "shown_target"], shown["target"])
    response = client.post(url, {"columns": shown["fingerprint"], **roles, **targets, "import": ""})
    assert response.status_code == 302, response.context["problem"]
    job = build.finished(Job.objects.latest("pk"))
    dataset.refresh_from_db()
    return preview, job


def last_example(dataset):
    dataset.refresh_from_db()
    example = Example.objects.live(dataset).latest("number")
    return [*example.cells, example.label]


def answers_of(dataset):
    """Each question's name, with every example's answer."""
    dataset.refresh_from_db()
    examples = Example.objects.live(dataset).order_by("number")
    return {each.name: list(map(answers.Reader(each).answer, examples)) for each in dataset.shown_questions}


def shown_kinds(dataset):
    dataset.refresh_from_db()
    return {column.name: column.kind for column in dataset.shown_columns.values()}
