"""Makes a blocking and an asyncio method from one blocking definition."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

import grpc
from google.protobuf.message import Message

from drpc._endpoint import Credentials, Endpoint, cause_of_failure, endpoints_of, never_connected
from drpc._errors import InvalidArgumentError, UnavailableError, error_of

P = ParamSpec("P")
T = TypeVar("T")
Response = TypeVar("Response", bound=Message)


class Line:
    """A connection for one admin call. Closing it, from any thread, cancels the call."""

    def __init__(self, endpoint: Endpoint, timeout: float | None) -> None:
        self._address = endpoint.address
        self._channel = endpoint.connect()
        self._options: dict[str, Any] = {"metadata": endpoint.metadata, "timeout": timeout}
        self.close = self._channel.close

    def unary(self, name: str, request: Message, response: type[Response]) -> Response:
        with self._errors():
            return self._channel.unary_unary(*_method(name, response))(request, **self._options)

    def upload(self, name: str, requests: Iterator[Message], response: type[Response]) -> Response:
        with self._errors():
            return self._channel.stream_unary(*_method(name, response))(requests, **self._options)

    def download(self, name: str, request: Message, response: type[Response]) -> Iterator[Response]:
        with self._errors():
            yield from self._channel.unary_stream(*_method(name, response))(request, **self._options)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            if never_connected(error):
                raise UnavailableError(f"cannot reach {self._address}: {cause_of_failure(error.details())}") from None
            raise error_of(error.code(), error.details()) from None


def _method(name: str, response: type[Response]) -> tuple[str, Callable[[Message], bytes], Callable[[bytes], Response]]:
    return f"/drpc.v1.Admin/{name}", lambda request: request.SerializeToString(), response.FromString


class Caller:
    def __init__(
        self, server: str | None = None, *, credentials: Credentials | None = None, timeout: float | None = None
    ) -> None:
        """`server` and `credentials` are as for Client. `timeout` is in seconds, for each call."""
        endpoints = endpoints_of(server, credentials)
        if len(endpoints) != 1:
            raise InvalidArgumentError("name one server, not a list")
        self._open = partial(Line, endpoints[0], timeout)


class Blocking(Caller):
    def _call(self, define: Callable[..., T], /, *args: Any, **named: Any) -> T:
        line = self._open()
        try:
            return define(line, *args, **named)
        finally:
            line.close()

    def _stream(self, define: Callable[..., Iterator[T]], /, *args: Any, **named: Any) -> Iterator[T]:
        line = self._open()
        try:
            yield from define(line, *args, **named)
        finally:
            line.close()


class Awaiting(Caller):
    async def _call(self, define: Callable[..., T], /, *args: Any, **named: Any) -> T:
        line = self._open()
        try:
            return await asyncio.to_thread(define, line, *args, **named)
        finally:
            line.close()

    async def _stream(self, define: Callable[..., Iterator[T]], /, *args: Any, **named: Any) -> AsyncIterator[T]:
        line = self._open()
        try:
            items = define(line, *args, **named)
            while (item := await asyncio.to_thread(lambda: next(items, None))) is not None:
                yield item
        finally:
            line.close()


def _bind(caller: Any, runner: str, define: Callable[..., Any]) -> Any:
    if caller is None:
        return define
    method: Any = partial(getattr(caller, runner), define)
    method.__doc__, method.__signature__ = define.__doc__, inspect.signature(partial(define, None))
    return method


class Rpc(Generic[P, T]):
    """Turns a function of a Line into a method, which an Awaiting caller runs on a thread."""

    def __init__(self, define: Callable[Concatenate[Line, P], T]) -> None:
        self._define = define

    @overload
    def __get__(self, caller: Blocking, owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, caller: Awaiting, owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, caller: Caller, owner: type) -> Any:
        return _bind(caller, "_call", self._define)


class StreamingRpc(Generic[P, T]):
    """Rpc, for a generator."""

    def __init__(self, define: Callable[Concatenate[Line, P], Iterator[T]]) -> None:
        self._define = define

    @overload
    def __get__(self, caller: Blocking, owner: type) -> Callable[P, Iterator[T]]: ...
    @overload
    def __get__(self, caller: Awaiting, owner: type) -> Callable[P, AsyncIterator[T]]: ...
    def __get__(self, caller: Caller, owner: type) -> Any:
        return _bind(caller, "_stream", self._define)
