"""Reading mail: `read` takes a whole mail apart, and `cut` finds the message itself in any text."""

from classifier.mail.contents import Attachment, Mail
from classifier.mail.cutting import MAY_NEED_CUTTING, Cut, Removal, cut
from classifier.mail.old_digests import old_digests
from classifier.mail.reading import read

__all__ = ["MAY_NEED_CUTTING", "Attachment", "Cut", "Mail", "Removal", "cut", "old_digests", "read"]
