"""Calls, serves and deploys the functions of a drpc-server."""

from drpc._admin.admin import Admin, AsyncAdmin
from drpc._client.asynchronous import AsyncClient
from drpc._client.blocking import Client
from drpc._endpoint import Credentials
from drpc._errors import (
    AlreadyExistsError,
    BinaryReplyError,
    CancelledError,
    DeadlineExceededError,
    DrpcError,
    FailedPreconditionError,
    InternalError,
    InvalidArgumentError,
    NotFoundError,
    PermissionDeniedError,
    ResourceExhaustedError,
    UnauthenticatedError,
    UnavailableError,
)
from drpc._rows import Rows
from drpc._trace import trace
from drpc._worker.call import WorkerCall, current_call
from drpc._worker.counters import counter
from drpc._worker.worker import Worker, arguments

__all__ = [
    "Admin",
    "AlreadyExistsError",
    "AsyncAdmin",
    "AsyncClient",
    "BinaryReplyError",
    "CancelledError",
    "Client",
    "Credentials",
    "DeadlineExceededError",
    "DrpcError",
    "FailedPreconditionError",
    "InternalError",
    "InvalidArgumentError",
    "NotFoundError",
    "PermissionDeniedError",
    "ResourceExhaustedError",
    "Rows",
    "UnauthenticatedError",
    "UnavailableError",
    "Worker",
    "WorkerCall",
    "arguments",
    "counter",
    "current_call",
    "trace",
]
