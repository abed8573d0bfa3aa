"""The ways in from outside: API tokens, public forms and what visitors sent."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast, Left
from django.http import HttpRequest
from django.utils.text import Truncator

from classifier.admin.base import Deletable, Listing, by_team, list_link
from classifier.admin.datasets import EXCERPT
from classifier.admin.sites import site
from classifier.models import PublicForm, Stage, Submission, Token
from classifier.services.intake import inbox, public_forms
from classifier.services.people import tokens


@admin.register(Token, site=site)
class TokenAdmin(Deletable):
    visible = Q(team__stage=Stage.READY)
    related = ["team", "user"]
    list_display = ["name", "team", "user", "role", "created"]
    list_filter = ["role", by_team()]
    search_fields = ["name", "team__name", "user__username"]
    fields = ["name", "team", "user", "role", "created"]

    def remove(self, row: Token) -> None:
        tokens.revoke(row)


@admin.register(PublicForm, site=site)
class PublicFormAdmin(Listing):
    visible = Q(classifier__stage=Stage.READY)
    related = ["classifier"]
    heavy = ["introduction", "options", "extra_fields", "classifier__settings"]
    list_display = ["title", "classifier", "is_open", "created", "see"]
    list_filter = ["is_open", by_team("classifier__team")]
    search_fields = ["title", "classifier__name"]
    fields = ["title", "classifier", "introduction", "redirect_url", "shows_verdict", "is_open", "see"]
    actions = ["close", "reopen"]

    def see(self, form: PublicForm) -> str:
        return list_link(Submission, "Submissions", form=form.pk)

    @admin.action(description="Close the selected forms")
    def close(self, request: HttpRequest, queryset: QuerySet[PublicForm]) -> None:
        self.change(request, queryset, lambda form: public_forms.set_open(form, False), "Closed")

    @admin.action(description="Open the selected forms")
    def reopen(self, request: HttpRequest, queryset: QuerySet[PublicForm]) -> None:
        self.change(request, queryset, lambda form: public_forms.set_open(form, True), "Opened")


@admin.register(Submission, site=site)
class SubmissionAdmin(Deletable):
    visible = Q(form__classifier__stage=Stage.READY)
    related = ["form"]
    heavy = ["fields", "extras", "form__introduction", "form__options", "form__extra_fields"]
    list_display = ["__str__", "form", "excerpt", "status", "predicted", "label", "created"]
    list_filter = [by_team("form__classifier__team"), "created"]
    search_fields = ["fields", "extras"]
    fields = ["form", "fields", "extras", "status", "predicted", "probability", "label", "reviewed_by"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        beginning = Left(Cast("fields", TextField()), EXCERPT + 1)
        return super().get_queryset(request).annotate(beginning=beginning)

    def excerpt(self, submission: Any) -> str:
        return Truncator(submission.beginning).chars(EXCERPT)

    def remove(self, row: Submission) -> None:
        inbox.delete(Submission.objects.filter(pk=row.pk))
