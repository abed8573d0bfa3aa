"""Taking a whole mail apart."""

from classifier.mail.reading.whole_mail import DAMAGE, read

__all__ = ["DAMAGE", "read"]
