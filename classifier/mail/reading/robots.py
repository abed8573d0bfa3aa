"""Telling a program's answer to a mail from a real message.

That a program sent a mail is not enough: forms, lists and forwarding rules all say so of customers' words.
"""

import re
from collections.abc import Mapping

from classifier.mail.reading import subjects

_ANSWER_HEADERS = {"x-autoreply", "x-autorespond", "x-autoresponder", "x-failed-recipients"}
_ANSWER = "|".join(
    [
        r"(?:out of (?:the )?office )?auto(?:matic|mated)?[ -]?(?:reply|response)",
        r"automatische antwort|abwesenheitsnotiz|automatisch antwoord",
        r"réponse automatique|respuesta automática|resposta automática|risposta automatica",
        r"autosvar|automatiskt? svar|automaattinen vastaus|odpowiedź automatyczna|automatická odpověď",
        r"automatikus válasz|otomatik yanıt|автоматический ответ|自动答复|自動回覆|자동 회신",
        r"自動応答|自動返信|自动回复|automatisk svar|αυτόματη απάντηση|răspuns automat",
    ]
)
_ANSWER_SUBJECT = re.compile(rf"[\[(]?(?:{_ANSWER}) ?(?:[:：\])]|- (?!.*\?)|$)", re.IGNORECASE)
# A person may begin a new mail with these, but does not put them before the subject of a reply.
_ABSENCE_SUBJECT = re.compile(
    r"(?:auto|ooo) ?:|(?:out of (?:the )?office|abwesend|absence|afwezig|fuera de la oficina|fuori sede)\b",
    re.IGNORECASE,
)
_ABSENCE_TAG = re.compile(r"^out of (?:the )?office ?:|\bout of (?:the )?office ?[()\]]", re.IGNORECASE)
_DAEMON = re.compile(r"mail(?:er)?[-_.]?daemon")
_POSTMASTER = re.compile(r"postmaster|microsoftexchange[0-9a-f]{32}")
_BOUNCE_SUBJECT = re.compile(
    r"undeliver|deliver\w* (?:status|fail|has fail|notif|report|delay)|not (?:be )?delivered|returned mail"
    r"|failure notice|unzustellbar|non remis|no se puede entregar|onbestelbaar|non recapitabile",
    re.IGNORECASE,
)
_SMTP_FAILURE = re.compile(r"\b[45]\d\d[ -]#?[45]\.\d{1,3}\.\d{1,3}\b|\b55\d [A-Za-z<]")


def is_robots(headers: Mapping[str, str], *, sender: str, body: str) -> bool:
    """Tell whether a mail is an out-of-office reply, a bounce or a receipt."""
    return _says_so(headers) or _has_an_answers_subject(headers) or _is_bounce(headers, sender, body)


def _says_so(headers: Mapping[str, str]) -> bool:
    return (
        headers.get("auto-submitted", "").lower().startswith("auto-replied")
        or headers.get("precedence", "").lower() == "auto_reply"
        or any(headers.get(name, "no").lower() not in {"no", "false"} for name in _ANSWER_HEADERS)
        or headers.get("return-path", "").replace(" ", "") == "<>"
        or headers.get("content-type", "").lower().startswith("multipart/report")
    )


def _has_an_answers_subject(headers: Mapping[str, str]) -> bool:
    whole = headers.get("subject", "")
    subject = subjects.untagged(whole)
    is_generated = headers.get("auto-submitted", "").lower().startswith("auto-")
    if is_generated:  # A rule forwards robots' mail too.
        subject = subjects.forwarded(subject) or subject
    if _ANSWER_SUBJECT.match(subject) or _ANSWER_SUBJECT.match(whole):
        return True
    if (is_generated or "x-auto-response-suppress" in headers) and _ABSENCE_TAG.search(subject):
        return True
    return "in-reply-to" in headers and _ABSENCE_SUBJECT.match(subject) is not None


def _is_bounce(headers: Mapping[str, str], sender: str, body: str) -> bool:
    name = sender.rpartition("@")[0].lower()
    if _DAEMON.fullmatch(name) or headers.get("from", "").lower().strip("<>") == "mailer-daemon":
        return True
    # A postmaster can also be a person with a question.
    has_failure = _BOUNCE_SUBJECT.search(headers.get("subject", "")) or _SMTP_FAILURE.search(body)
    is_reply = subjects.is_reply(headers.get("subject", ""))
    return bool(_POSTMASTER.fullmatch(name) and has_failure) and not is_reply
