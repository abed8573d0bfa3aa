import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from classifier.models import Dataset, Example, Job
from tests.support import build


@pytest.fixture
def editor(signed_in):
    return signed_in("editor")


def preview_of(client, content, query=""):
    sent = (
        {"file": SimpleUploadedFile("rows.csv", content)} if isinstance(content, bytes) else {"rows": content}
    )
    return client.post(reverse("upload", args=["support"]) + query, sent).url


def test_the_user_can_correct_the_label_and_the_kinds(editor):
    url = preview_of(editor, b"mood,text,code,label\nglad,so very good,1,x\nsad,so very bad,2,y\n")
    shown = editor.get(url).context
    assert shown["layout"].label == "label"
    corrected = {"columns": shown["fingerprint"], "label": "label", "role_0": "label", "role_2": "category"}
    editor.post(url, {**corrected, "role_3": "ignore", "name": "moods", "import": ""})
    build.run_jobs()
    dataset = Dataset.objects.ready().get(name="moods")
    assert dataset.label_column == "mood"
    assert [column.kind for column in dataset.columns] == ["text", "category", "ignore"]


def test_pasted_rows_are_appended_whatever_their_column_order(editor, movies):
    url = preview_of(editor, "label\ttext\r\nPositive\tdéjà vu\r\n", f"?dataset={movies.pk}")
    editor.post(url, {"columns": editor.get(url).context["fingerprint"], "import": ""})
    build.run_jobs()
    added = Example.objects.live(movies).get(number=5)
    assert (added.cells, added.label) == (["déjà vu"], "Positive")


def test_a_name_in_use_is_not_appended_to_by_accident(editor, movies):
    response = editor.post(preview_of(editor, build.as_csv(build.MOVIES)), {"name": "movies", "import": ""})
    assert "already a dataset" in response.text
    assert not Job.objects.active().exists()


def test_an_empty_file_is_explained(editor):
    assert editor.get(preview_of(editor, b"")).context["problem"]
    assert not Dataset.objects.exists()


def test_bad_rows_stop_an_import_until_the_user_skips_them(editor):
    url = preview_of(editor, b"text,label\ngood film,a\nbad film,b\nso,many,cells,here\ndull film,b\n")
    job_url = editor.post(url, {"name": "rows", "import": ""}).url
    build.run_jobs()
    assert "line 4" in editor.get(job_url).text
    assert not Example.objects.exists()
    editor.post(job_url + "skip-bad-rows/")
    build.run_jobs()
    assert Dataset.objects.get().size == 3
    assert b"so,many,cells,here" in editor.get(job_url + "download/").getvalue()


def test_the_finished_job_repeats_what_was_passed_over(editor):
    url = preview_of(editor, b"Survey of 2024\n\ntext,label\ngood film,a\nbad film,b\n")
    job_url = editor.post(url, {"name": "rows", "import": ""}).url
    build.run_jobs()
    assert "Line 1 was passed over as a title" in editor.get(job_url).text
