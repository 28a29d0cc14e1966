"""Refusals. Each has a stable code, and a message that names the cause and the fix."""


class EngrainError(Exception):
    """A call that Engrain refused or could not carry out."""

    code = "error"

    def __init__(self, message: str, **details: object) -> None:
        super().__init__(message)
        self.message = message
        self.details = details

    def as_json(self) -> dict[str, object]:
        return {"error": {"code": self.code, "message": self.message, **self.details}}


class Invalid(EngrainError):
    """An argument, file or setting is wrong."""

    code = "invalid_argument"


class SecretRefused(Invalid):
    code = "secret_refused"


class Ambiguous(Invalid):
    """A name fits several records."""

    code = "ambiguous"


class TooLarge(Invalid):
    code = "too_large"


class NotFound(EngrainError):
    """The record does not exist, or the caller may not see it."""

    code = "not_found"


class Conflict(EngrainError):
    """A stale version, or a key or name that is taken."""

    code = "conflict"


class Precondition(EngrainError):
    """The record's state or its kind's rules do not allow the change."""

    code = "failed_precondition"


class Unauthenticated(EngrainError):
    code = "unauthenticated"


class Forbidden(EngrainError):
    code = "forbidden"


class OverQuota(Forbidden):
    code = "over_quota"


class Unavailable(EngrainError):
    """The database, a model or a server cannot be used just now."""

    code = "unavailable"
