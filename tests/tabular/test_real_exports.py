"""Files as other programs really write them. Each kind also comes in other formats, names and orders."""

import csv
import gzip
import io
import json
import re
import tarfile
from datetime import date
from email.message import EmailMessage

import polars as pl
import pytest

from classifier.columns import Column
from classifier.errors import Refusal
from classifier.tabular import Limits
from tests.tabular.files import FIXTURES, json_lines, load, parquet_of, workbook, zipped

TEXTS = [
    "My invoice shows the wrong total",
    "The app closes when I save a draft",
    "Please refund the second charge",
    "Search gives a blank page today",
    "Why was my card charged twice",
    "The export button does nothing",
]
LABELS = ["billing", "bug"] * 3
ROWS = [list(pair) for pair in zip(TEXTS, LABELS, strict=True)]


def delimited(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


SAVERS = {
    "csv": delimited,
    "semicolons": lambda rows: delimited(rows, ";"),
    "tsv": lambda rows: delimited(rows, "\t"),
    "xlsx": lambda rows: workbook({"Sheet": rows}),
    "reversed": lambda rows: delimited(row[::-1] for row in rows),
}


@pytest.fixture(params=SAVERS)
def saved(request):
    return SAVERS[request.param]


def examples(loaded):
    """Each row's text and label."""
    assert loaded.bad == []
    (place,) = [index for index, column in enumerate(loaded.layout.columns) if column.is_text]
    return [[row.cells[place], row.label] for row in loaded.rows]


QUESTIONS = ["What went wrong for you?", "Which team should see this?"]
SURVEYS = {
    "qualtrics": [["Q1", "Q2"], QUESTIONS, ['{"ImportId":"QID1_TEXT"}', '{"ImportId":"QID2"}']],
    "qualtrics, renamed": [["problem", "team"], QUESTIONS, ['{"ImportId":"QID1"}', '{"ImportId":"QID2"}']],
    "qualtrics, two rows": [["Q1", "Q2_1"], QUESTIONS],
    "surveymonkey": [QUESTIONS, ["Open-Ended Response", "Response"]],
}


@pytest.mark.parametrize("survey", SURVEYS)
def test_a_surveys_further_header_rows_are_no_examples(survey, saved):
    loaded = load(saved(SURVEYS[survey] + ROWS))
    assert examples(loaded) == ROWS
    assert "2 was passed over as a further row of the header" in loaded.notes


def test_a_surveys_own_columns_are_neither_label_nor_feature(saved):
    header = [
        ["StartDate", "Status", "Progress", "ResponseId", "Q1", "Q2", "UserLanguage"],
        ["Start Date", "Response Type", "Progress", "Response ID", "Tell us more", "Team", "User Language"],
    ]
    rows = [
        [f"2024-03-0{n + 1}", "IP Address", 100 - n % 2, f"R_{n}", *row, ["EN", "DE"][n % 2]]
        for n, row in enumerate(ROWS)
    ]
    loaded = load(saved(header + rows))
    assert examples(loaded) == ROWS
    assert [column.name for column in loaded.layout.columns if column.is_feature] == ["Q1"]


@pytest.mark.parametrize("above", ["sep=,\n", "Survey of May,\n\n"])
@pytest.mark.parametrize("survey", SURVEYS)
def test_a_surveys_header_is_found_below_a_title(survey, above):
    assert examples(load(above + delimited(SURVEYS[survey] + ROWS))) == ROWS


def test_a_survey_with_a_space_after_each_comma_keeps_its_labels():
    content = (FIXTURES / "inputs" / "qualtrics.csv").read_text(encoding="utf-8")
    assert examples(load(re.sub(r",(?=\w)", ", ", content))) == ROWS


def test_a_stray_cell_among_the_labels_flags_is_a_bad_row():
    flags = [[text, int(label == "billing"), int(label == "bug")] for text, label in ROWS]
    loaded = load(delimited([["text", "billing", "bug"], *flags, ["Total", 3, 3]]))
    assert loaded.table == ROWS
    assert list(map(str, loaded.bad)) == ["line 8: “3” under a label is neither 0 nor 1"]


def test_a_first_answer_that_is_a_question_is_an_example(saved):
    rows = [["Where is my parcel?", "billing"], *ROWS]
    assert examples(load(saved([["Q1", "Q2"], *rows]))) == rows


@pytest.mark.parametrize("other", ["label", "Team"])
def test_a_long_question_is_shortened_and_can_still_be_named(other, saved):
    question = "Thinking about the last time that you wrote to us, " * 5 + "what went wrong?"
    loaded = load(saved([[question, other], *ROWS]), kinds={question: "text"})
    assert examples(loaded) == ROWS
    (name,) = loaded.kinds
    assert (len(name), name[-16:]) == (200, "what went wrong?")
    assert "shortened" in loaded.notes


def test_a_first_row_that_might_be_a_header_is_never_an_example_in_silence():
    loaded = load(delimited([["Tell us what went wrong today", "Team"], *ROWS]))
    assert loaded.layout.header or "If it names the columns" in loaded.notes


@pytest.mark.parametrize("wrap", ['="{}"', '"=""{}"""'])
@pytest.mark.parametrize("separator", ",;\t")
def test_excels_wrapped_cells_are_their_text(wrap, separator):
    lines = [f"{text}{separator}{wrap.format('007')}{separator}{label}\n" for text, label in ROWS]
    loaded = load(separator.join(["text", "branch", "label\n"]) + "".join(lines))
    assert (loaded.table[0], loaded.kinds["branch"]) == ([TEXTS[0], "007", "billing"], "category")


@pytest.mark.parametrize("index", [[40, 7, 512, 0, 33, 2], [0, 1, 2, 0, 1, 2], list("uvwxyz")])
@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_a_nameless_index_is_no_feature(index, format):
    rows = [[name, *row] for name, row in zip(index, ROWS, strict=True)]
    loaded = load(SAVERS[format]([["", "said", "team"], *rows]))
    assert (loaded.kinds, examples(loaded)) == ({"column 1": "ignore", "said": "text"}, ROWS)


@pytest.mark.parametrize("format", ["csv", "semicolons", "tsv", "xlsx"])
def test_rs_row_names_have_no_cell_in_the_header(format):
    rows = [[number, *row] for number, row in enumerate(ROWS, 1)]
    assert examples(load(SAVERS[format]([["text", "label"], *rows]))) == ROWS


def test_texts_that_all_lack_their_quotes_are_not_taken_for_row_names():
    loaded = load("text,label\nHi, my bill,a\nWell, it broke,b\nSo, refund me,a\n")
    assert len(loaded.bad) == 3


def test_rs_spaces_separate_quoted_texts_and_bare_numbers():
    loaded = load(
        '"said" "seats" "team"\n"a \\"fine\\" day, really" 3 "x"\n"so it goes" NA "y"\n"no" 5 "x"\n'
    )
    assert loaded.table[:2] == [['a "fine" day, really', "3", "x"], ["so it goes", None, "y"]]


@pytest.mark.parametrize("name", ["Sensitivity", "Category"])
def test_a_column_that_never_varies_is_no_label(name, saved):
    loaded = load(saved([["Subject", "Team", name], *([*row, "Normal"] for row in ROWS)]))
    assert examples(loaded) == ROWS


def test_a_file_sorted_by_its_label_still_finds_it():
    rows = [[f"message {n} is here", ["web", "mail"][n % 2], "a" if n < 2100 else "b"] for n in range(2200)]
    assert load(delimited([["said", "channel", "team"], *rows])).layout.label == "team"


def test_a_label_that_never_varies_is_warned_of():
    assert "“label” is always “a”" in load(delimited([["text", "label"], *([t, "a"] for t in TEXTS)])).notes


def test_an_outcomes_name_beats_the_last_column_and_a_close_guess_says_so(saved):
    rows = [[n % 2, ["male", "female"][n % 3 > 0], 20.5 + n, "SCQ"[n % 3]] for n in range(12)]
    loaded = load(saved([["Survived", "Sex", "Age", "Embarked"], *rows]))
    assert loaded.layout.label == "Survived"
    assert "“Survived” is only a guess at the label. It could also be" in loaded.notes


def with_choices(cells):
    return [
        ["text", "heard", "label"],
        *([t, cell, label] for (t, label), cell in zip(ROWS, cells, strict=True)),
    ]


def test_several_choices_in_a_cell_are_no_decimals(saved):
    cells = ["1,2", "3", "2,4,5", "1", "1,3", "2"]
    loaded = load(saved(with_choices(cells)))
    assert loaded.kinds["heard"] == "text"
    assert [row.cells[list(loaded.kinds).index("heard")] for row in loaded.rows] == cells


def test_pairs_that_could_be_choices_or_decimals_are_asked_about():
    assert (
        "If it lists two choices" in load(delimited(with_choices(["1,2", "3", "2,4", "1", "1,3", "2"]))).notes
    )
    assert load(delimited(with_choices(["1,5", "3", "2,5", "1", "4,5", "2"]))).notes == ""


@pytest.mark.parametrize(("on", "off"), [(1, 0), ("1.0", "0.0"), (True, False), ("x", ""), ("1e0", "NaN")])
@pytest.mark.parametrize("start", ["", "label_"])
def test_a_column_for_each_label_gives_one_label(on, off, start, saved):
    labels = ["billing", "bug", "other"]
    rows = [*ROWS, ["Do you have any jobs open", "other"]]
    flags = [[text, *(on if each == label else off for each in labels)] for text, label in rows]
    loaded = load(saved([["text", *(start + each for each in labels)], *flags]))
    assert (examples(loaded), list(loaded.kinds)) == (rows, ["text"])


def test_flags_that_spread_out_a_feature_are_not_the_label_unless_chosen():
    rows = [[text, label, n % 3 == 0, n % 3 == 1, n % 3 == 2] for n, (text, label) in enumerate(ROWS)]
    content = delimited([["text", "team", "city_Lyon", "city_Oslo", "city_Rome"], *rows])
    assert load(content).layout.label not in (None, "label")
    assert [row.label for row in load(content, one_hot=True).rows] == ["Lyon", "Oslo", "Rome"] * 2


def test_rows_with_several_ones_lead_to_a_yes_no_model(saved):
    flags = [(1, 1, 0), (0, 0, 0), (1, 0, 1), (0, 1, 0), (0, 0, 0), (1, 0, 0)]
    content = saved(
        [["text", "rude", "urgent", "legal"], *([t, *f] for t, f in zip(TEXTS, flags, strict=True))]
    )
    assert "An example has one label, so this will train a yes/no model" in load(content).notes
    assert load(content, label="urgent").kinds == {"text": "text", "rude": "ignore", "legal": "ignore"}


@pytest.mark.parametrize("both", ["billing, bug", "bug;billing", "bug|billing", "['billing', 'bug']"])
def test_several_labels_in_a_cell_lead_to_a_yes_no_model(both, saved):
    content = saved([["text", "label"], *ROWS[:2], ["both at once", both], ["not yet read", ""]])
    assert "An example has one label. To train a yes/no model" in load(content).notes
    asked = load(content, yes_no="bug")
    assert ([row.label for row in asked.rows], asked.notes) == (["not bug", "bug", "bug", None], "")


@pytest.mark.parametrize(
    "content",
    [
        "__label__a one\n__label__a __label__b two\n",
        json_lines(*({"text": "x", "label": list(n)} for n in ["a", "ab"])),
    ],
)
def test_a_formats_own_lists_of_labels_lead_there_too(content):
    assert "To train a yes/no model" in load(content).notes
    assert [row.label for row in load(content, yes_no="b").rows] == ["not b", "b"]


def test_a_label_with_a_comma_is_one_label():
    rows = [["text", "label"], ["a b", "Food, drink"], ["c d", "Food"], ["e f", "Home, garden"]]
    assert load(delimited(rows)).notes == ""


@pytest.mark.parametrize(
    "splits", [("20news-bydate-train", "20news-bydate-test"), ("TrainingSet", "Test data")]
)
def test_a_collections_parts_are_no_labels(splits):
    files = {f"all/{splits[n % 2]}/{label}/{n}": text for n, (text, label) in enumerate(ROWS)}
    assert sorted(examples(load(zipped(files)))) == sorted(ROWS)


def test_folders_that_could_be_parts_or_labels_are_asked_about():
    loaded = load(zipped({"Training courses/2023/1": "a b", "Billing/2023/1": "c d"}))
    assert [row.label for row in loaded.rows] == ["Billing", "Training courses"]
    assert "If they should be the folders inside, such as “2023”" in loaded.notes


def mail_of(text, **headers):
    message = EmailMessage()
    for name, value in {"From": "Ann <ann@example.org>", "Date": "4 Mar 2024 10:00 +0000", **headers}.items():
        message[name.replace("_", "-")] = value
    message.set_content(text)
    return message


def mbox_of(*messages):
    return b"".join(b"From - Mon Mar  4 10:00:00 2024\n" + each.as_bytes() + b"\n" for each in messages)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: data.replace(b"\n", b"\r\n")])
def test_a_mailbox_gives_an_example_for_each_mail(pack):
    first = mail_of(
        "Déjà payé.\n\nFrom now on, no.\n>From me", Subject="Bill", X_Gmail_Labels="Inbox,billing"
    )
    first.add_attachment(b"\0" * 100, maintype="image", subtype="png", filename="a.png")
    loaded = load(pack(mbox_of(first, mail_of("It broke"))))
    assert loaded.kinds == {"text": "text", "from": "ignore", "date": "date"}
    assert examples(loaded) == [
        ["Bill\n\nDéjà payé.\n\nFrom now on, no.\nFrom me", "billing"],
        ["It broke", None],
    ]


def test_rows_that_start_like_a_mails_headers_are_rows():
    content = "Re: my bill,billing\r\n" * 100 + "it broke again,bug\r\nand again,bug\r\n"
    assert len(load(content).rows) == 102


def test_a_single_mail_is_one_example():
    assert examples(load(mail_of("one, two\nthree, four").as_bytes())) == [["one, two\nthree, four", None]]


@pytest.mark.parametrize(
    "files",
    [
        {f"{label}/{n}.EML": mail_of(text).as_bytes() for n, (text, label) in enumerate(ROWS)},
        {f"Mail/{name}.mbox": mbox_of(*map(mail_of, TEXTS[n::2])) for n, name in enumerate(LABELS[:2])},
        {f"{name}.mbox/mbox": mbox_of(*map(mail_of, TEXTS[n::2])) for n, name in enumerate(LABELS[:2])},
    ],
    ids=["eml", "mailboxes", "apple"],
)
def test_a_zip_of_mails_is_labelled_by_folder_and_fits_a_dataset(files):
    assert sorted(examples(load(zipped(files)))) == sorted(ROWS)
    fitted = load(zipped(files), expected=(Column("message", "text"),), expected_label="team").layout
    assert (fitted.columns[0].name, fitted.label) == ("message", "team")


def test_a_file_among_mails_that_is_none_is_a_bad_row():
    loaded = load(zipped({"a/1.eml": mail_of("fine").as_bytes(), "a/2.eml": "just some words"}))
    assert [row.line for row in loaded.bad if "not a mail" in row.reason] == [2]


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
