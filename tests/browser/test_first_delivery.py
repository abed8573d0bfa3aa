"""The tutorial's walk from nothing to a first delivered message."""

import re

from playwright.sync_api import expect

from tests.browser import steps
from tests.support import smtp
from tests.support.servers import wait_for

MESSAGE = "I was charged twice for my order"


def is_there(link):
    link.page.wait_for_timeout(2_000)
    link.page.reload()
    return link.count() and not link.page.get_by_text("Prepare the sample").count()


def test_a_newcomer_gets_a_message_delivered_and_corrects_it(site, new_page):
    lead = new_page()
    customer = new_page()
    with smtp.MailServer("smtp+tls") as server:
        site.env.update(server.environment)
        steps.sign_in(lead, site.serve())
        model = lead.get_by_role("region", name="Models").get_by_role("link", name="Contact messages")
        wait_for(lambda: is_there(model), "the sample to be prepared", seconds=600)
        model.first.click()
        steps.follow(lead, "Connect")
        steps.follow(lead, "Destinations")
        lead.get_by_label("Address", exact=True).fill("lead@example.org")
        lead.get_by_label("Every label").check()
        lead.get_by_label("The messages that wait in Unsure").check()
        steps.press(lead, "Add the destination")
        steps.press(lead, "Send a test")
        expect(lead.get_by_text("Delivered", exact=True)).to_be_visible()
        steps.check_page(lead)

        steps.follow(lead, "Connect")
        customer.goto(site.address + lead.locator("a[href^='/f/']").get_attribute("href"))
        customer.locator("textarea").fill(MESSAGE)
        steps.press(customer, "Send")
        wait_for(lambda: len(server.mails) == 2, "the message")
        body = server.mails[1].get_content()
        assert MESSAGE in body
        assert "Correct it:" in body

        lead.goto(re.search(r"http://\S+", body)[0])
        expect(lead.get_by_role("heading", name="Where it was sent")).to_be_visible()
        lead.keyboard.press("/")
        lead.keyboard.type("Complaints\n")
        wait_for(lambda: len(server.mails) == 3, "the correction")
        assert server.mails[2]["X-ClearBayes-Label"] == "Complaints"
