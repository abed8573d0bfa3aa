"""Times a Tuned model's Classify page: python page_time.py TRAINING_FILE

For each text on a line of its input, it prints the processor seconds of that page. It times the checkout
that it is run in, which may be an earlier release.
"""

import os
import sys
import tempfile
import time
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

from django.core.management import call_command


def time_pages(training_file: str) -> None:
    """Trains on the file in an empty installation, and then asks for the pages."""
    from django.test import Client

    from classifier.models import Classifier, Role, User

    with redirect_stdout(sys.stderr):
        call_command("import_dataset", training_file, "--name", "timed")
        call_command("train", "timed")
    model = Classifier.objects.get()
    user = User.objects.create_user("reader")
    model.team.memberships.create(user=user, role=Role.VIEWER)
    client = Client(SERVER_NAME="127.0.0.1")
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    for text in sys.stdin:
        start = time.process_time()
        assert client.get(model.get_absolute_url(), {"text": text.strip()}).status_code == 200
        print(time.process_time() - start, flush=True)


if __name__ == "__main__":
    sys.path[0] = str(Path.cwd())
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            CLEARBAYES_DATA_DIR=folder,
            DATABASE_URL="",
            REDIS_URL="",
            DJANGO_SETTINGS_MODULE="nbsite.settings",
        )
        import_module("nbsite.wsgi")  # which sets Django up as a web process does
        time_pages(sys.argv[1])
