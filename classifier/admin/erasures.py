from django.contrib import admin
from django.db.models import Q

from classifier.admin.base import Listing, by_team
from classifier.admin.sites import site
from classifier.models import Erasure, Stage
from classifier.services.operations.erasure import erasing


@admin.register(Erasure, site=site)
class ErasureAdmin(Listing):
    visible = Q(team__stage=Stage.READY)
    related = ["team", "user"]
    list_display = ["__str__", "team", "user", "erased", "created", "finished"]
    list_filter = [by_team()]
    search_fields = ["team__name"]
    fields = ["team", "user", "erased", "job", "created", "finished"]

    def erased(self, erasure: Erasure) -> str:
        return erasing.describe(erasure.counts)
