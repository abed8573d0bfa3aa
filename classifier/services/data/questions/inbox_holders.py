"""Which models hold an inbox. One may be set up, with destinations or rules, before anything starts it."""

from django.db.models import Exists, OuterRef, Q

from classifier.models import Destination, Inbox, Mailbox, PastDay, PublicForm, Rule, Submission

_INBOX_TABLES = (Inbox, PublicForm, Mailbox, Destination, Rule, Submission, PastDay)
HOLDS_AN_INBOX = Q(
    *(Exists(table.objects.filter(classifier=OuterRef("pk"))) for table in _INBOX_TABLES), _connector=Q.OR
)
