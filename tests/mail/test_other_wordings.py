"""The rules hold for a kind of mail, whatever its wording."""

import pytest

from classifier import mail
from classifier.mail import evidence
from tests.mail.other_wordings import CASES, GUESSED


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_mail_is_read_as_its_sender_meant_it(case):
    read = mail.read(case.raw)
    assert read.is_automatic == case.is_robots
    assert case.reply_to in (None, read.reply_to)
    for with_subject, text in [(True, read.text), (False, read.body)]:
        stored = evidence.text_to_store(read, with_subject=with_subject)
        found = mail.cut(stored)
        assert case.keeps in (" ".join(found.guesses) if case.name in GUESSED else found.message)
        assert not case.drops or case.drops not in found.message
        assert evidence.as_written(stored) == text
