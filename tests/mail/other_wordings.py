"""More mails of the sample mails' kinds, in other wordings, programs and languages. A model wrote them."""

# ruff: noqa: E501

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    """`keeps` must be read and `drops` must not. `reply_to` is checked where it is given."""

    name: str
    raw: bytes
    keeps: str = ""
    drops: str = ""
    is_robots: bool = False
    reply_to: str | None = None


def mail(body, subject="Help", *, more="", sender="Ann <ann@gmail.com>", kind="text/plain; charset=utf-8"):
    head = f"From: {sender}\nTo: help@shop.example\nSubject: {subject}\n{more}Content-Type: {kind}\n\n"
    return head.encode() + (body if isinstance(body, bytes) else body.encode())


def reply(body, subject="Re: Your order", **rest):
    return mail(body, subject, more="In-Reply-To: <1@shop.example>\n", **rest)


def parts(kind, *each, boundary="b1"):
    body = "".join(f"--{boundary}\nContent-Type: {part}\n" for part in each) + f"--{boundary}--\n"
    return mail(body, kind=f"multipart/{kind}; boundary={boundary}")


def encoded(text, codec, label):
    return mail(text.encode(codec), kind=f"text/plain; charset={label}" if label else "text/plain")


def form(body, **rest):
    return mail(body, "New enquiry", sender="Site <wordpress@shop.example>", **rest)


def handed_on(body, subject):
    return mail(body, subject, sender="Bo <bo@shop.example>", more="In-Reply-To: <1@example.org>\n")


HTML = "text/html; charset=utf-8"
LOST = "The parcel was left in the rain and the books are ruined."
OURS = "We have refunded the duplicate payment."
LINK = "https://urldefense.com/v3/__https://shop.example/o/1__;!!" + "Ab3x9Q" * 14 + "$"
OUTLOOK = (
    "From: Shop <help@shop.example>\nSent: Monday, March 4, 2024 10:02 AM\nTo: Ann\nSubject: Your order\n\n"
)
CUSTOMERS = f"From: Eva <eva@example.org>\nSent: 04 March 2024 10:02\nTo: Bo\nSubject: Books\n\n{LOST}"
CARD = "Ann Lee\nOffice Manager\nLee & Co\n+44 20 7946 0000"


def kept(name, raw, keeps="ruined", **rest):
    return Case(name, raw, keeps, **rest)


def quoting(name, introduction, subject="Re: Your order"):
    return Case(name, reply(f"{LOST}\n\n{introduction}\n{OURS}", subject), "ruined", "refunded")


def bannered(name, banner, drops):
    return Case(name, mail(f"{banner}\n{LOST}"), "ruined", drops)


def robot(name, subject, **rest):
    return Case(name, mail("I am away until Monday.", subject, **rest), is_robots=True)


FORMS = [
    kept(
        "form with four header lines",
        form(
            f"From: Eva <eva@example.org>\nTo: Support\nDate: 4 March 2024 10:02\nSubject: Books\n\nMessage Body:\n{LOST}\n\n--\nThis e-mail was sent from a contact form on Shop"
        ),
        reply_to="eva@example.org",
    ),
    kept(
        "German form",
        form(
            f"Neue Anfrage\n\nVon: Eva\nE-Mail: eva@example.org\nDatum: 04.03.2024\nBetreff: Bücher\nNachricht: {LOST}"
        ),
        reply_to="eva@example.org",
    ),
    kept(
        "form whose subject begins with Re",
        mail(
            f"From: Eva <eva@example.org>\nDate: 4 March 2024\nSubject: Re: order 12\n\n{LOST}",
            "Re: order 12",
            sender="wordpress@shop.example",
        ),
        reply_to="eva@example.org",
    ),
    kept(
        "form with an introduction and Re",
        mail(
            f"A visitor has sent a message.\n\nFrom: Eva <eva@example.org>\nDate: 4 March 2024\nSubject: Re: order 12\n\n{LOST}",
            "Re: order 12",
            sender="wordpress@shop.example",
        ),
    ),
    kept(
        "form that says who wrote",
        form(f"New message from your site.\n\nEva Marsh (eva@example.org) wrote:\n\n{LOST}"),
        reply_to="eva@example.org",
    ),
    kept(
        "form that quotes who wrote",
        form(f"New message from the site.\n\nEva Marsh <eva@example.org> wrote:\n> {LOST}"),
    ),
    kept(
        "form as a table",
        form(
            f"<table><tr><td>Name</td><td>Eva Marsh</td></tr><tr><td>Email</td><td>eva@example.org</td></tr><tr><td>Message</td><td>{LOST}</td></tr></table>",
            kind=HTML,
        ),
        reply_to="eva@example.org",
    ),
    kept(
        "form with the name first",
        form("You have a new enquiry.\n\nEva Marsh\neva@example.org\n07700 900123\nBooks ruined by rain"),
    ),
]

OWN_WORDS = [
    kept(
        "words after External sender",
        mail("External sender: your courier left it out and the books are ruined\nAnn"),
    ),
    kept(
        "answers in the original",
        reply(f"Answered your questions in the original email.\n\n{OUTLOOK}What happened? ruined"),
    ),
    kept("answers in French", reply(f"Voir mes réponses dans le texte.\n\n{OUTLOOK}Quoi ? ruined")),
    kept(
        "dashes, then a heading",
        mail(f"Hi,\n\nDetails follow.\n--\nOrder Number 1234\nDelivered Monday\n{LOST}"),
    ),
    kept(
        "dashes, then a name and the message",
        mail(f"Hello,\nplease help.\n--\nAnn Lee\nann@example.org\n\n{LOST} Please send new ones."),
    ),
    kept("underscores", mail(f"Second try.\n__\n{LOST}")),
    kept("thanks first", mail(f"Hi Tom,\n\nThank you!\n\n{LOST}\n\nAnn")),
    kept("thanks and a name first", reply(f"Many thanks,\nTom\n\n{LOST}")),
    kept(
        "French thanks first", mail("Bonjour,\nMerci,\nMarie Dupont\nLe colis est arrivé trempé."), "trempé"
    ),
    kept("thanks in the middle", mail("Hi,\nThe refund came.\nThanks\nBut Now\nthe books are ruined")),
    kept("items at the end", mail("Hello,\n\nThese came broken,\nBlue Vase\nGlass Teapot"), "Teapot"),
    kept(
        "new address at the end",
        mail("Hello,\n\nPlease deliver here instead.\n\nAnn Lee\n4 Mill Road\nLeeds\n07700 900123"),
        "deliver here",
    ),
    kept("Chinese after thanks", mail("你好，\n订单号 1234\nThanks\nLi Wei\n包裹被雨淋湿了 请退款"), "退款"),
    kept(
        "postscript with no PS",
        mail(
            f"Hi,\n\nOne question.\n\nRegards,\n{CARD}\n\nForgot to say that the parcel was left in the rain and the books are ruined."
        ),
    ),
    kept(
        "legal complaint",
        mail(
            "Dear Sir,\n\nThis is a formal notice.\n\nThis email is a claim for the ruined books. If you are not able to refund us in 14 days we will go to court.\n\nYours faithfully,\nAnn Lee"
        ),
    ),
    kept(
        "wrong desk",
        mail(
            "Hello,\n\nOrder 1234.\n\nPlease pass this message on if you are not the right team: the books came ruined.\n\nThanks,\nAnn"
        ),
    ),
    kept(
        "German legal complaint",
        mail(
            "Guten Tag,\n\nes reicht.\n\nDiese Nachricht ist eine Mahnung. Wenn Sie nicht bis Freitag zahlen, folgt die Klage.\n\nViele Grüße\nAnna Klein"
        ),
        "Mahnung",
    ),
    kept(
        "the courier wrote",
        mail(f"Hello,\n\nOn 3 May 2024 at 10:02 the courier wrote:\nDelivered to porch\n\n{LOST}"),
    ),
    kept(
        "the courier wrote, in a reply",
        reply(
            f"Hello Tom,\nthat is wrong.\n\nOn 3 May 2024 at 10:02 the courier wrote:\nDelivered to porch\n\n{LOST}"
        ),
    ),
    kept(
        "German prose with schrieb",
        mail(
            "Hallo,\n\nAm 3. Mai 2024 um 10:02 schrieb mir Ihr Kollege:\nalles gut.\nDie Bücher sind aber nass."
        ),
        "nass",
    ),
    kept(
        "own quotation",
        mail("Hi,\nThe app keeps showing\n> Error 51: card declined\nevery time."),
        "declined",
    ),
    kept(
        "own quotation in a reply",
        reply(
            f"It now says\n\n> Error 51: card declined\n\nOn 3 May 2024 at 10:02, Shop <help@shop.example> wrote:\n> {OURS}"
        ),
        "declined",
        drops="refunded",
    ),
    kept("arrows as bullets", mail("Problems\n> books ruined\n> box open")),
    kept(
        "journey",
        mail(
            "Hi,\nPlease change this ticket.\n\nFrom: London\nTo: Leeds\nDate: 4 March 2024\nSubject: seat\n\nThe train was cancelled."
        ),
        "cancelled",
    ),
    kept(
        "journey in a reply",
        reply(
            "Here it is.\n\nFrom: London\nTo: Leeds\nDate: 4 March 2024 10:02\nSeat: 12\n\nThe train was cancelled."
        ),
        "cancelled",
    ),
    kept(
        "signature box",
        mail(
            f'<div><br></div><div class="gmail_signature">{LOST}<br>Ann Lee<br>07700 900123</div>', kind=HTML
        ),
    ),
    kept(
        "signature box below a greeting",
        mail('<div>Hi</div><div id="Signature"><p>Books Ruined</p><p>Ann Lee</p></div>', kind=HTML),
        "Ruined",
    ),
    kept("typed after Sent from", mail("Sent from my iPhone books are ruined\nAnn")),
    kept("get it working", mail("Hi,\nGet error on Android app login\nAnn"), "login"),
    kept("sent money", mail("Hello\nSent payment from Samsung wallet twice\nplease refund"), "twice"),
    kept(
        "tags in prose",
        mail("The page prints <b>Total</b> and then </div> and nothing else."),
        "nothing else",
    ),
    kept("a tag opens the text", mail("<p> shows on the receipt, and 3 < 5 items came <sigh>"), "items came"),
    kept(
        "an error page is pasted",
        mail("<html> is all that the checkout shows. <title>Error</title> and I cannot pay."),
        "cannot pay",
    ),
    kept(
        "a script is pasted", mail("<script src=x.js> fails to load so I cannot pay, see <b>"), "cannot pay"
    ),
    kept(
        "a warning of the sender's own",
        mail("Warning: someone from outside the family has used the card.\nPlease block it."),
        "used the card",
    ),
    kept("attention", mail("Attention, a payment from outside the UK was taken\nPlease check."), "payment"),
    kept(
        "below the quote, unmarked",
        reply(f"On 3 May 2024 at 10:02, Shop <help@shop.example> wrote:\n{OURS}\n\n{LOST}"),
    ),
    kept(
        "answers next to questions",
        reply(
            f"Hi, I have answered next to your questions.\n\n{OUTLOOK}What happened? The books are ruined."
        ),
    ),
    kept(
        "answers in German",
        reply(
            f"Meine Antworten stehen unten im Text.\n\n{OUTLOOK}Was ist passiert? Alles nass.", "AW: Frage"
        ),
        "nass",
    ),
    kept(
        "answers in yellow", reply(f"Highlighted in yellow.\n\n{OUTLOOK}What happened? The books are ruined.")
    ),
    kept(
        "answers after initials and a colon",
        reply(f"Thanks Tom, all done.\n\n{OUTLOOK}What happened?\nAL: The books are ruined."),
    ),
    kept("as per below", reply(f"Any news on the below?\n\n{CUSTOMERS}")),
]

FORWARDS = [
    kept(
        "forward with no prefix",
        handed_on(f"One for you\n\n{CUSTOMERS}", "Books"),
    ),
    kept(
        "urgent forward",
        handed_on(f"One for you\n\n{CUSTOMERS}", "URGENT FW: Books"),
        reply_to="eva@example.org",
    ),
    kept(
        "tag in braces",
        handed_on(f"One for you\n\n{CUSTOMERS}", "{Spam?} FW: Books"),
        reply_to="eva@example.org",
    ),
    kept(
        "tagged forward",
        handed_on(f"Can you take this one?\n\n{CUSTOMERS}", "EXT: [Ticket 12] Fw: Books"),
        reply_to="eva@example.org",
    ),
    kept(
        "emoji tag",
        handed_on(f"Can you take this one?\n\n{CUSTOMERS}", "⚠ EXTERNAL ⚠ FW: Books"),
        reply_to="eva@example.org",
    ),
    kept(
        "tag with a dash",
        handed_on(f"Can you take this one?\n\n{CUSTOMERS}", "EXTERNAL - FW: Books"),
        reply_to="eva@example.org",
    ),
    kept(
        "tag of two words",
        handed_on(f"Can you take this one?\n\n{CUSTOMERS}", "External Email: FW: Books"),
        reply_to="eva@example.org",
    ),
    kept(
        "forward with its subject changed",
        handed_on(
            f"Can you take this one?\n\n---------- Forwarded message ---------\n{CUSTOMERS}", "For you"
        ),
        reply_to="eva@example.org",
    ),
    kept(
        "Dutch forward",
        handed_on(
            f"Voor jullie.\n\nBegin doorgestuurd bericht:\n\n> Van: Eva <eva@example.org>\n> Datum: 4 maart 2024 om 10:02\n> Aan: Bo\n> Onderwerp: Boeken\n>\n> {LOST}",
            "Boeken",
        ),
        reply_to="eva@example.org",
    ),
    kept(
        "Hungarian forward",
        handed_on(f"Tiétek.\n\n{CUSTOMERS}", "Továbbítás: Books"),
        reply_to="eva@example.org",
    ),
    kept("Turkish forward", handed_on(f"Sizde.\n\n{CUSTOMERS}", "İLT: Books"), reply_to="eva@example.org"),
    kept("Greek forward", handed_on(f"Για εσάς.\n\n{CUSTOMERS}", "ΠΡΘ: Books"), reply_to="eva@example.org"),
    kept(
        "old Thunderbird forward",
        handed_on(f"Yours.\n\n{CUSTOMERS}", "[Fwd: Books]"),
        reply_to="eva@example.org",
    ),
]

QUOTES = [
    quoting("Horde", "Quoting Shop <help@shop.example>:"),
    quoting(
        "Swedish Outlook",
        "Från: Shop <help@shop.example>\nSkickat: den 4 mars 2024 10:02\nTill: Ann\nÄmne: Order\n",
        "SV: Order",
    ),
    quoting(
        "Czech Outlook",
        "Od: Shop <help@shop.example>\nOdesláno: pondělí 4. března 2024 10:02\nKomu: Ann\nPředmět: Order\n",
    ),
    quoting(
        "Czech Outlook with no address",
        "Od: Shop\nOdesláno: pondělí 4. března 2024 10:02\nKomu: Ann\nPředmět: Order\n",
    ),
    quoting(
        "Turkish Outlook",
        "Kimden: Shop <help@shop.example>\nGönderildi: 4 Mart 2024 Pazartesi 10:02\nKime: Ann\nKonu: Order\n",
        "YNT: Order",
    ),
    quoting(
        "Korean Outlook",
        "보낸 사람: Shop <help@shop.example>\n보낸 날짜: 2024년 3월 4일 월요일 오전 10:02\n받는 사람: Ann\n제목: Order\n",
    ),
    quoting(
        "Samsung",
        "-------- Original message --------\nFrom: Shop <help@shop.example>\nDate: 04/03/2024 10:02 (GMT+00:00)\nTo: Ann\nSubject: Order\n",
    ),
    quoting(
        "GMX",
        'Gesendet: Montag, 04. März 2024 um 10:02 Uhr\nVon: "Shop" <help@shop.example>\nAn: ann@gmx.de\nBetreff: Order',
        "Aw: Order",
    ),
    quoting("Yahoo", "On Monday, 4 March 2024 at 10:02:11 GMT, Shop <help@shop.example> wrote:\n"),
    quoting("Zoho", "---- On Mon, 04 Mar 2024 10:02:11 +0000 Shop <help@shop.example> wrote ---\n"),
    quoting("Roundcube", "On 2024-03-04 10:02, Shop wrote:"),
    quoting("Japanese Gmail", "2024年3月4日(月) 10:02 Shop <help@shop.example>:"),
    Case(
        "Orange",
        reply(
            f'{LOST}\n\n> Message du 04/03/24 10:02\n> De : "Shop" <help@shop.example>\n> Objet : Order\n> {OURS}'
        ),
        "ruined",
        "refunded",
    ),
    quoting(
        "Lotus Notes",
        "From:   Shop <help@shop.example>\nTo:     Ann/Acme@Acme\nDate:   04/03/2024 10:02\nSubject:        Order\n",
    ),
    quoting(
        "eM Client",
        '------ Original Message ------\nFrom "Shop" <help@shop.example>\nTo ann@example.org\nDate 04/03/2024 10:02:11\nSubject Order\n',
    ),
]

BANNERS = [
    bannered(
        "banner that begins with Notice",
        "NOTICE: This email is from an external sender. Use caution with links.",
        "external",
    ),
    bannered(
        "banner that names the firm",
        "CAUTION: This email originated from outside of Acme. Do not click links or open attachments unless you recognize the sender and know the content is safe.",
        "originated",
    ),
    bannered(
        "Proofpoint's banner",
        "This Message Is From an External Sender\nThis message came from outside your organization.",
        "External",
    ),
    bannered(
        "banner with other advice",
        "[EXTERNAL EMAIL] This message was sent from outside the company. Think before you click on links or attachments.",
        "outside",
    ),
    bannered(
        "first contact",
        "Some people who received this message don't often get email from ann@gmail.com. Learn why this is important<https://aka.ms/LearnAboutSenderIdentification>",
        "often",
    ),
    bannered(
        "German first contact",
        "Sie erhalten nicht häufig E-Mails von ann@gmail.com. Erfahren Sie, warum dies wichtig ist",
        "häufig",
    ),
    bannered(
        "French banner",
        "ATTENTION : Cet e-mail provient de l'extérieur de l'organisation. Ne cliquez pas sur les liens.",
        "provient",
    ),
    bannered(
        "German banner",
        "ACHTUNG: Diese E-Mail stammt von einem externen Absender. Klicken Sie nicht auf Links oder Anhänge.",
        "stammt",
    ),
    bannered("Proofpoint's link", LINK, "Ab3x9Q"),
    bannered(
        "Mimecast's link",
        "Order <https://protect-eu.mimecast.com/s/AbCdEfGh123456789?domain=shop.example>",
        "AbCdEfGh",
    ),
    kept("Japanese right after a link", mail(f"{LINK}本が濡れていました"), "本が濡れて"),
    kept(
        "title and notice",
        mail(
            f"{LOST}\n\nKind regards\nAnn Lee\nHead of Fraud Prevention\n\nLee Ltd is registered in England under number 123456. Calls about card fraud may be recorded for training."
        ),
        drops="fraud",
    ),
]

BODIES = [
    kept(
        "stub that is longer than the message",
        parts(
            "alternative",
            "text/plain\n\nYour mail app cannot display this message. Open the web version to read it in full.",
            "text/html\n\n<p>Books ruined.</p>",
        ),
        drops="display",
    ),
    kept(
        "stub that names no format",
        parts(
            "alternative",
            "text/plain\n\nPlease view this message in a modern email application to see its full content.",
            f"text/html\n\n<p>{LOST}</p>",
        ),
        drops="modern",
    ),
    kept(
        "German stub",
        parts("alternative", "text/plain\n\nBitte HTML-Ansicht aktivieren.", f"text/html\n\n<p>{LOST}</p>"),
    ),
    kept(
        "empty HTML",
        parts("alternative", f"text/plain\n\n{LOST}", "text/html\n\n<html><body>&nbsp;</body></html>"),
    ),
    kept(
        "HTML that is only the gateway's footer",
        parts("alternative", f"text/plain\n\n{LOST}", "text/html\n\n<p>Scanned by MailGuard</p>"),
    ),
    kept(
        "named HTML body",
        parts(
            "mixed",
            f'text/html; name="message.html"\nContent-Disposition: inline; filename="message.html"\n\n<p>{LOST}</p>',
        ),
    ),
    kept(
        "named body after a picture",
        parts("mixed", "image/png\n\nxx", f'text/plain; name="text_0.txt"\n\n{LOST}'),
    ),
    kept(
        "boundary with equals signs",
        parts("mixed", f"text/plain\n\n{LOST}", boundary="----=_Part_1/2:3"),
        drops="Content-Type",
    ),
    kept(
        "boundary with a space",
        parts("mixed", f"text/plain\n\n{LOST}", boundary="Next Part 1"),
        drops="Content-Type",
    ),
    kept(
        "signed in the clear", parts("signed", f"text/plain\n\n{LOST}", "application/pkcs7-signature\n\nxx")
    ),
    kept(
        "PGP in the text",
        mail(
            f"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{LOST}\n-----BEGIN PGP SIGNATURE-----\n\niQEz\n-----END PGP SIGNATURE-----"
        ),
    ),
    kept(
        "flowed",
        mail("本が濡れ \nていました", kind='text/plain; charset=utf-8; Format="Flowed"; DelSp="Yes"'),
        "濡れていました",
    ),
    kept(
        "flowed with a stuffed line",
        mail("The books are \nruined and\n >5 are wet", kind="text/plain; format=flowed"),
        "are ruined",
    ),
    kept("Korean", encoded("똠방각하 카드를 잃어버렸어요", "cp949", "ks_c_5601-1987"), "똠방각하"),
    kept("Japanese with circled digits", encoded("①カードを紛失しました", "cp932", "Shift_JIS"), "①カード"),
    kept("half-width kana", encoded("ｶｰﾄﾞを紛失しました", "iso2022_jp_ext", "ISO-2022-JP"), "紛失"),
    kept("Hong Kong", encoded("我嘅信用卡唔見咗", "big5hkscs", "big5"), "我嘅信用卡"),
    kept(
        "Russian with no label",
        encoded("Здравствуйте, моя карта была украдена вчера вечером.", "cp1251", ""),
        "украдена",
    ),
    kept("UTF-8 called Latin-1", encoded("Gebühr für März", "utf-8", "iso-8859-1"), "Gebühr"),
    kept("Latin-1 called UTF-8", encoded("Les frais ont été prélevés", "cp1252", "utf-8"), "prélevés"),
    kept("unknown-8bit", encoded("Gebühr für März", "cp1252", "unknown-8bit"), "Gebühr"),
    kept("UTF-7", encoded("Gebühr für März", "utf-7", "unicode-1-1-utf-7"), "Gebühr"),
]

ROBOTS = [
    robot("Gmail's holiday reply", "Away Re: Your order", more="Precedence: bulk\nX-Autoreply: yes\n"),
    robot(
        "Notes",
        "AUTO: Ann Lee is out of the office (returning 04/03/2024)",
        more="Auto-Submitted: auto-generated\n",
    ),
    robot(
        "suffix",
        "Re: Your order (Out of office)",
        more="Auto-Submitted: auto-generated\nIn-Reply-To: <1@shop.example>\n",
    ),
    robot("Exchange with no header", "Out of Office: Your order", more="X-Auto-Response-Suppress: All\n"),
    robot("Norwegian", "Automatisk svar: Your order"),
    robot("Japanese", "自動返信: Your order"),
    robot("Greek", "Αυτόματη απάντηση: Your order"),
    robot(
        "bounce",
        "Mail delivery failed: returning message to sender",
        sender="Mail Delivery System <mail-daemon@mx.example>",
    ),
    robot(
        "Exchange's bounce",
        "Undeliverable: Your order",
        sender="MicrosoftExchange329e71ec88ae4615bbc36ab6ce41109e@acme.example",
    ),
    kept("about auto replies", mail(LOST, "Auto-reply - is that all I get?")),
    kept("an answer to our auto reply", reply(LOST, "Re: Automatic reply: Books")),
    kept(
        "Google Groups",
        mail(
            LOST,
            sender="'Eva' via Help <help@shop.example>",
            more="Precedence: list\nList-Id: <help.shop.example>\nX-Original-Sender: eva@example.org\n",
        ),
        reply_to="eva@example.org",
    ),
    kept(
        "marketplace",
        mail(LOST, more="Auto-Submitted: auto-generated\nX-Auto-Response-Suppress: All\nPrecedence: bulk\n"),
    ),
    kept("undeliverable parcel", mail(LOST, "Undeliverable: my parcel")),
]

CASES = [*FORMS, *OWN_WORDS, *FORWARDS, *QUOTES, *BANNERS, *BODIES, *ROBOTS]
# These look just like a signature or a quote, so they are cut on a guess, which a person may have to decide.
GUESSED = {
    "form with the name first",
    "items at the end",
    "Chinese after thanks",
    "the courier wrote, in a reply",
}
