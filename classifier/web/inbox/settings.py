"""How long an inbox keeps its messages, and letting a model sort although it is not yet good enough."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from classifier import access
from classifier.models import Role
from classifier.services.inbox import inboxes
from classifier.web.pages import Request, page, posted


class KeepingForm(forms.Form):
    keep_days = forms.IntegerField(
        label="Delete messages after this many days",
        required=False,
        min_value=1,
        max_value=inboxes.MOST_DAYS,
        help_text="Leave it blank to keep them all. One that is still unsure or undelivered stays.",
    )


def settings(request: Request, pk: int) -> HttpResponse:
    model = access.classifier(request.user, pk, Role.EDITOR)
    form = KeepingForm(initial={"keep_days": inboxes.days_kept(model)}, **posted(request))
    doomed = 0
    if form.is_valid():
        days = form.cleaned_data["keep_days"]
        doomed = inboxes.older_than(model, days).count() if days else 0
        if not doomed or request.POST.get("sure_of") == str(days):
            started = inboxes.start(model)
            inboxes.keep_for(model, days)
            messages.success(request, f"Saved. {started}".strip())
            return redirect("inbox_settings", pk)
    return page(request, "inbox/settings.html", model=model, form=form, doomed=doomed)


@require_POST
def lift_hold(request: Request, pk: int) -> HttpResponse:
    inboxes.lift_hold(access.classifier(request.user, pk, Role.EDITOR))
    messages.success(request, "The model will sort every message that it can, including those that waited.")
    return redirect("inbox", pk)
