"""A forgotten password: a link by mail where that is set up, or else from an administrator."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordResetForm
from django.contrib.auth.views import PasswordResetConfirmView
from django.core.cache import cache
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse_lazy

from classifier.services.people import accounts
from classifier.web.pages import Request, page, posted, site_address

SECONDS_BETWEEN_MAILS = 300


class MailForm(PasswordResetForm):
    def get_users(self, email: str) -> Any:
        """Nobody's inbox can be flooded from here."""
        users = super().get_users(email)
        return [user for user in users if cache.add(f"reset-mail:{user.pk}", True, SECONDS_BETWEEN_MAILS)]


@login_not_required
def ask(request: Request) -> HttpResponse:
    form = MailForm(**posted(request)) if settings.EMAIL_URL else None
    if form is None or not form.is_valid():
        return page(request, "accounts/reset.html", form=form)
    form.save(
        request=request,
        subject_template_name="accounts/reset_subject.txt",
        email_template_name="accounts/reset_mail.txt",
        extra_email_context={"address": site_address(request)},
    )
    messages.success(request, "If an account has that address, a link is on its way. It works for a day.")
    return redirect("sign_in")


class Choose(PasswordResetConfirmView):
    template_name = "accounts/new_password.html"
    success_url = reverse_lazy("sign_in")

    def form_valid(self, form: Any) -> HttpResponse:
        accounts.unlock(form.user)
        messages.success(self.request, f"Your password has been changed. Sign in with it, as {form.user}.")
        return super().form_valid(form)
