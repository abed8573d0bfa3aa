"""Label Studio's JSON, Parquet, gzip and ARFF, and the formats that are refused by name."""

import gzip
import io
import json
import tarfile
from datetime import date

import polars as pl
import pytest

from classifier.errors import Refusal
from classifier.tabular import Limits
from tests.tabular.files import FIXTURES, json_lines, load, parquet_of
from tests.tabular.tickets import LABELS, ROWS, TEXTS, delimited, examples


def task(text, *annotations):
    def annotation(chosen, **facts):
        span = {"from_name": "entity", "value": {"start": 0, "end": 2, "labels": ["PERSON"]}}
        return {"result": [span, {"from_name": "topic", "value": {"choices": chosen}}], **facts}

    made = [annotation(chosen, **facts) for chosen, facts in annotations]
    return {"id": 1, "annotations": made, "predictions": [annotation(["guess"])], "data": {"body": text}}


@pytest.mark.parametrize("dump", [json.dumps, lambda tasks: json_lines(*tasks)])
def test_label_studios_annotations_give_the_label(dump):
    tasks = [
        task("not yet read"),
        task("most say so", (["a"], {}), (["b"], {}), (["b"], {})),
        task("the truth wins", (["a"], {"ground_truth": True}), (["b"], {})),
        task("one was skipped", (["a"], {"was_cancelled": True})),
        task("they cannot agree", (["a"], {}), (["b"], {})),
    ]
    loaded = load(dump(tasks))
    assert (loaded.layout.label, loaded.kinds) == ("topic", {"body": "text"})
    assert [row.label for row in loaded.rows] == [None, "b", "a", None]
    assert "several labels" in loaded.bad[0].reason
    assert load(dump(tasks[1:2])).table == [["most say so", "b"]]


def test_label_studios_most_answered_question_is_the_label():
    tasks = [task(text, ([label], {})) for text, label in ROWS]
    tasks[0]["annotations"][0]["result"].insert(0, {"from_name": "flag", "value": {"choices": ["urgent"]}})
    loaded = load(json.dumps(tasks))
    assert (loaded.layout.label, [row.label for row in loaded.rows]) == (
        "topic",
        [label for _, label in ROWS],
    )


def test_label_studios_short_export_keeps_its_records_out_of_the_model():
    items = [
        {"text": text, "id": n, "team": label, "annotator": n % 2, "annotation_id": n, "lead_time": n + 0.5}
        for n, (text, label) in enumerate(ROWS)
    ]
    loaded = load(json.dumps(items))
    assert examples(loaded) == ROWS
    assert [column.name for column in loaded.layout.columns if column.is_feature] == ["text"]


def test_parquet_keeps_its_types():
    frame = pl.DataFrame(
        {
            "text": TEXTS[:2],
            "share": pl.Series([0.1, float("nan")], dtype=pl.Float32),
            "sent": [date(2024, 3, 1), None],
            "user": [{"paid": True}, None],
            "label": pl.Series(LABELS[:2], dtype=pl.Categorical),
        }
    )
    loaded = load(parquet_of(frame), decimal=",")
    assert loaded.kinds == {"text": "text", "share": "number", "sent": "date", "user.paid": "category"}
    assert loaded.table == [
        [TEXTS[0], "0.1", "2024-03-01", "true", "billing"],
        [TEXTS[1], None, None, None, "bug"],
    ]


@pytest.mark.parametrize("name", ["bom.csv", "windows-1252.csv", "unicode-text.txt", "nested-choice.json"])
def test_a_file_packed_with_gzip_reads_as_the_file(name):
    content = (FIXTURES / "inputs" / name).read_bytes()
    plain, packed = load(content, name), load(gzip.compress(content), name + ".gz")
    assert (packed.table, packed.notes) == (plain.table, plain.notes)


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(b"text,label\n" + b"a b,c\n" * 400_000),
        parquet_of(pl.DataFrame({"text": ["a" * 1000] * 5000})),
    ],
    ids=["gzip", "parquet"],
)
def test_a_small_file_that_unpacks_past_the_limit_is_refused(content):
    with pytest.raises(Refusal, match="Unpacked, the file is larger than the limit of 1 MB"):
        load(content, limits=Limits(file_bytes=2**20))


def tar_of(name):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo(name))
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(delimited(ROWS).encode())[:-20], "damaged"),
        (parquet_of(pl.DataFrame({"text": TEXTS}))[:-20], "damaged"),
        (tar_of("a/1.txt"), "tar archive"),
        ("<TABLE border=1>\n<TR><TD>a, b</TD><TD>c</TD></TR>\n</TABLE>".encode("utf-16"), "HTML page"),
    ],
    ids=["gzip", "parquet", "tar", "html"],
)
def test_what_cannot_be_read_is_named(content, cause):
    with pytest.raises(Refusal, match=cause):
        load(content)


def test_examples_that_are_html_are_no_web_page():
    rows = [["<html><table><tr><td>Win</td></tr></table></html>", "junk"], *ROWS, ["win again now", "junk"]]
    assert examples(load(delimited(rows))) == rows


def test_an_arff_comment_starts_only_outside_a_value():
    head = "@relation r\n@attribute text string % said\n@attribute class {a,b}\n@data\n"
    loaded = load(head + "'50% off',a % it's fine, really\n10%,b\n{0 x,1 b}, {2}\n")
    assert loaded.table == [["50% off", "a"], ["10%", "b"], ["x", "b"]]
    assert "weight" in loaded.notes


@pytest.mark.parametrize("text", ["I don’t like it\nWe can’t sign in", "Price was €30\nAcme™ broke"])
def test_english_from_windows_keeps_its_punctuation(text):
    rows = [[line, "a"] for line in text.splitlines()]
    assert load(delimited([["text", "label"], *rows]).encode("cp1252")).table == rows


@pytest.mark.parametrize("value", ["NaN", "Infinity", "-Infinity"])
def test_a_number_that_json_lacks_is_named(value):
    with pytest.raises(Refusal, match="write null for a blank"):
        load(f'[{{"data": {{"text": "a b", "score": {value}}}, "annotations": []}}]')
