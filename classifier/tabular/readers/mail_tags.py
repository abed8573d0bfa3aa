"""The tags that a person gave a mail, apart from those that their mail program gave it."""

import re
from collections.abc import Mapping

from classifier.tabular.names import key

_GMAIL_HEADER = "x-gmail-labels"
_HEADERS = (_GMAIL_HEADER, "x-mozilla-keys", "x-keywords", "keywords", "x-label")
_TAG = re.compile(r'(?:"[^"]*"|[^,])+')  # a comma between quotes is part of a tag
_PROGRAMS_OWN = re.compile(
    r"inbox|sent|drafts?|archived|opened|unread|important|starred|trash|chat|(non)?junk"
    r"|category .*|imap_.*|\$.*"
)
# Takeout writes Gmail's own labels in the language of the account.
_GMAILS_OWN = {
    "German": "posteingang|gesendet|entwurf|entwürfe|archiviert|geöffnet|ungelesen|wichtig|markiert"
    "|papierkorb|kategorie[ :_].*",
    "French": "boîte de réception|(messages )?envoyés?|brouillons?|(messages )?archivés?|ouverts?|non lus?"
    "|importants|favoris|(messages )?suivis|corbeille|catégorie[ :_].*",
    "Spanish": "recibidos|enviados?|borrador(es)?|archivados?|abiertos?|no leídos?|importantes?|destacados?"
    "|papelera|categoría[ :_].*",
    "Italian": "posta in arrivo|posta inviata|inviat[io]|bozz[ae]|archiviat[io]|apert[io]|da leggere"
    "|non lett[io]|important[ei]|speciali|cestino|categoria[ :_].*",
    "Dutch": "postvak in|verzonden|concept(en)?|gearchiveerd|geopend|ongelezen|belangrijk|met ster"
    "|prullenbak|categorie[ :_].*",
    "Portuguese": "caixa de entrada|enviad[ao]s?|rascunhos?|arquivad[ao]s?|abert[ao]s?|não lid[ao]s?"
    "|importantes?|com estrela|lixeira|categoria[ :_].*",
}
_GMAILS_OWN_ABROAD = re.compile("|".join(_GMAILS_OWN.values()))


def given_by_a_person(headers: Mapping[str, str]) -> list[str]:
    """A mail's tags, in order. The headers' names are in lower case."""
    tags = []
    for header in _HEADERS:
        written = (tag.strip(' "') for tag in _TAG.findall(headers.get(header, "")))
        tags += [tag for tag in written if tag and not _is_programs_own(key(tag), header)]
    return list(dict.fromkeys(tags))


def _is_programs_own(tag: str, header: str) -> bool:
    if _PROGRAMS_OWN.fullmatch(tag):
        return True
    return header == _GMAIL_HEADER and bool(_GMAILS_OWN_ABROAD.fullmatch(tag))
