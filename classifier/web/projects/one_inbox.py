"""A project has one inbox. The pages that would start a second, under another of its models, lead to it."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin

from classifier import access
from classifier.models import Classifier, Role
from classifier.services.projects import projects
from classifier.web import tabs

ROUTES = {*(section.route for section in tabs.INBOX.sections), "rules", "inbox_settings"}


class OneInboxMiddleware(MiddlewareMixin):
    def process_view(self, request: Any, view: Any, args: Any, kwargs: dict[str, Any]) -> HttpResponse | None:
        route = request.resolver_match.view_name
        if route not in ROUTES or projects.holds_an_inbox(Classifier(pk=kwargs["pk"])):
            return None
        model = access.classifier(request.user, kwargs["pk"], Role.VIEWER)
        holder = projects.of_model(model).inbox_from(model)
        if holder == model:
            return None
        if holder is None:
            messages.error(request, f"The question “{model.question}” has been removed, so it has no inbox.")
            return redirect(model.dataset or model)
        if request.method == "POST":
            messages.error(
                request, "Nothing was saved: the project already has an inbox. Make the change here."
            )
        return redirect(route, holder.pk)
