"""What cannot be undone takes two clicks."""

import lxml.html
import pytest
from django.urls import reverse

from tests.promises import worlds
from tests.promises.routes import PAGES


@pytest.fixture
def things(team, cast):
    return worlds.furnish(team, cast.owner, "quokka")


def test_a_button_that_deletes_for_good_is_folded_away_until_it_is_asked_for(things, signed_in):
    owner = signed_in("owner")
    pages_and_actions = {
        "rules": "rule_delete",
        "tokens": "token_revoke",
        "evaluation": "delete_evaluation",
        "destination": "destination_delete",
        "mailbox": "mailbox_delete",
        "submission": "inbox_delete",
        "form_settings": "form_new_address",
    }
    for page, action in pages_and_actions.items():
        path = reverse(action, args=[things[each] for each in PAGES[action].args.split()])
        drawn = lxml.html.fromstring(owner.get(PAGES[page].address(page, things)).text)
        forms = drawn.xpath("//form[starts-with(@action, $path)]", path=path)
        assert forms, action
        assert all(form.xpath("ancestor::details[not(@open)]") for form in forms), action
