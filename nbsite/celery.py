import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "nbsite.settings")
# Celery would put these before its settings, though they were meant for some other program.
for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND", "LOADER"):
    os.environ.pop(f"CELERY_{name}", None)

app = Celery("clearbayes", include=["classifier.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
