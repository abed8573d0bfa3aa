from playwright.sync_api import expect

from tests.browser import steps
from tests.support.sites import PASSWORD


def test_an_owner_invites_a_newcomer_who_joins_and_later_leaves(shared_site, new_page):
    owner, newcomer = new_page(), new_page()
    steps.sign_in(owner, shared_site)
    steps.follow(owner, "Members")
    steps.press(owner, "Make a link")
    newcomer.goto(owner.get_by_label("Invitation link").input_value())
    newcomer.get_by_label("Username").fill("newcomer")
    newcomer.get_by_label("Password", exact=True).fill(PASSWORD)
    newcomer.get_by_label("Password confirmation").fill(PASSWORD)
    steps.press(newcomer, "Create account and join")
    expect(newcomer.get_by_text("Your role is labeller")).to_be_visible()

    steps.press(owner, "Make a link")
    expect(owner.get_by_label("Role of newcomer", exact=True)).to_be_visible()
    steps.check_page(owner)

    steps.follow(newcomer, "Members")
    steps.follow(newcomer, "Leave")
    steps.press(newcomer, "Leave")
    expect(newcomer.get_by_role("heading", name="You are not in a team yet")).to_be_visible()
    steps.check_page(newcomer)


def test_the_admins_scripts_work_under_the_content_security_policy(shared_site, page):
    steps.sign_in(page, shared_site)
    page.goto(f"{shared_site.address}/admin/classifier/membership/add/")
    page.locator(".field-team .select2").click()
    page.get_by_role("option", name="My team").click()
    page.goto(f"{shared_site.address}/admin/classifier/classifier/?q=movie")
    page.locator("#action-toggle").check()
    page.locator("select[name=action]").select_option("retrain")
    page.locator("button[name=index]").click()
    expect(page.get_by_text("Began to retrain “Movie reviews”.")).to_be_visible()
