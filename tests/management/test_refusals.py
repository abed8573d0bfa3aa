import pytest

from classifier.errors import Refusal
from classifier.models import Classifier, Dataset, Example, Upload, Version
from tests.support import build
from tests.support.commands import command, command_json


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (b"", [], "empty|no examples"),
        (b"text,label\ngood,yes\n", ["--label", "mood"], "no column “mood”"),
        (b"text,label\ngood,yes\n", ["--kind", "text=prose"], "no kind “prose”"),
        (b"text,label\ngood,yes\n", ["--kind", "text"], "COLUMN=KIND"),
        (b"size,label\n1,a\n2,b\nlarge,b\n", ["--kind", "size=number"], "(?s)line 4.*--skip-bad-rows"),
    ],
)
def test_a_refused_import_names_the_cause_and_leaves_nothing(db, tmp_path, content, flags, cause):
    (tmp_path / "rows.csv").write_bytes(content)
    with pytest.raises(Refusal, match=cause):
        command("import_dataset", tmp_path / "rows.csv", "--name", "rows", *flags)
    assert [each.objects.count() for each in (Dataset, Example, Upload)] == [0, 0, 0]


@pytest.mark.parametrize("separator", ",;")
def test_skipped_rows_are_written_out_with_their_lines(db, tmp_path, separator):
    (tmp_path / "rows.csv").write_text("size,label\n1,a\n2,b\nlarge,b\n".replace(",", separator))
    flags = ["--name", "rows", "--kind", "size=number", "--skip-bad-rows", tmp_path / "bad.csv"]
    result = command_json("import_dataset", tmp_path / "rows.csv", *flags)
    assert (result["imported"], result["skipped"]) == (2, 1)
    line = (tmp_path / "bad.csv").read_text(encoding="utf-8").splitlines()[1]
    assert line.startswith(f"4{separator}")
    assert line.endswith(f"{separator}large{separator}b")


@pytest.mark.parametrize("alpha", ["-1", "nan", "inf", "lots"])
def test_a_bad_alpha_is_refused(movies, alpha):
    with pytest.raises(Refusal, match="α"):
        command("train", "movies", f"--alpha={alpha}")
    assert not Classifier.objects.exists()


def test_a_single_label_is_refused(team):
    build.dataset(team, build.MOVIES[:3], label="label")
    with pytest.raises(Refusal, match="only one label, “Positive”"):
        command("train", "movies")
    assert not Classifier.objects.exists()
    assert not Version.objects.exists()


def test_a_text_with_no_known_word_gets_no_verdict(movie_model):
    assert command("classify", "movies", "zebra").startswith("No verdict")


def test_an_unknown_model_or_column_is_answered_with_the_known_ones(movie_model):
    with pytest.raises(Refusal, match="The models are: movies"):
        command("classify", "films", "good")
    with pytest.raises(Refusal, match="The columns are: text"):
        command("classify", "movies", "--field", "body=good")


def test_with_several_teams_one_must_be_chosen(cast, movie_model):
    with pytest.raises(Refusal, match="--team: sales, support"):
        command("classify", "movies", "good")
    assert command_json("classify", "movies", "good", "--team", "support")["label"] == "Positive"


@pytest.mark.slow
def test_a_refusal_is_one_plain_line_and_a_failing_exit(site):
    done = site.run("import_dataset", "nowhere.csv", "--name", "rows", check=False)
    assert (done.returncode, done.stdout, done.stderr) == (1, "", "nowhere.csv: No such file or directory.\n")
