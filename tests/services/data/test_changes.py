import pytest

from classifier.errors import Conflict, Refusal
from classifier.models import Example
from classifier.services.data import bulk_changes, column_kinds, examples, labels, undoing
from classifier.services.data.bulk_changes import Matching, Ticked
from classifier.services.data.searching import Search
from classifier.services.files import imports
from classifier.tabular import Choices
from tests.support import build
from tests.support.datasets import contents, example, labels_of, last_change, rows


def sizes(team, *cells):
    table = [("size", "label"), *[(cell, "ab"[index % 2]) for index, cell in enumerate(cells)]]
    return build.dataset(team, table, "sizes", kinds={"size": "ignore"})


def cells_of(dataset):
    return [row[0] for row in contents(dataset).values()]


def test_a_versions_examples_read_back_the_same_after_every_kind_of_change(movies, movie_model, team):
    version = movie_model.live
    before = rows(version.training_examples())
    examples.edit(example(movies, 1), ["changed"], "Negative", user=None)
    labels.rename(movies, ["Negative"], "Bad", user=None)
    column_kinds.change(movies, 0, "category", user=None)
    build.dataset(team)
    bulk_changes.delete(movies, Ticked([example(movies, 2).pk]), user=None)
    undoing.undo(movies.changes.get(revision=1), user=None, later_edits="overwrite", seen=99)
    assert list(contents(movies)) == [5, 6, 7, 8]
    assert rows(version.training_examples()) == before


def test_ticked_rows_are_all_left_alone_if_one_has_changed(movies, cast):
    ticked = Ticked([example(movies, number).pk for number in (1, 2)])
    examples.relabel(example(movies, 2), "Mixed", user=cast.labeller)
    with pytest.raises(Conflict, match="labeller changed example 2 first"):
        bulk_changes.delete(movies, ticked, user=cast.editor)
    assert len(contents(movies)) == 4


def test_everything_that_matches_spares_what_changed_after_it_was_counted(movies):
    chosen = Matching(Search("film"), movies.revision, 2)
    examples.relabel(example(movies, 2), "Mixed", user=None)
    examples.add(movies, [(["a new film"], None)], user=None)
    assert bulk_changes.delete(movies, chosen, user=None).summary == "Deleted 1 example"
    assert list(contents(movies)) == [1, 2, 4, 5]


def test_more_matches_than_were_counted_change_nothing(movies):
    with pytest.raises(Conflict, match="More examples match"):
        bulk_changes.delete(movies, Matching(Search("film"), movies.revision, 1), user=None)


def test_a_bulk_change_takes_no_more_queries_for_more_examples(team, django_assert_max_num_queries):
    many = build.dataset(team, [("text", "label"), *[(f"some text {n}", "a") for n in range(2000)]])
    with django_assert_max_num_queries(29):
        bulk_changes.relabel(many, Matching(Search(), many.revision, 2000), "b", user=None)
    assert set(labels_of(many)) == {"b"}


def test_a_renamed_label_keeps_its_colour(movies):
    assert labels.rename(movies, ["Negative"], "Bad", user=None).summary == "Renamed “Negative” to “Bad”"
    assert list(movies.labels.in_use().values_list("name", "colour")) == [("Positive", 0), ("Bad", 1)]


def test_undoing_a_merge_parts_the_labels_again(movies):
    before = contents(movies)
    merge = labels.rename(movies, ["Negative", "Positive"], "Positive", user=None)
    assert (merge.summary, set(labels_of(movies))) == ("Merged “Negative” into “Positive”", {"Positive"})
    undoing.undo(merge, user=None)
    assert contents(movies) == before


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Positive", "Positive"),
        (" positive ", "Positive"),
        ("POSI TIVE", "Positive"),
        (" New ", "New"),
        (" ", None),
    ],
)
def test_a_typed_label_makes_no_lookalike(movies, typed, meant):
    assert labels.resolve_typed(movies, typed) == meant


def test_an_undo_can_be_undone_but_not_repeated(movies):
    examples.delete(example(movies, 1), user=None)
    deletion = last_change(movies)
    undo = undoing.undo(deletion, user=None)
    with pytest.raises(Conflict, match="already undone"):
        undoing.undo(deletion, user=None)
    redo = undoing.undo(undo, user=None)
    assert (undo.summary, redo.summary) == ("Undid: Deleted example 1", "Redid: Deleted example 1")
    assert list(contents(movies)) == [2, 3, 4]


def test_overwriting_covers_only_the_later_edits_that_were_shown(movies):
    examples.relabel(example(movies, 1), "Mixed", user=None)
    shown = last_change(movies).revision
    examples.relabel(example(movies, 2), "Mixed", user=None)
    with pytest.raises(undoing.Collision, match="2 examples have"):
        undoing.undo(movies.changes.get(revision=1), user=None, later_edits="overwrite", seen=shown)
    assert len(contents(movies)) == 4


@pytest.mark.parametrize(
    ("decimal", "written", "read"),
    [
        (".", ["1,234.5", "7", "NA", ""], ["1234.5", "7", None, None]),
        (",", ["1.234", "0,5"], ["1234", "0.5"]),
    ],
)
def test_a_column_becomes_numbers_and_an_undo_gives_back_what_was_written(team, decimal, written, read):
    dataset = sizes(team, *written)
    change = column_kinds.change(dataset, 0, "number", decimal=decimal, user=None)
    assert (dataset.columns[0].kind, cells_of(dataset)) == ("number", read)
    undoing.undo(change, user=None)
    assert (dataset.columns[0].kind, cells_of(dataset)) == ("ignore", [cell or None for cell in written])


@pytest.mark.parametrize(("cell", "cause"), [("large", "is not a number"), ("0,5", "check the decimal mark")])
def test_a_cell_that_is_no_number_is_named_and_nothing_changes(team, cell, cause):
    dataset = sizes(team, "1,000", "2", cell)
    with pytest.raises(Refusal, match=f"in example 3, “{cell}”.*{cause}"):
        column_kinds.change(dataset, 0, "number", user=None)
    dataset.refresh_from_db()
    assert (dataset.columns[0].kind, cells_of(dataset)) == ("ignore", ["1,000", "2", cell])


def test_an_undo_never_puts_words_in_a_number_column(team):
    dataset = sizes(team, "1", "2", "large")
    examples.delete(example(dataset, 3), user=None)
    deletion = last_change(dataset)
    column_kinds.change(dataset, 0, "number", user=None)
    with pytest.raises(Refusal, match="example 3 would have “large”"):
        undoing.undo(deletion, user=None)

    to_text = column_kinds.change(dataset, 0, "text", user=None)
    examples.edit(example(dataset, 1), ["small"], "a", user=None)
    with pytest.raises(Refusal, match="example 1 would have “small”"):
        undoing.undo(to_text, user=None)


def test_a_kind_that_was_changed_again_is_not_overwritten_by_an_undo(movies):
    first = column_kinds.change(movies, 0, "category", user=None)
    column_kinds.change(movies, 0, "ignore", user=None)
    with pytest.raises(Conflict, match="has since become ignore"):
        undoing.undo(first, user=None)


def test_kinds_stay_as_they_are_during_an_import(movies, team):
    imports.start(build.upload(team), name="movies", choices=Choices(), user=None)
    with pytest.raises(Refusal, match="being imported"):
        column_kinds.change(movies, 0, "category", user=None)
    assert Example.objects.count() == 4
