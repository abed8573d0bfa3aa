from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from classifier.models import Job, Lane, Worker
from classifier.services import failures


@login_not_required
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    """Tell a monitor whether the site can take work, and how many workers it has."""
    if failures.find_full_folder():
        return _unwell("the disk is full")
    try:
        workers = Worker.objects.alive().count()
        quick_workers = Worker.objects.alive(Lane.QUICK).count()
        queued = Job.objects.due().count()
    except Error:
        return _unwell("the database is not answering")
    return JsonResponse(
        {
            "status": "ok",
            "worker_alive": workers > 0,
            "workers": workers,
            "quick_workers": quick_workers,
            "queued": queued,
        }
    )


def _unwell(reason: str) -> JsonResponse:
    return JsonResponse({"status": reason, "worker_alive": False}, status=503)
