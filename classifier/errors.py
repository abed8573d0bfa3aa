"""The errors that are meant for users to read."""


class Refusal(Exception):
    """Input that cannot be used. The message names the cause and, where it can, the cure.

    `field` names the input that is at fault, so that a form can mark it.
    """

    def __init__(self, *args: object, field: str | None = None) -> None:
        super().__init__(*args)
        self.field = field


class Conflict(Refusal):
    """Someone else changed the thing first."""


class Busy(Conflict):
    """A job has the thing for now, so the same request may succeed later."""


class Unavailable(Refusal):
    """Something that the work needs, such as the encoder, cannot be had. Nothing is wrong with the input."""
