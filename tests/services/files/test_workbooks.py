"""Finding the right sheet of a workbook, and exporting numbers to one as they were written."""

import io

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from classifier.models import Job
from classifier.services.files import exports
from tests.services.files.tickets import TICKETS, last_example, saved
from tests.support import build
from tests.support.commands import command_json
from tests.tabular.files import workbook

CUSTOMERS = [("Name", "Address"), *((f"Ann{n}", f"{n} Long Lane, Upper Town") for n in range(60))]
QUEUES = [("Queue", "Owner"), *((f"Queue {n}", "Ann") for n in range(60))]


@pytest.mark.parametrize("order", [1, -1])
def test_the_sheet_with_the_models_columns_is_read_though_another_is_longer(tickets, tmp_path, order):
    build.model(tickets)
    sheets = [("Tickets", [["Tickets of May"], [], *TICKETS]), ("Customers", CUSTOMERS), ("Queues", QUEUES)]
    path = saved(tmp_path, workbook(dict(sheets[::order])), "book.xlsx")
    classified = command_json("classify", "tickets", "--file", path, "--output", tmp_path / "out.xlsx")
    assert (classified["rows"], classified["columns"]) == (4, {"Title": "Title", "Seats": "Seats"})
    assert command_json("evaluate", "tickets", "--file", path)["examples"] == 4
    assert command_json("import_dataset", path, "--name", "tickets")["imported"] == 4
    assert last_example(tickets) == list(TICKETS[-1])


def test_a_test_files_sheet_can_be_chosen(tickets, tmp_path, signed_in):
    model = build.model(tickets)
    content = workbook({"April": TICKETS, "May": TICKETS[:4]})
    assert (
        command_json(
            "evaluate", "tickets", "--file", saved(tmp_path, content), "--sheet", "May", "--team", "support"
        )["examples"]
        == 3
    )
    sent = {"file": SimpleUploadedFile("book.xlsx", content), "sheet": "may"}
    signed_in("editor").post(reverse("evaluate_file", args=[model.pk]), sent)
    build.finished(Job.objects.latest("pk"))
    assert model.live.evaluations.get(file_name="book.xlsx").report["examples"] == 3


@pytest.mark.parametrize(
    ("written", "cell", "plain"),
    [
        ("12.50", (12.5, "0.00"), 12.5),
        ("0.00001", (0.00001, "0.00000"), 0.00001),
        ("1e3", ("1e3", "General"), 1000),
        ("1e-10", (1e-10, "General"), 1e-10),
        ("1.2500000000000000", ("1.2500000000000000", "General"), 1.25),
    ],
)
def test_a_sheet_shows_a_number_as_it_was_written(team, written, cell, plain):
    dataset = build.dataset(team, [("price", "label"), (written, "a")], kinds={"price": "number"})

    def exported(**options):
        file = io.BytesIO()
        exports.write(dataset, "xlsx", file, **options)
        return openpyxl.load_workbook(file).active["A2"]

    assert (exported().value, exported().number_format) == cell
    assert exported(plain_numbers=True).value == plain
