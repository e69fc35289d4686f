"""An exception type for each way in which a call fails."""

from grpc import StatusCode


class DrpcError(Exception):
    """A failed call. A worker's function may raise any of these to choose its caller's error."""

    code: StatusCode = StatusCode.UNKNOWN
    request_id: str = ""
    """What the server's logs and console know the call by; empty if the failure is not a server's answer."""


class CancelledError(DrpcError):
    """The call was cancelled, or its client closed."""

    code = StatusCode.CANCELLED


class InvalidArgumentError(DrpcError):
    """The function refused or failed, or a file or setting is bad."""

    code = StatusCode.INVALID_ARGUMENT


class DeadlineExceededError(DrpcError, TimeoutError):
    code = StatusCode.DEADLINE_EXCEEDED


class NotFoundError(DrpcError):
    """There is no such function or deployment."""

    code = StatusCode.NOT_FOUND


class AlreadyExistsError(DrpcError):
    """Another deployment has the function's name."""

    code = StatusCode.ALREADY_EXISTS


class PermissionDeniedError(DrpcError):
    code = StatusCode.PERMISSION_DENIED


class ResourceExhaustedError(DrpcError):
    """A size is over its limit, or the queue is full."""

    code = StatusCode.RESOURCE_EXHAUSTED


class FailedPreconditionError(DrpcError):
    code = StatusCode.FAILED_PRECONDITION


class InternalError(DrpcError):
    code = StatusCode.INTERNAL


class UnavailableError(DrpcError):
    """No server can be reached, the connection broke, the deployment is inactive, or its worker died."""

    code = StatusCode.UNAVAILABLE


class UnauthenticatedError(DrpcError):
    code = StatusCode.UNAUTHENTICATED


_TYPES = {kind.code: kind for kind in DrpcError.__subclasses__()}
_CODES = {code.value[0]: code for code in StatusCode}


class BinaryReplyError(DrpcError):
    """The function ran, but its reply, which is in `data`, is not the text that was asked for."""

    code = StatusCode.FAILED_PRECONDITION
    data = b""


def error_of(code: StatusCode | int, message: str | None, request_id: str = "") -> DrpcError:
    known = code if isinstance(code, StatusCode) else _CODES.get(code, StatusCode.UNKNOWN)
    error = _TYPES.get(known, DrpcError)(message or known.name)
    error.code, error.request_id = known, request_id
    return error
