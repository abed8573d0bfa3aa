"""The log of a model's deliveries, with Retry and Cancel for those that are failing."""

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST

from classifier import access
from classifier.models import Classifier, Delivery, Lane, Role, Worker
from classifier.models.deliveries import DeliveryQuerySet
from classifier.services.delivery import deliveries, sending
from classifier.services.submissions.inbox_questions import InboxQuestions
from classifier.web.datasets.forms import Whole, valid
from classifier.web.inbox import answers
from classifier.web.pages import Request, page

PER_PAGE = 50


class Choice(forms.Form):
    """Which deliveries are meant."""

    destination = Whole(required=False)
    submission = Whole(required=False)
    delivery = Whole(required=False)
    failing = forms.BooleanField(required=False)
    before = Whole(required=False)


def listing(request: Request, pk: int) -> HttpResponse:
    model = access.classifier(request.user, pk, Role.VIEWER)
    choice = valid(Choice(request.GET))
    chosen = _chosen(model, request.GET)
    newest_first = chosen.select_related("destination").order_by("-pk")
    if choice["before"]:
        newest_first = newest_first.filter(pk__lt=choice["before"])
    found = list(newest_first[: PER_PAGE + 1])
    shown = found[:PER_PAGE]
    asked = InboxQuestions(model)
    return page(
        request,
        "connections/log.html",
        partial="log",
        model=model,
        choice=choice,
        destinations=model.destinations.all(),
        rows=[
            (each, answers.of_keys(each.label_keys, asked), deliveries.can_retry(each, asked))
            for each in shown
        ],
        older=shown[-1].pk if len(found) > PER_PAGE else None,
        failing=chosen.in_trouble().count(),
        is_busy=chosen.due().filter(destination__in=sending.with_work(model.destinations.all())).exists(),
        has_worker=Worker.objects.alive(Lane.QUICK).exists(),
        days_kept=deliveries.LOG_LIFE.days,
    )


@require_POST
def retry(request: Request, pk: int) -> HttpResponse:
    count = deliveries.retry(_acted_on(request, pk))
    messages.info(request, f"{count:,} deliver{pluralize(count, 'y is,ies are')} being tried again.")
    return _back_to_the_log(request, pk)


@require_POST
def cancel(request: Request, pk: int) -> HttpResponse:
    count = deliveries.cancel(_acted_on(request, pk))
    messages.info(
        request, f"{count:,} deliver{pluralize(count, 'y is,ies are')} cancelled. No message is deleted."
    )
    return _back_to_the_log(request, pk)


def _acted_on(request: Request, pk: int) -> QuerySet[Delivery]:
    """One delivery or, if none is named, all the failing ones that the page was showing."""
    model = access.classifier(request.user, pk, Role.EDITOR)
    if one := valid(Choice(request.POST))["delivery"]:
        return Delivery.objects.filter(destination__classifier=model, pk=one)
    return _chosen(model, request.GET).in_trouble()


def _chosen(model: Classifier, query: QueryDict) -> DeliveryQuerySet:
    choice = valid(Choice(query))
    chosen = Delivery.objects.filter(destination__classifier=model)
    for name in ("destination", "submission"):
        if choice[name]:
            chosen = chosen.filter(**{name: choice[name]})
    return chosen.in_trouble() if choice["failing"] else chosen


def _back_to_the_log(request: Request, pk: int) -> HttpResponse:
    return redirect(reverse("deliveries", args=[pk], query=request.GET))
