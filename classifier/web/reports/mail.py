"""Who is mailed a report. An editor chooses for any member, and anyone else for themselves."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect

from classifier import access
from classifier.models import ReportMail, Role, User
from classifier.services.reports import addresses, mailing
from classifier.services.reports.choices import CHOICES
from classifier.web.inbox.filters import posted_id
from classifier.web.pages import Request, refusals_on
from classifier.web.reports import addressed, views


class MailForm(forms.Form):
    to = forms.ModelMultipleChoiceField(User.objects.none(), widget=forms.CheckboxSelectMultiple)
    every = forms.ChoiceField(label="When", choices=ReportMail.Every.choices, widget=forms.RadioSelect)

    def __init__(self, request: Request, members: QuerySet[User]) -> None:
        is_sent = request.method == "POST" and "stop" not in request.POST
        initial = {"to": [request.user.pk], "every": ReportMail.Every.WEEK}
        super().__init__(request.POST if is_sent else None, initial=initial)
        self.fields["to"].queryset = members  # type: ignore[attr-defined]


def mail(request: Request, pk: int, of_model: bool = False) -> HttpResponse:
    subject = addressed.subject_in(request, pk, of_model)
    members = mailing.can_be_mailed(subject.team)
    orders = mailing.mails_of(subject).filter(user__memberships__team=subject.team)
    if (access.role_in(request.user, subject.team.pk) or 0) < Role.EDITOR:
        members, orders = members.filter(pk=request.user.pk), orders.filter(user=request.user)
    if stopped := posted_id(request, "stop"):
        orders.filter(pk=stopped).delete()
        messages.success(request, "That mail has been stopped.")
        return redirect(request.get_full_path())
    form = MailForm(request, members)
    if form.is_valid():
        with refusals_on(form):
            mailing.order(subject, form.cleaned_data["to"], form.cleaned_data["every"])
            messages.success(request, "The report will be mailed.")
            return redirect(request.get_full_path())
    return views.report_page(
        request,
        "reports/mail.html",
        subject,
        form=form,
        has_members=members.exists(),
        orders=[
            (each, addresses.of(CHOICES.validate_python(each.choices)))
            for each in orders.select_related("user").order_by("key", "user__username")
        ],
        can_send=bool(settings.EMAIL_URL),
    )
