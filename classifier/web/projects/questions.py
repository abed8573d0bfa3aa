"""Adding, renaming and removing a project's questions, from its settings."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from classifier import access
from classifier.errors import Refusal
from classifier.models import Role
from classifier.services.data.questions import questions
from classifier.web.datasets.forms import valid
from classifier.web.datasets.notices import announce
from classifier.web.datasets.settings import NEW_QUESTION_IDS, settings_page
from classifier.web.pages import Request, refusals_on
from classifier.web.projects.forms import NewQuestionForm, QuestionForm


def add(request: Request, pk: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.EDITOR)
    if request.method != "POST":
        return redirect("dataset_settings", pk)
    form = NewQuestionForm(request.POST, auto_id=NEW_QUESTION_IDS)
    if form.is_valid():
        with refusals_on(form):
            data = form.cleaned_data
            change = questions.add(
                dataset, data["name"], several=data["several"], label_names=data["labels"], user=request.user
            )
            announce(request, change)
            return redirect("dataset_settings", pk)
    return settings_page(request, dataset, new_question=form)


@require_POST
def edit(request: Request, pk: int, question_pk: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.EDITOR)
    question = get_object_or_404(dataset.questions, pk=question_pk)
    data = valid(QuestionForm(request.POST))
    try:
        if data["remove"]:
            announce(request, questions.remove(question, user=request.user))
        else:
            announce(request, questions.rename(question, data["name"], user=request.user))
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("dataset_settings", pk)
