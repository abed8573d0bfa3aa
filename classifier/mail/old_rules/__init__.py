"""How versions with tokeniser 1 or 2 cut a mail. Their answers rest on these rules, so never change them."""

from classifier.mail.old_rules.cutting import cut

__all__ = ["cut"]
