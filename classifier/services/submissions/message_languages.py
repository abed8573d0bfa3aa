"""A message's language, and the languages that a rule or a destination requires."""

import logging
from collections.abc import Iterable, Sequence

from django.conf.locale import LANG_INFO

from classifier import mail
from classifier.bayes.meaning import languages
from classifier.bayes.meaning.languages import ENGLISH, UNKNOWN
from classifier.models import Submission
from classifier.services.cells import BadField
from classifier.services.submissions import contents

NOT_ENGLISH = "not-en"  # any other language that could be told
_NAMES = {code: str(info["name"]) for code, info in LANG_INFO.items() if "name" in info} | {
    "zh": "Chinese",
    "tl": "Tagalog",
    NOT_ENGLISH: "not English",
}

log = logging.getLogger(__name__)


def detect(fields: Iterable[str]) -> str:
    """Tell the language of what the sender wrote, without quotes or signature. A failure loses no message."""
    try:
        written = (mail.cut(text[: contents.MOST_READ]).message for text in fields)
        return languages.detect("\n".join(sorted(written, key=len, reverse=True)))
    except Exception as error:
        log.error("A message's language could not be told: %s", type(error).__name__)
        return UNKNOWN


def follow_conversation(reply: Submission) -> None:
    """Give a reply that is too short to tell the language of its conversation, so that it goes with it."""
    if reply.language != UNKNOWN:
        return
    told = Submission.objects.filter(conversation__messages=reply, language__isnull=False)
    if language := told.exclude(language=UNKNOWN).order_by("pk").values_list("language", flat=True).first():
        reply.language = language
        reply.save(update_fields=["language"])


def meets(required: Sequence[str] | None, language: str | None) -> bool:
    """Whether a message in this language meets a condition. One from before 0.3.0 has None."""
    language = language or UNKNOWN
    if not required or language in required:
        return True
    return NOT_ENGLISH in required and language not in (ENGLISH, UNKNOWN)


def name_of(code: str) -> str:
    """Give a language's name in English, or else its code."""
    return _NAMES.get(code, code)


def to_store(given: Iterable[str]) -> list[str] | None:
    """Give the codes of languages that were given by name or by code, or None if there are none."""
    typed = [" ".join(each.split()) for each in given if each.strip()]
    if not typed:
        return None
    offered = [*languages.codes(), NOT_ENGLISH, UNKNOWN]
    codes = {spelling.casefold(): code for code in offered for spelling in (code, name_of(code))}
    for each in typed:
        if each.casefold() not in codes:
            raise BadField(
                "languages",
                f"“{each[:100]}” is not a language that can be told. Give its name in English, "
                "such as German, or its code, such as de.",
            )
    return sorted({codes[each.casefold()] for each in typed})
