"""Renames that a release stored are known by identity after the upgrade."""

import json
from pathlib import Path

import pytest

BACKUP = Path(__file__).parents[1] / "fixtures" / "released" / "renamed-labels.zip"
# The backup was made by release 0.1.0: train on Delivery, Exchange, Other and Refund; rename Delivery to
# Shipping; train; add a new Delivery; rename Other to Misc and undo it; merge Exchange into Refund; train.
PROGRAM = """
import json
from classifier.models import Dataset, Version
from classifier.services.data import label_book, undoing

dataset = Dataset.objects.get()

def state():
    book = label_book.read(dataset)
    names = [book.names_for(version) for version in Version.objects.order_by("number")]
    return [*names, dict(dataset.labels.in_use().values_list("name", "size"))]

upgraded = state()
undoing.undo(dataset.changes.get(summary__startswith="Merged"), user=None)
print(json.dumps([upgraded, state()]))
"""


@pytest.mark.own_servers
def test_stored_versions_follow_stored_renames_and_a_stored_merge_can_be_undone(site):
    site.run("restore", BACKUP)
    (first, second, third, sizes), (first_after_undo, *_, sizes_after_undo) = json.loads(site.python(PROGRAM))
    assert first == {"Delivery": "Shipping", "Exchange": "Refund", "Other": "Other", "Refund": "Refund"}
    assert second == {"Exchange": "Refund", "Other": "Other", "Refund": "Refund", "Shipping": "Shipping"}
    assert third == {name: name for name in ("Delivery", "Other", "Refund", "Shipping")}
    assert sizes == {"Delivery": 1, "Other": 2, "Refund": 4, "Shipping": 2}
    assert first_after_undo["Exchange"] == "Exchange"
    assert sizes_after_undo == sizes | {"Exchange": 2, "Refund": 2}
