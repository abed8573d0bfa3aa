from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from classifier import access, bayes
from classifier.errors import Refusal
from classifier.models import Dataset, Job, Role
from classifier.services.classifiers import retraining, training
from classifier.web.evaluations import choosing
from classifier.web.pages import Request, page, posted, refusals_on
from classifier.web.training.forms import TrainingForm


def train(request: Request, pk: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.EDITOR)
    name, settings = starting_point(request, dataset)
    form = TrainingForm(dataset, name, settings, **posted(request))
    if form.is_valid():
        with refusals_on(form):
            name = form.cleaned_data["name"] or name
            return redirect(training.start(dataset, name=name, settings=form.settings(), user=request.user))
    return page(request, "datasets/train.html", dataset=dataset, form=form)


def starting_point(request: Request, dataset: Dataset) -> tuple[str, bayes.Settings]:
    """The name and settings that the form begins with: an earlier job's, or else a model's."""
    if pk := choosing.whole_number(request, "job"):
        job = get_object_or_404(dataset.jobs, pk=pk, kind=Job.Kind.TRAIN, parent=None)
        name = job.classifier.name if job.classifier else training.JOB.params_of(job).name
        return name, training.settings_of(job)
    names = list(dataset.classifiers.ready().values_list("name", flat=True))
    name = request.GET.get("model", "").strip() or (names[0] if len(names) == 1 else dataset.name)
    return name, training.kept_settings(dataset, name)


@require_POST
def auto_retrain(request: Request, pk: int) -> HttpResponse:
    model = access.classifier(request.user, pk, Role.EDITOR)
    retraining.switch(model, "on" in request.POST)
    messages.success(request, f"Automatic retraining is {'on' if model.auto_retrain else 'off'}.")
    return redirect("versions", pk)


@require_POST
def retrain(request: Request, pk: int) -> HttpResponse:
    model = access.classifier(request.user, pk, Role.EDITOR)
    try:
        return redirect(training.retrain(model, user=request.user))
    except Refusal as refusal:
        if model.dataset_id is None:
            raise
        messages.error(request, str(refusal))
        return redirect(reverse("train", args=[model.dataset_id], query={"model": model.name}))
