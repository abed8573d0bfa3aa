"""The one shape of every error: {"error": {"code", "field", "message"}}."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied, RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError

from classifier.errors import Conflict, Refusal, Unavailable
from classifier.services.cells import BadField

CODES = {
    400: "bad_request",
    401: "unauthorised",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "conflict",
    413: "too_large",
    422: "invalid",
    429: "too_many_requests",
    500: "server_error",
    503: "unavailable",
}
REWORDED = {
    "missing": "This field is required.",
    "extra_forbidden": "There is no such field.",
    **dict.fromkeys(["model_type", "model_attributes_type", "dict_type"], "This must be a JSON object."),
}


class ApiError(Exception):
    def __init__(self, status: int, message: str, field: str | None = None, **headers: str) -> None:
        super().__init__(message)
        self.status, self.field, self.headers = status, field, headers


def response(status: int, message: str, field: str | None = None) -> HttpResponse:
    error = {"code": CODES.get(status, "error"), "field": field, "message": message}
    return JsonResponse({"error": error}, status=status, json_dumps_params={"ensure_ascii": False})


@contextmanager
def blaming(field: str, conflict: str | None = None) -> Iterator[None]:
    """A service's refusal becomes an error of this field."""
    try:
        yield
    except Conflict as refusal:
        raise ApiError(409, str(refusal), conflict or field) from None
    except Unavailable:
        raise
    except Refusal as refusal:
        raise ApiError(422, str(refusal), field) from None


def explain(request: HttpRequest, error: Any) -> HttpResponse:
    match error:
        case ApiError():
            answer = response(error.status, str(error), error.field)
            for name, value in error.headers.items():
                answer[name.replace("_", "-")] = value
            return answer
        case ValidationError():
            return invalid(error.errors[0])
        case HttpError():  # ninja raises it for a body that the parser refused
            return response(error.status_code, f"The body is not valid JSON: {error.__cause__}.")
        case RequestDataTooBig():
            limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // settings.MEGABYTE
            return response(413, f"The body is larger than the limit of {limit} MB. Send it in parts.")
        case PermissionDenied():
            return response(403, str(error))
        case Conflict():
            return response(409, str(error))
        case Unavailable():
            return response(503, str(error))
    return response(422, str(error), error.field if isinstance(error, BadField) else None)


def invalid(error: dict[str, Any]) -> HttpResponse:
    """Pydantic's place for a body's field begins with "body" and the name of the view's argument."""
    source, *place = error["loc"]
    field = ".".join(map(str, place[1:] if source == "body" else place))[:300]
    message = REWORDED.get(error["type"]) or error["msg"].removeprefix("Value error, ").rstrip(".") + "."
    if not field and error["type"] != "value_error":
        message = "The body must be a JSON object."
    return response(422, message, field or None)


def passed_on(request: HttpRequest, error: Any) -> HttpResponse:
    raise error


def handle(api: NinjaAPI) -> None:
    """Anything unexpected goes on to the site's own handlers, which use `response` under /api/."""
    for kind in (ApiError, ValidationError, HttpError, RequestDataTooBig, PermissionDenied, Refusal):
        api.add_exception_handler(kind, explain)
    api.add_exception_handler(Exception, passed_on)
