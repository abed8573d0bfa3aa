from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from classifier import access
from classifier.errors import Refusal
from classifier.models import Job, Role
from classifier.services import uploads
from classifier.services.files import column_matching
from classifier.services.serving import file_predictions
from classifier.web.files.forms import MatchForm, UnlabelledForm
from classifier.web.imports.forms import PASTED_NAME, ReadingForm, UploadForm
from classifier.web.pages import Request, page, posted, refusals_on
from classifier.web.repeats import tickets

RECENT = 10


def files(request: Request, pk: int) -> HttpResponse:
    model = access.classifier(request.user, pk, Role.VIEWER)
    form = UploadForm(**posted(request))
    form.fields["rows"].widget.attrs.update(rows=3, placeholder="")
    if form.is_valid():
        with refusals_on(form):
            upload = uploads.store(
                model.team, form.content(), user=request.user, before_writing=lambda: tickets.spend(request)
            )
            return redirect("classify_upload", model.pk, upload.pk)
    panel = file_predictions.panel(model, all_questions=True) if model.live_id else None
    answered = panel.questions if panel else [model.question] if model.question else []
    return page(
        request,
        "files/files.html",
        model=model,
        form=form,
        panel=panel,
        lacking=[question for question in answered if question.unanswered],
        unlabelled_form=UnlabelledForm(names_questions=bool(panel and panel.names_questions)),
        limit=settings.MAX_FILE_BYTES,
        recent=model.jobs.filter(kind=Job.Kind.CLASSIFY)
        .select_related("created_by")
        .order_by("-pk")[:RECENT],
    )


def match(request: Request, pk: int, upload_pk: int) -> HttpResponse:
    model = access.classifier(request.user, pk, Role.VIEWER)
    upload = get_object_or_404(model.team.uploads, pk=upload_pk, created_by=request.user)
    whole_panel = file_predictions.panel(model, all_questions=True)
    only = "only" in request.POST
    panel = file_predictions.panel(model, all_questions=False) if only else whole_panel
    reading = ReadingForm(request.POST)
    layout = form = problem = None
    try:
        choices = reading.choices()
        layout = column_matching.inspect(upload, panel.inputs, choices)
        form = MatchForm(panel, layout, request.POST, is_pasted=upload.name == PASTED_NAME)
        if "classify" in request.POST and form.is_current and form.is_valid():
            format, sources = form.cleaned_data["format"], form.sources()
            return redirect(
                file_predictions.start(
                    model,
                    upload,
                    choices=choices,
                    sources=sources,
                    format=format,
                    user=request.user,
                    all_questions=not only,
                    before_writing=lambda: tickets.spend(request),
                )
            )
    except Refusal as refusal:
        problem = str(refusal)
    reading.fit_to(layout)
    return page(
        request,
        "files/match.html",
        partial="understood",
        model=model,
        upload=upload,
        layout=layout,
        panel=whole_panel,
        only=only,
        form=form,
        reading=reading,
        problem=problem,
    )


@require_POST
def unlabelled(request: Request, pk: int) -> HttpResponse:
    model = access.classifier(request.user, pk, Role.VIEWER)
    form = UnlabelledForm(request.POST)
    if not form.is_valid():
        raise Refusal("Choose which rows to download, and as what.")
    everything, format = form.cleaned_data["rows"] == "all", form.cleaned_data["format"]
    return redirect(
        file_predictions.start_on_dataset(
            model,
            with_labelled=everything,
            format=format,
            user=request.user,
            all_questions="only" not in request.POST,
        )
    )
