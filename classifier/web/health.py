from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from classifier.models import Job, Lane, Worker


@login_not_required
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        workers = Worker.objects.alive().count()
        quick_workers = Worker.objects.alive(Lane.QUICK).count()
        queued = Job.objects.due().count()
    except Error:
        return JsonResponse({"status": "the database is not answering", "worker_alive": False}, status=503)
    return JsonResponse(
        {
            "status": "ok",
            "worker_alive": workers > 0,
            "workers": workers,
            "quick_workers": quick_workers,
            "queued": queued,
        }
    )
