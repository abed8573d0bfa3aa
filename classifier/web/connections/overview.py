from django.http import HttpResponse

from classifier import access
from classifier.models import Classifier, PublicForm, Role
from classifier.services.delivery import deliveries, destinations
from classifier.services.inbox import set_aside
from classifier.services.mailboxes import accounts
from classifier.services.submissions.inbox_questions import InboxQuestions
from classifier.web.pages import Request, page


def overview(request: Request, pk: int) -> HttpResponse:
    model = access.classifier(request.user, pk, Role.VIEWER)
    asked = InboxQuestions(model)
    book = asked.own_book
    stored = list(model.destinations.all())
    return page(
        request,
        "connections/overview.html",
        model=model,
        published=PublicForm.objects.filter(classifier=model).first(),
        mailboxes=model.mailboxes.all(),
        destinations=[(each, destinations.labels_of(each, book)) for each in stored],
        asked=asked,
        unserved=destinations.unserved(stored, book),
        serves_unsure=any(each.unsure for each in stored),
        failing_destinations=deliveries.troubled(model.destinations.all()),
        failing_mailboxes=accounts.troubled(model.mailboxes.all()),
        incomplete_mailboxes=accounts.with_mail_left_out(model.mailboxes.all()),
        much_set_aside=set_aside.large_shares(Classifier.objects.filter(pk=model.pk)),
    )
