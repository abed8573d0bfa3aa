"""A refusal is marked on the input that caused it."""

import re

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from tests.support import build


def marked(page):
    """The names of the inputs that are marked, each of which must point to its message."""
    inputs = re.findall(r'<(?:input|textarea|select)[^>]*aria-invalid="true"[^>]*>', page.text)
    for each in inputs:
        for message in re.search('aria-describedby="(.*?)"', each)[1].split():
            assert f'id="{message}"' in page.text
    return [re.search(' name="(.*?)"', each)[1] for each in inputs]


def test_a_name_that_is_taken_or_unusable_is_marked(team, movies, movie_model, signed_in):
    other = build.model(build.dataset(team, name="other"))
    forms = [
        ("dataset_settings", other.dataset.pk, {}),
        ("rename_model", other.pk, {}),
        ("train", other.dataset.pk, {}),
        ("preview", build.upload(team).pk, {"import": ""}),
    ]
    for route, key, data in forms:
        for name in ("movies", "a/b"):
            page = signed_in("editor").post(reverse(route, args=[key]), {"name": name, **data})
            assert marked(page) == ["name"], (route, name)


def test_a_missing_or_oversized_file_is_marked(team, signed_in, settings):
    settings.MAX_FILE_BYTES = settings.MAX_MODEL_BYTES = 3
    for route in ("upload", "model_upload"):
        for data in ({}, {"file": SimpleUploadedFile("rows.csv", b"a,b,c")}):
            assert marked(signed_in("editor").post(reverse(route, args=[team.slug]), data)) == ["file"], route
