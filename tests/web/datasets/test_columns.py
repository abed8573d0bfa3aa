"""Columns are renamed and removed undoably, and whatever knew them by name keeps working."""

import io

import pytest
from django.urls import reverse

from classifier.errors import Conflict, Refusal
from classifier.models import Role
from classifier.services.data import column_edits, examples, undoing
from classifier.services.data.searching import Search
from classifier.services.files import exports
from tests.support import build
from tests.support.api import caller
from tests.support.datasets import contents, example, labels_of, last_change

ORDERS = [
    ("note", "size", "label"),
    ("late again", "large", "bad"),
    ("broken and late", "large", "bad"),
    ("very good", "small", "good"),
    ("good and quick", "small", "good"),
]


@pytest.fixture
def orders(team):
    return build.dataset(team, ORDERS, "orders", kinds={"note": "text", "size": "category"})


@pytest.fixture
def call(team):
    return caller(team, Role.EDITOR)


def exported(dataset):
    file = io.BytesIO()
    exports.write(dataset, "csv", file)
    return file.getvalue().decode("utf-8-sig").splitlines()


def append(dataset, *rows, **choices):
    build.dataset(dataset.team, rows, dataset.name, **choices)
    dataset.refresh_from_db()
    return last_change(dataset)


def test_a_column_is_renamed_on_the_page_and_the_rename_is_undone(orders, signed_in):
    signed_in("editor").post(reverse("edit_column", args=[orders.pk, 0]), {"name": " message "})
    signed_in("editor").post(
        reverse("edit_question", args=[orders.pk, orders.first_question.pk]), {"name": "verdict"}
    )
    assert exported(orders)[:2] == ["message,size,verdict", "late again,large,bad"]
    undoing.undo(orders.changes.get(summary="Renamed the column “note” to “message”"), user=None)
    assert exported(orders)[0] == "note,size,verdict"


def test_programs_may_use_either_name_with_versions_from_before_and_after_a_rename(orders, call):
    def answers():
        asked = [call("POST", "/models/orders/classify", {"fields": {name: "late"}}) for name in names]
        return [each.json()["label"] for each in asked]

    names = ["note", "message"]
    build.model(orders)
    column_edits.rename(orders, 0, "message", user=None)
    assert answers() == ["bad", "bad"]
    build.model(orders)
    assert answers() == ["bad", "bad"]
    added = call("POST", "/datasets/orders/examples", {"items": [{"fields": {"note": "fine"}}]}).json()
    assert added["examples"][0]["fields"] == {"message": "fine", "size": None}
    assert call("POST", "/models/orders/classify", {"fields": dict.fromkeys(names, "x")}).status_code == 422


def test_a_file_with_the_old_name_fills_the_renamed_column(orders):
    column_edits.rename(orders, 0, "message", user=None)
    append(orders, ("Note", "size", "label"), ("so slow", "large", "bad"))
    assert exported(orders)[::5] == ["message,size,label", "so slow,large,bad"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("Message", "already a column"), ("note", "once called"), ("LABEL", "name of a question")],
)
def test_a_name_that_means_another_column_is_refused(orders, name, cause):
    column_edits.rename(orders, 0, "message", user=None)
    with pytest.raises(Refusal, match=cause):
        column_edits.rename(orders, 1, name, user=None)


def test_a_removed_column_is_shown_nowhere_and_comes_back_whole(orders, signed_in, call):
    before = exported(orders)
    editor = signed_in("editor")
    editor.post(reverse("edit_column", args=[orders.pk, 0]), {"remove": "on"})
    removal = last_change(orders)

    assert exported(orders)[:2] == ["size,label", "large,bad"]
    assert call("GET", "/datasets/orders").json()["columns"] == [{"name": "size", "kind": "category"}]
    assert call("GET", "/datasets/orders/examples/1").json()["fields"] == {"size": "large"}
    for page, *more in [("dataset",), ("examples",), ("example", 1), ("change", 1)]:
        assert "late again" not in editor.get(reverse(page, args=[orders.pk, *more])).text
    assert not Search("late").matches(orders).exists()

    edit = {"seen": example(orders, 1).pk, "cell1": "huge", "label": "bad"}
    editor.post(reverse("example", args=[orders.pk, 1]), edit)
    undoing.undo(removal, user=None)
    assert exported(orders) == [before[0], "late again,huge,bad", *before[2:]]


def test_versions_from_before_and_after_a_removal_both_answer_a_program_that_sends_the_column(orders, call):
    def answer():
        fields = {"note": "late late late", "size": "small"}
        return call("POST", "/models/orders/classify", {"fields": fields}).json()["label"]

    build.model(orders)
    column_edits.remove(orders, 0, user=None)
    assert answer() == "bad"
    build.model(orders)
    assert answer() == "good"


def test_the_last_column_stays_and_a_removed_name_can_be_used_again(orders):
    removal = column_edits.remove(orders, 0, user=None)
    with pytest.raises(Refusal, match="at least one column"):
        column_edits.remove(orders, 1, user=None)
    column_edits.rename(orders, 1, "note", user=None)
    append(orders, ("note", "label"), ("small", "good"))
    assert exported(orders)[::5] == ["note,label", "small,good"]
    assert build.model(orders).live.size == 5
    with pytest.raises(Refusal, match="already a column “note”"):
        undoing.undo(removal, user=None)


def test_renames_of_a_column_are_undone_latest_first(orders):
    first = column_edits.rename(orders, 0, "message", user=None)
    column_edits.rename(orders, 0, "body", user=None)
    with pytest.raises(Conflict, match="changed again"):
        undoing.undo(first, user=None)


def test_undoing_an_import_takes_its_columns_and_redoing_brings_them_back(orders):
    before = exported(orders)
    wrong = append(orders, ("note", "price", "city"), ("hello", "3", "Bath"))
    with_it = exported(orders)
    undone = undoing.undo(wrong, user=None)
    assert exported(orders) == before
    undoing.undo(undone, user=None)
    assert exported(orders) == with_it


def test_the_columns_of_an_import_by_the_first_release_are_removed_by_hand(orders, signed_in):
    before = exported(orders)
    wrong = append(orders, ("note", "price", "city"), ("hello", "3", "Bath"))
    wrong.details = {}  # that release did not record which columns an import brought
    wrong.save()
    undoing.undo(wrong, user=None)
    assert exported(orders)[0] == "note,size,price,city,label"
    for place in (2, 3):
        signed_in("editor").post(reverse("edit_column", args=[orders.pk, place]), {"remove": "on"})
    assert exported(orders) == before


def test_a_column_that_later_examples_use_outlasts_the_import_that_brought_it(orders):
    first = append(orders, ("note", "price", "city"), ("hello", "3", "Bath"))
    append(orders, ("note", "city"), ("goodbye", "York"))
    undoing.undo(first, user=None)
    assert exported(orders)[::5] == ["note,size,city,label", "goodbye,,York,"]


def test_the_preview_says_that_a_file_has_none_of_the_columns(orders, team, signed_in):
    upload = build.upload(team, [("price", "city"), ("3", "Bath"), ("4", "York")])
    preview = signed_in("editor").get(reverse("preview", args=[upload.pk], query={"dataset": orders.pk}))
    assert "shares no column" in preview.text


def test_a_label_column_that_was_ignored_once_does_not_cost_later_files_their_labels(movies):
    append(movies, ("text", "label"), ("so so", "Mixed"), unlabelled=True)
    append(movies, ("text", "label"), ("dreadful", "Negative"))
    lines = exported(movies)
    assert [lines[0], *lines[5:]] == ["text,label (in the file),label", "so so,Mixed,", "dreadful,,Negative"]


def test_a_dataset_that_has_a_stray_label_column_takes_labels_again_and_is_mended(movies, signed_in):
    movies.columns_json.append({"name": "label", "kind": "ignore"})
    movies.save()
    examples.add(movies, [(["fine", "positive "], None), (["meh", "Mixed"], None)], user=None)
    append(movies, ("text", "label"), ("dreadful", "Negative"))
    assert labels_of(movies)[4:] == [None, None, "Negative"]

    editor = signed_in("editor")
    before = contents(movies)
    assert "Label the unlabelled from it" in editor.get(movies.get_absolute_url()).text
    editor.post(reverse("edit_column", args=[movies.pk, 1]), {"take_labels": "on"})
    lines = exported(movies)
    assert [lines[0], *lines[5:]] == ["text,label", "fine,Positive", "meh,Mixed", "dreadful,Negative"]
    assert "Label the unlabelled from it" not in editor.get(movies.get_absolute_url()).text
    undoing.undo(last_change(movies), user=None)
    assert contents(movies) == before


def test_labels_sent_by_a_program_make_no_lookalikes(movies, call):
    items = [{"text": "x", "label": label} for label in ("negative ", "So so", "SoSo")]
    call("POST", "/datasets/movies/examples", {"items": items})
    call("PATCH", "/datasets/movies/examples/1", {"label": "NEGATIVE", "revision": 1})
    assert call("GET", "/datasets/movies").json()["labels"] == {"Positive": 1, "Negative": 4, "So so": 2}


def test_a_label_is_named_before_it_has_examples_and_withdrawn(movies, signed_in):
    editor = signed_in("editor")
    editor.post(reverse("offer_label", args=[movies.pk]), {"new": "Mixed"})
    assert '<option value="Mixed">' in editor.get(reverse("add_example", args=[movies.pk])).text
    editor.post(reverse("offer_label", args=[movies.pk]), {"withdraw": movies.labels.get(name="Mixed").pk})
    assert '<option value="Mixed">' not in editor.get(reverse("add_example", args=[movies.pk])).text


@pytest.mark.parametrize("gap", ["\n", "\r\n", "  ", "\t", "\u00a0"])
def test_a_phrase_is_found_as_the_table_shows_it(movies, gap):
    examples.add(movies, [([f"Où est{gap}ma commande?"], None), (["est-ma"], None)], user=None)
    for phrase in ("est ma", "OÙ EST MA commande?"):
        assert [each.number for each in Search(phrase).matches(movies)] == [5]
