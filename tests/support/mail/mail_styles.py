"""A message dressed as the common mail programs would send it, in four languages."""

import html
from dataclasses import dataclass


@dataclass(frozen=True)
class Language:
    gmail: str
    apple: str
    thunderbird: str
    original: str
    headers: tuple[str, str, str, str]
    forwarded: str
    apple_forwarded: str
    closing: str
    title: str
    phone: str
    disclaimer: str


LANGUAGES = {
    "English": Language(
        "On Mon, 3 Jun 2024 at 10:02, Card Support <help@example.org>\nwrote:",
        "On 3 Jun 2024, at 10:02, Card Support <help@example.org> wrote:",
        "On 03/06/2024 10:02, Card Support wrote:",
        "-----Original Message-----",
        ("From:", "Sent:", "To:", "Subject:"),
        "---------- Forwarded message ---------",
        "Begin forwarded message:",
        "Kind regards,",
        "Head of Card Payments and Transfers",
        "Sent from my iPhone",
        "This email and any attachments are confidential. If you are not the intended\nrecipient, please "
        "notify the sender and delete it. Any transfer or copying is prohibited.",
    ),
    "French": Language(
        "Le lun. 3 juin 2024 à 10:02, Card Support <help@example.org> a\nécrit\xa0:",
        "Le 3 juin 2024 à 10:02, Card Support <help@example.org> a écrit :",
        "Le 03/06/2024 à 10:02, Card Support a écrit\xa0:",
        "-----Message d'origine-----",
        ("De\xa0:", "Envoyé\xa0:", "À\xa0:", "Objet\xa0:"),
        "-------- Message transféré --------",
        "Début du message réexpédié :",
        "Bien cordialement,",
        "Responsable des paiements par carte",
        "Envoyé de mon iPhone",
        "Ce message est confidentiel. Si vous n'en êtes pas le destinataire, merci de le\ndétruire et de "
        "prévenir l'expéditeur.",
    ),
    "German": Language(
        "Am Mo., 3. Juni 2024 um 10:02 Uhr schrieb Card Support <\nhelp@example.org>:",
        "Am 03.06.2024 um 10:02 schrieb Card Support <help@example.org>:",
        "Card Support schrieb am 03.06.2024 um 10:02:",
        "-----Ursprüngliche Nachricht-----",
        ("Von:", "Gesendet:", "An:", "Betreff:"),
        "-------- Weitergeleitete Nachricht --------",
        "Anfang der weitergeleiteten Nachricht:",
        "Mit freundlichen Grüßen",
        "Leitung Kartenzahlung und Transfer",
        "Von meinem iPhone gesendet",
        "Diese E-Mail ist vertraulich. Wenn Sie nicht der richtige Adressat sind,\ninformieren Sie bitte "
        "den Absender.",
    ),
    "Spanish": Language(
        "El lun, 3 jun 2024 a las 10:02, Card Support (<help@example.org>)\nescribió:",
        "El 3 jun 2024, a las 10:02, Card Support <help@example.org> escribió:",
        "El 3/6/24 a las 10:02, Card Support escribió:",
        "-----Mensaje original-----",
        ("De:", "Enviado el:", "Para:", "Asunto:"),
        "-------- Mensaje reenviado --------",
        "Inicio del mensaje reenviado:",
        "Un saludo,",
        "Directora de pagos y transferencias",
        "Enviado desde mi iPhone",
        "Este mensaje es confidencial y va dirigido solo a su destinatario. Si lo ha\nrecibido por error, "
        "avise al remitente.",
    ),
}


def quoted(text):
    return "\n".join(f"> {line}".rstrip() for line in text.split("\n"))


def headers(language, subject="Your request"):
    values = ["Card Support <help@example.org>", "3 June 2024 10:02", "Ann Example", subject]
    return "\n".join(f"{name} {value}" for name, value in zip(language.headers, values, strict=True))


def card(language):
    return f"Ann Example\n{language.title}\nExample Exchange Ltd\n+44 20 7946 0000 | www.example.org"


def tags(text):
    return html.escape(text).replace("\n", "<br>")


def outlook_lines(text):
    return "".join(f"<p class=MsoNormal>{tags(line) or '&nbsp;'}<o:p></o:p></p>" for line in text.split("\n"))


def dressed(message, earlier, language):
    """By style, the message as a reply to `earlier`, or with a signature, or both."""
    outlook = f"{headers(language)}\n\n{earlier}"
    signed = f"{message}\n\n{language.closing}\n{card(language)}"
    one_line = language.gmail.replace("\n", " ")
    return {
        "Gmail reply": f"{message}\n\n{language.gmail}\n\n{quoted(earlier)}\n>",
        "Apple Mail reply": f"{message}\n\n{language.phone}\n\n" + quoted(f"{language.apple}\n\n{earlier}"),
        "Thunderbird reply below": f"{language.thunderbird}\n{quoted(earlier)}\n\n{message}",
        "Yahoo reply": f"{message}\n\n    {language.apple}\n\n {earlier}",
        "Outlook reply": f"{message}\r\n\r\n{language.original}\r\n{outlook}",
        "Outlook web reply": f"{message}\n{'_' * 32}\n{outlook}",
        "sign-off": signed,
        "marked signature": f"{message}\n\n-- \n{card(language)}",
        "bare signature": f"{message}\n\n{card(language)}",
        "disclaimer": f"{signed}\n\n{language.disclaimer}",
        "Gmail HTML": (
            f'<div dir="ltr">{tags(message)}<br>'
            f'<div class="gmail_signature">{tags(card(language))}</div></div>'
            f'<br><div class="gmail_quote"><div class="gmail_attr">{tags(one_line)}<br></div>'
            f'<blockquote class="gmail_quote" style="border-left:1px solid">{tags(earlier)}'
            "</blockquote></div>"
        ),
        "Apple Mail HTML": (
            f"<html><body>{tags(message)}<br><br><div>{language.phone}</div><div><br>"
            f'<blockquote type="cite">{tags(language.apple)}<br><br></blockquote></div>'
            f'<blockquote type="cite"><div>{tags(earlier)}</div></blockquote></body></html>'
        ),
        "Outlook HTML": (
            "<html><head><style>p.MsoNormal {margin: 0cm; font-family: Calibri}</style></head><body>"
            + outlook_lines(f"{signed}\n")
            + f'<div style="border-top:solid"><p class=MsoNormal>{tags(headers(language))}</p></div>'
            + outlook_lines(f"\n{earlier}\n\n{language.disclaimer}")
            + "</body></html>"
        ),
    }
