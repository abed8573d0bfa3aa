"""Everything that the sweep does at intervals."""

from datetime import timedelta

from classifier.services import rate_limits
from classifier.services.background import cleanup
from classifier.services.background.schedule import Entry
from classifier.services.classifiers import held_version_mail, retraining
from classifier.services.delivery import deliveries, sending
from classifier.services.inbox import inboxes, sorting
from classifier.services.mailboxes import polling

ENTRIES = [
    Entry("clear what was deleted", timedelta(seconds=5), cleanup.clear),
    Entry("sort waiting messages", timedelta(seconds=5), sorting.sort_waiting),
    Entry("send overdue deliveries", timedelta(seconds=2), sending.send_overdue),
    Entry("check mailboxes", timedelta(seconds=5), polling.check_due),
    Entry("trim the log of deliveries", timedelta(hours=1), deliveries.trim_log),
    Entry("delete old messages", timedelta(minutes=10), inboxes.delete_expired),
    Entry("remove old counts of requests", timedelta(minutes=1), rate_limits.remove_old_counts),
    Entry("retrain models", timedelta(seconds=30), retraining.start_what_is_due),
    Entry("mail about held versions", timedelta(seconds=30), held_version_mail.send_overdue),
    Entry("prune automatic versions", timedelta(minutes=10), retraining.prune_old_versions),
    Entry("remove what has expired", timedelta(minutes=10), cleanup.expire),
]
