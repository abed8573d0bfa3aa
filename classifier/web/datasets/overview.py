from django.db.models import OuterRef, Subquery
from django.http import HttpResponse

from classifier import access
from classifier.models import Evaluation, Role
from classifier.services.data import column_edits, datasets
from classifier.web.pages import Request, page

LEADING = 12


def dataset(request: Request, pk: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.VIEWER)
    labels = list(dataset.labels.in_use().order_by("-size", "colour"))
    estimate = Evaluation.objects.filter(version=OuterRef("live"), file_name="").values("accuracy")
    models = dataset.classifiers.ready().select_related("live").defer("live__model_json", "live__telling")
    return page(
        request,
        "datasets/overview.html",
        dataset=dataset,
        labels=labels,
        leading=labels[:LEADING],
        others=labels[LEADING:],
        columns=datasets.fullness(dataset),
        labelled=dataset.labelled,
        stray=column_edits.stray_label_column(dataset),
        estimated=dataset.size > datasets.SAMPLE,
        models=models.annotate(accuracy=Subquery(estimate)),
        running=dataset.jobs.active().filter(parent=None),
    )
