"""Prints the processor milliseconds of a Tuned model's Classify page: python page_time.py FOLDER

FOLDER has train.csv and test.csv. It times the checkout that it is run in, which may be an earlier release.
"""

import csv
import os
import statistics
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import django
from django.core.management import call_command

WARM_UP = 120
TIMED = 60


def milliseconds(data: Path) -> float:
    """Trains on the folder's examples in an empty installation, and asks its test messages."""
    from django.test import Client

    from classifier.models import Classifier, Role, User

    with redirect_stdout(sys.stderr):
        call_command("import_dataset", str(data / "train.csv"), "--name", "timed")
        call_command("train", "timed")
    model = Classifier.objects.get()
    user = User.objects.create_user("reader")
    model.team.memberships.create(user=user, role=Role.VIEWER)
    client = Client(SERVER_NAME="127.0.0.1")
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    with (data / "test.csv").open(encoding="utf-8", newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file)]

    times = []
    for text in texts[:: len(texts) // (WARM_UP + TIMED)]:
        start = time.process_time()
        assert client.get(model.get_absolute_url(), {"text": text}).status_code == 200
        times.append(time.process_time() - start)
    return 1000 * statistics.median(times[WARM_UP:])


if __name__ == "__main__":
    sys.path[0] = str(Path.cwd())
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            CLEARBAYES_DATA_DIR=folder,
            DATABASE_URL="",
            REDIS_URL="",
            DJANGO_SETTINGS_MODULE="nbsite.settings",
        )
        django.setup()
        print(milliseconds(Path(sys.argv[1])))
