from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from classifier import access
from classifier.errors import Refusal
from classifier.models import Role
from classifier.services.classifiers import training
from classifier.web.pages import Request, page, posted, refusals_on
from classifier.web.training.forms import TrainingForm


def train(request: Request, pk: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.EDITOR)
    models = dataset.classifiers.ready()
    model = models.filter(name=request.GET.get("model", dataset.name)).first()
    model = model or (models.first() if models.count() == 1 else None)
    form = TrainingForm(dataset, model, **posted(request))
    if form.is_valid():
        with refusals_on(form):
            name = form.cleaned_data["name"] or (model or dataset).name
            return redirect(training.start(dataset, name=name, settings=form.settings(), user=request.user))
    return page(request, "datasets/train.html", dataset=dataset, form=form)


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
