"""What a visitor sees. None of it shows the team's words or counts."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from classifier.errors import Refusal
from classifier.models import PublicForm, Stage, Submission
from classifier.services import rate_limits
from classifier.services.intake import public_forms
from classifier.web.public_forms.inputs import HONEYPOT, inputs

MOST_EXTRAS = 50
VERDICT_LIFE = 3600
NOT_KEPT = (HONEYPOT, "csrfmiddlewaretoken")


def published(key: str) -> PublicForm:
    forms = PublicForm.objects.filter(classifier__stage=Stage.READY).select_related("classifier")
    return get_object_or_404(forms, key=key)


# Exempt because the team's own site posts here, and because it acts on nobody's sign-in.
@csrf_exempt
@login_not_required
@require_http_methods(["GET", "HEAD", "POST"])
def send(request: HttpRequest, key: str) -> HttpResponse:
    form = published(key)
    if not form.is_open:
        return render(request, "public_forms/closed.html", {"form": form}, status=410)
    if request.method != "POST":
        return show(request, form, {})
    length = request.headers.get("Content-Length", "")
    if length.isdecimal() and int(length) > settings.MAX_SUBMISSION_BYTES:
        limit = settings.MAX_SUBMISSION_BYTES // 1024
        return show(request, form, {}, f"That is over the limit of {limit} KB. Go back and shorten it.", 413)
    return receive(request, form)


def receive(request: HttpRequest, form: PublicForm) -> HttpResponse:
    typed = {name: ", ".join(request.POST.getlist(name)) for name in request.POST if name not in NOT_KEPT}
    if seconds := rate_limits.wait(f"form:{form.pk}:{request.META['REMOTE_ADDR']}", settings.FORM_RATE):
        response = show(request, form, typed, f"Too many at once. Send it again in {seconds} seconds.", 429)
        response["Retry-After"] = str(seconds)
        return response
    if request.POST.get(HONEYPOT):
        return thank(form, None)
    try:
        if request.FILES:
            raise Refusal("This form takes no files. Please send it without.")
        if len(typed) > len(inputs(form, {})) + MOST_EXTRAS:
            raise Refusal(f"This form takes at most {MOST_EXTRAS} fields beyond its own.")
        return thank(form, public_forms.submit(form, typed))
    except Refusal as refusal:
        return show(request, form, typed, str(refusal), 400)


def show(
    request: HttpRequest, form: PublicForm, typed: dict[str, str], problem: str = "", status: int = 200
) -> HttpResponse:
    context = {"form": form, "inputs": inputs(form, typed), "honeypot": HONEYPOT, "problem": problem}
    return render(request, "public_forms/form.html", context, status=status)


def thank(form: PublicForm, submission: Submission | None) -> HttpResponse:
    if form.redirect_url:
        return redirect(form.redirect_url)
    shown = submission and form.shows_verdict
    query = {"sent": signing.dumps(submission.pk, salt=form.key)} if submission and shown else {}
    return redirect(reverse("public_form_thanks", args=[form.key], query=query))


@login_not_required
@require_safe
def thanks(request: HttpRequest, key: str) -> HttpResponse:
    form = published(key)
    try:
        sent = signing.loads(request.GET.get("sent", ""), salt=form.key, max_age=VERDICT_LIFE)
    except signing.BadSignature:
        sent = None
    decided = form.submissions.filter(pk=sent, status="ok").first() if form.shows_verdict else None
    return render(
        request, "public_forms/thanks.html", {"form": form, "verdict": decided and decided.predicted}
    )
