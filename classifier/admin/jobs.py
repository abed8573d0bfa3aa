from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from classifier.admin.base import Listing, by_team
from classifier.admin.sites import queue, site
from classifier.errors import Refusal
from classifier.models import Job, ScheduleEntry, Stage, Worker
from classifier.services.background import jobs


@admin.register(Job, site=site)
class JobAdmin(Listing):
    visible = Q(team__stage=Stage.READY)
    related = ["team", "created_by"]
    heavy = ["params", "result"]
    list_display = ["title", "team", "kind", "state", "how_far", "created_by", "created"]
    list_filter = ["state", "kind", by_team(), "created"]
    search_fields = ["title", "team__name"]
    fields = [
        "title",
        "team",
        "kind",
        "state",
        "how_far",
        "created_by",
        "created",
        "message",
        "parent",
        "attempt",
        "losses",
        "not_before",
        "sent",
        "heartbeat",
        "finished",
    ]
    actions = ["retry", "cancel"]

    def get_view_on_site_url(self, obj: Any = None) -> str | None:
        return super().get_view_on_site_url(obj and (obj.parent or obj))

    @admin.display(description="progress")
    def how_far(self, job: Job) -> str | None:
        return f"{job.step}: {job.progress:.0%}" if job.is_active and job.step else None

    @admin.action(description="Retry the selected jobs")
    def retry(self, request: HttpRequest, queryset: QuerySet[Job]) -> None:
        self.change(request, queryset, lambda job: jobs.retry(whole(job)), "Retried")

    @admin.action(description="Cancel the selected jobs")
    def cancel(self, request: HttpRequest, queryset: QuerySet[Job]) -> None:
        self.change(request, queryset, lambda job: jobs.cancel(whole(job)), "Cancelled")


def whole(job: Job) -> Job:
    if job.parent_id:
        raise Refusal("This is one shard. Select the job that it is part of.")
    return job


@admin.register(Worker, site=site)
class WorkerAdmin(Listing):
    list_display = ["name", "lane", "alive", "started", "seen"]
    search_fields = ["name"]
    ordering = ["-seen"]
    change_list_template = "admin/worker_list.html"

    @admin.display(boolean=True)
    def alive(self, worker: Worker) -> bool:
        return timezone.now() - worker.seen <= Worker.SILENCE

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"queue": queue()})


@admin.register(ScheduleEntry, site=site)
class ScheduleEntryAdmin(Listing):
    list_display = ["name", "last_turn"]
    search_fields = ["name"]
    ordering = ["name"]
