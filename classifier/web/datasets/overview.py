"""A project's first page: each question with its labels and its model, and the one next step."""

from django.http import HttpResponse
from django_htmx.http import HttpResponseClientRefresh

from classifier import access
from classifier.models import Role
from classifier.services.data import column_edits, datasets
from classifier.services.projects import projects
from classifier.web.pages import Request, page
from classifier.web.projects import standings as question_standings


def dataset(request: Request, pk: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.VIEWER)
    project = projects.of_dataset(dataset)
    standings = question_standings.of_project(project)
    own_jobs = [each.job for each in standings if each.job]
    if request.htmx.trigger == "trainings":
        if not any(job.is_active for job in own_jobs):
            return HttpResponseClientRefresh()
        return page(request, "projects/next_step.html#trainings", dataset=dataset, standings=standings)
    trained = [each for each in standings if each.is_trained]
    return page(
        request,
        "datasets/overview.html",
        dataset=dataset,
        standings=standings,
        is_simple=len(standings) == 1,
        next_step=question_standings.next_step(project, standings),
        answering=max(trained, key=lambda each: bool(each.question.unanswered), default=None),
        inbox=next(iter(project.inboxes), None),
        columns=datasets.fullness(dataset),
        stray=column_edits.stray_label_column(dataset),
        estimated=dataset.size > datasets.SAMPLE,
        running=[job for job in dataset.jobs.active().filter(parent=None) if job not in own_jobs],
    )
