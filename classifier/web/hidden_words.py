"""Words in an address: a search, a phrase or a counted word.

They may be a customer's, and addresses reach logs and browsers' histories, so they go there encrypted.
They can be read only on their own team's pages, and only until that team's next erasure. Nothing is stored.
"""

import re
from functools import cached_property

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from classifier import access
from classifier.errors import Refusal
from classifier.models import Erasure, Role
from classifier.services import cleaning, encryption
from classifier.web.pages import Request

_PREFIX = "hidden."
_HIDDEN = re.compile(rf"{re.escape(_PREFIX)}[\w=-]{{100,}}", re.ASCII)
SEARCH_BOXES = ("q", "search")
LONGEST_SEARCH = 500


class HiddenWords:
    """Hides and reveals one team's words, at the cost of one query at most. Make one for each request.

    The admin's words are of no one team, so any team's erasure makes them unreadable.
    """

    def __init__(self, team_id: int | None) -> None:
        self._team_id = team_id

    def hide(self, words: str) -> str:
        """Give what stands for the words in an address."""
        return words and _PREFIX + encryption.encrypt(words, purpose=self._purpose)

    def reveal(self, query: QueryDict, *names: str) -> QueryDict:
        """Give the query with the words that these parameters hide. Plain words stay as they are."""
        query = query.copy()
        for name in names:
            if not _HIDDEN.fullmatch(hidden := query.get(name, "")):
                continue
            words = encryption.decrypt(hidden.removeprefix(_PREFIX), purpose=self._purpose)
            if words is None:
                raise Refusal(
                    "The words in this address can no longer be read: it is older than the team's last "
                    "erasure, or was not copied whole. Open the page again from its tab."
                )
            query[name] = words
        return query

    @cached_property
    def _purpose(self) -> str:
        erasures = Erasure.objects.order_by("-pk")
        if self._team_id is not None:
            erasures = erasures.filter(team_id=self._team_id)
        return f"addresses of team {self._team_id} after erasure {erasures.values_list('pk').first()}"


@require_POST
def search(request: Request, slug: str) -> HttpResponse:
    """Take any search form, and lead to its page, `to`, with the form's fields as the query."""
    team = access.team(request.user, slug, Role.VIEWER)
    return _lead_to_results(request, HiddenWords(team.pk))


@require_POST
def admin_search(request: HttpRequest) -> HttpResponse:
    """Do the same for a list in the admin."""
    return _lead_to_results(request, HiddenWords(None))


def _lead_to_results(request: HttpRequest, words: HiddenWords) -> HttpResponse:
    path = request.POST.get("to", "")
    if not path.startswith("/") or not url_has_allowed_host_and_scheme(path, allowed_hosts=None):
        raise Refusal("This search does not say which page it is for.")
    query = QueryDict(mutable=True)
    for name in request.POST:
        value = cleaning.storable(request.POST.get(name, ""))
        if name in SEARCH_BOXES:
            if len(value) > LONGEST_SEARCH:
                raise Refusal(f"A search can have at most {LONGEST_SEARCH} characters.")
            value = words.hide(value)
        if value and name not in ("to", "csrfmiddlewaretoken"):
            query[name] = value
    return redirect(f"{path}?{query.urlencode()}")
