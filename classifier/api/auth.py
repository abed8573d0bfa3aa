"""A token's role and rate limit, and the objects of its team. Another team's do not exist for it."""

from typing import TypeVar

from django.conf import settings
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from ninja.security import HttpBearer

from classifier import access
from classifier.api.errors import ApiError
from classifier.models import Classifier, Dataset, Role
from classifier.services import rate_limits
from classifier.services.people import tokens

M = TypeVar("M", bound=Model)


class Request(HttpRequest):
    auth: tokens.Grant


class Token(HttpBearer):
    """The role is checked before the body is read."""

    def __init__(self, needed: Role) -> None:
        super().__init__()
        self.needed = needed

    def __call__(self, request: HttpRequest) -> tokens.Grant:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").strip().partition(" ")
        if scheme.lower() != "bearer":
            raise unauthorised("Send a token in the header “Authorization: Bearer TOKEN”.")
        return self.authenticate(request, secret.strip())

    def authenticate(self, request: HttpRequest, token: str) -> tokens.Grant:
        grant = tokens.authenticate(token)
        if grant is None:
            raise unauthorised("This token is unknown. It may have been revoked, or its maker may have left.")
        if wait := rate_limits.wait(f"token:{grant.token_id}", settings.API_RATE):
            message = f"This token may make {settings.API_RATE:,} requests a minute. Try again in {wait} s."
            raise ApiError(429, message, Retry_After=str(wait))
        access.require(grant.role, self.needed)
        return grant


VIEWER, LABELLER, EDITOR = map(Token, tokens.ROLES)


def unauthorised(message: str) -> ApiError:
    return ApiError(401, message, WWW_Authenticate="Bearer")


def one(rows: QuerySet[M], field: str, missing: str) -> M:
    for found in rows.order_by()[:1]:
        return found
    raise ApiError(404, missing, field)


def datasets(request: Request) -> QuerySet[Dataset]:
    return Dataset.objects.ready().filter(team_id=request.auth.team_id)


def classifiers(request: Request) -> QuerySet[Classifier]:
    return Classifier.objects.ready().filter(team_id=request.auth.team_id)


def dataset(request: Request, name: str) -> Dataset:
    return one(datasets(request).filter(name=name), "name", f"This team has no dataset “{name}”.")


def classifier(request: Request, name: str) -> Classifier:
    return one(classifiers(request).filter(name=name), "name", f"This team has no model “{name}”.")
