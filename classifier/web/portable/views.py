from django import forms
from django.conf import settings
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header

from classifier import access
from classifier.models import Role
from classifier.services import cleaning
from classifier.services.classifiers import portable
from classifier.web.pages import Request, page, posted, refusals_on
from classifier.web.repeats import tickets


class ModelForm(forms.Form):
    file = forms.FileField(widget=forms.FileInput({"accept": ".json,application/json"}))
    name = forms.CharField(
        label="Model's name",
        required=False,
        max_length=cleaning.NAME_LENGTH,
        help_text="Left blank, it keeps the file's. An uploaded model's name makes its next version.",
    )


def upload(request: Request, slug: str) -> HttpResponse:
    team = access.team(request.user, slug, Role.EDITOR)
    form = ModelForm(**posted(request), initial={"name": request.GET.get("name")})
    if form.is_valid():
        with refusals_on(form):
            job = portable.start(
                team, user=request.user, before_writing=lambda: tickets.spend(request), **form.cleaned_data
            )
            return redirect(job)
    return page(request, "portable/upload.html", team=team, form=form, limit=settings.MAX_MODEL_BYTES)


def download(request: Request, pk: int, number: int) -> StreamingHttpResponse:
    version = access.version(request.user, pk, number, Role.VIEWER)
    name = content_disposition_header(True, f"{version.classifier}-v{number}.json") or ""
    document = portable.dump(version)
    return StreamingHttpResponse(document, "application/json", headers={"Content-Disposition": name})
