"""What mail programs and people write around a message, in English, French, German and Spanish.

Each pattern but the disclaimer's is tried only on a short line, which bounds its cost.
"""

import re


def _any_of(*phrases: str, template: str = "(?:{})") -> re.Pattern[str]:
    return re.compile(template.format("|".join(phrases)), re.IGNORECASE)


# Quoted threads

ATTRIBUTION = _any_of(
    r"On .*\bwrote ?:",
    r"Le .*\ba écrit ?:",
    r"Am .*\bschrieb\b.*:",
    r"El .*\bescribió ?:",
    r"\d{4}-\d\d-\d\d \d.*> ?:",
    r".*(?:\bschrieb am |\bwrote on |\ba écrit le |\bescribió el ).*:",
)
BARE_ATTRIBUTION = _any_of(r".*\b(?:wrote|writes|a écrit|schrieb|escribió) ?:", r"Quoting .*:")
DATE_OR_ADDRESS = re.compile(r"\d[:h]\d\d|\b(?:19|20)\d\d\b|\w@\w")
ORIGINAL_MARK = _any_of(
    "original message",
    "message d['’]origine",
    "message original",
    "ursprüngliche nachricht",
    "original-?nachricht",
    "mensaje original",
    template=r"[-_]{{2,}} ?(?:{}) ?[-_]{{2,}}",
)
RULE = re.compile(r"[-_=*]{5,}")

_HEADER = r"\*{{0,2}}(?:{}) ?:\*{{0,2}} ?(.*)"
FROM_HEADER = _any_of("from", "de", "von", template=_HEADER)
SUBJECT_HEADER = _any_of("subject", "objet", "sujet", "betreff", "asunto", template=_HEADER)
OTHER_HEADER = _any_of(
    *("sent", "date", "to", "cc", "bcc", "reply-to", "importance", "attachments"),
    *("envoyé", "à", "pour", "répondre à", "copie à"),
    *("gesendet", "datum", "an", "kopie", "antwort an"),
    *("enviado(?: el)?", "fecha", "para", "responder a"),
    template=_HEADER,
)

# Forwarded messages

FORWARD_MARK = _any_of(
    "(?:begin )?forwarded message",
    "(?:début du )?message (?:transféré|réexpédié)",
    "(?:anfang der )?weitergeleiteten? nachricht",
    "(?:inicio del )?mensaje reenviado",
    template=r"-* ?(?:{}) ?:? ?-*",
)
FORWARD_SUBJECT = _any_of("fwd?", "tr", "wg", "rv", template=r"(?:{}) ?:")
COVER_NOTE = _any_of(
    *("fyi", "see below", "(?:mail|message|email|note|request|complaint) below", "forward(?:ing|ed)"),
    *("pour info(?:rmation)?", "ci-dessous", "transfère"),
    *("zur (?:info|information|kenntnis)", "siehe unten", "weitergeleitet"),
    *("para (?:tu|su) información", "ver abajo", "reenvío"),
    template=r"\b(?:{})\b",
)

# Signatures

SIGNATURE_MARK = re.compile(r"--|__")
_CLOSINGS = (
    r"(?:with )?(?:(?:best|kind|kindest|warm|warmest) )?regards",
    r"(?:many |with )?thanks(?: again| in advance| a lot| (?:and|&) (?:best |kind )?regards)?",
    r"thank you(?: very much| in advance)?",
    r"(?:all the )?best(?: wishes)?",
    r"(?:yours )?(?:sincerely|faithfully|truly)(?: yours)?",
    "cheers|respectfully|warmly",
    r"(?:bien |très )?(?:cordialement|sincèrement|amicalement)",
    r"(?:sincères |meilleures )?salutations(?: distinguées)?",
    r"bien à (?:vous|toi)|bonne journée|cdlt|merci(?: beaucoup| d['’]avance| par avance)?",
    r"(?:danke und |vielen dank und )?(?:mit )?(?:freundliche|beste|herzliche|viele|liebe|schöne)[nm]? "
    r"gr[üu]e?(?:ß|ss)(?:en?)?",
    r"gr[üu](?:ß|ss)e?|mfg|vg|lg|vielen dank(?: im voraus)?|danke",
    r"(?:un |gracias y )?(?:cordial )?saludos?(?: cordiale?s?)?",
    r"atentamente|cordialmente|un abrazo|(?:muchas )?gracias(?: de antemano)?",
)
# The first group is whatever follows on the same line, such as a name.
CLOSING = _any_of(*_CLOSINGS, template=r"(?:{})(?:[,.!]*|, ?(.+))")
_DEVICE = (
    r"\b(?:iphone|ipad|android|samsung|galaxy|huawei|pixel|blackberry|smartphone|handy|m[oó][bv]ile?"
    r"|outlook|yahoo|proton ?mail|(?:mail|courrier|correo) (?:for|pour|für|para) windows)\b"
)
SENT_FROM = _any_of(
    rf"(?:sent|envoyé|enviado|gesendet) (?:from|with|via|de|depuis|à partir de|desde|von|mit) "
    rf".{{0,20}}{_DEVICE}.{{0,30}}",
    rf"(?:diese nachricht wurde )?von .{{0,20}}{_DEVICE}.{{0,40}}gesendet\.?",
    r"(?:get|télécharger|obtenir|obtener) outlook (?:for|pour|para) (?:ios|android).*",
    r"outlook für (?:ios|android) (?:herunterladen|beziehen).*",
)
CONTACT = re.compile(r"\w@\w|www\.|https?://|\d(?:[ .()/-]{0,2}\d){7}")
POSTSCRIPT = re.compile(r"(?i:p\.? ?[sd]|also|btw|by the way|übrigens|au fait|por cierto)\b")
_I_OR_MY = r"[Mm]y|[Jj]e|[Jj]['’]ai|[Mm]on|ma|mes|[Ii]ch|[Mm]eine?[nmr]?|[Mm]is?|[Tt]engo"
FIRST_PERSON = re.compile(rf"\b(?:I['’]|I [a-z]|(?:{_I_OR_MY}) [^\W\d]{{2}})")

# Disclaimers. One speaks of the mail itself, and has two of the legal phrases.

THIS_MAIL = _any_of(
    r"this (?:e-?mail|message|communication|transmission)",
    r"(?:ce|le présent|cet) (?:message|courriel|e-?mail|mail)",
    r"dieser? (?:e-?mail|nachricht)",
    r"(?:este|el presente) (?:mensaje|correo|e-?mail)",
)
LEGAL_PHRASE = _any_of(
    *("confidential", "privileged", "intended (?:recipient|solely|only)", "addressee", "in error"),
    *("by mistake", "notify the sender", "prohibited", "unauthori[sz]ed (?:use|review|copying|disclosure)"),
    *("viruses", "liability", "originated from outside", "do not click links"),
    *("confidentie", "destinataire", "par erreur", "expéditeur", "interdite"),
    *("vertraulich", "adressat", "irrtümlich", "den absender", "nicht gestattet", "geschützte"),
    *("confidencial", "destinatario", "por error", "remitente", "prohibid"),
)
FOOTER = _any_of(
    r"(?:please )?consider the environment before printing",
    r".{0,80}\bregistered in (?:england|scotland)\b",
    r"pensez à l['’]environnement avant",
    r"bitte denken sie an die umwelt",
    r"antes de imprimir este",
)
