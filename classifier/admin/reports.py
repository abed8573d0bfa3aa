"""The reports that are mailed."""

from django.contrib import admin
from django.db.models import Q

from classifier.admin.base import Deletable, by_team
from classifier.admin.sites import site
from classifier.models import ReportMail, Stage


@admin.register(ReportMail, site=site)
class ReportMailAdmin(Deletable):
    visible = Q(team__stage=Stage.READY)
    related = ["team", "user"]
    list_display = ["__str__", "team", "every", "due"]
    list_filter = [by_team("team")]
    search_fields = ["user__username"]
    fields = ["team", "dataset", "classifier", "user", "every", "due"]

    def remove(self, row: ReportMail) -> None:
        row.delete()
