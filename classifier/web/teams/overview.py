from http import HTTPStatus

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db.models import Count, OuterRef, Q, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect

from classifier import access
from classifier.models import Destination, Evaluation, Mailbox, Role
from classifier.services.delivery import deliveries
from classifier.services.inbox import set_aside
from classifier.services.mailboxes import accounts
from classifier.web.pages import Request, page
from classifier.web.teams import last_team
from classifier.web.teams.forms import NameForm


@login_not_required
def home(request: Request) -> HttpResponse:
    if not request.user.is_authenticated:
        return redirect("playground" if settings.PLAYGROUND else "sign_in")
    if team := last_team.recall(request):
        return redirect(team)
    return page(request, "teams/none.html", form=NameForm())


def team(request: Request, slug: str) -> HttpResponse:
    team = access.team(request.user, slug, Role.VIEWER)
    running = team.jobs.active().filter(parent=None)
    if request.htmx.trigger == "running" and running.exists():
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    estimate = Evaluation.objects.filter(version=OuterRef("live"), file_name="").values("accuracy")
    models = (
        team.classifiers.ready()
        .select_related("dataset", "live", "inbox")
        .defer("live__model_json", "live__telling")
    )
    return page(
        request,
        "teams/overview.html",
        team=team,
        datasets=team.datasets.ready()
        .annotate(label_count=Count("questions__labels", filter=Q(questions__labels__size__gt=0)))
        .prefetch_related("questions")
        .order_by("name"),
        models=models.annotate(accuracy=Subquery(estimate)),
        failing_destinations=deliveries.troubled(Destination.objects.filter(classifier__team=team)),
        failing_mailboxes=accounts.troubled(Mailbox.objects.filter(classifier__team=team)),
        incomplete_mailboxes=accounts.with_mail_left_out(Mailbox.objects.filter(classifier__team=team)),
        much_set_aside=set_aside.large_shares(team.classifiers.ready()),
        running=running,
    )
