from django.urls import reverse

from classifier.models import User
from classifier.services.people import accounts


def test_a_browser_may_store_no_signed_in_page(movies, signed_in, client):
    address = reverse("examples", args=[movies.pk])
    for headers in ({}, {"HX-Request": "true"}):
        assert "no-store" in signed_in("viewer").get(address, headers=headers)["Cache-Control"]
    assert "Cache-Control" not in client.get(reverse("learn"))


def test_a_reactivated_users_old_browser_stays_signed_out(cast, signed_in):
    viewer = signed_in("viewer")
    editor = signed_in("editor")
    for is_active in (False, True):
        cast.viewer.is_active = is_active
        accounts.update(cast.viewer)
    accounts.update(User.objects.get(username="editor"))
    assert [browser.get("/account/").status_code for browser in (viewer, editor)] == [302, 200]
