"""Makes a blocking and an asyncio method from one blocking definition."""

import asyncio
import copy
import inspect
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

import grpc
from google.protobuf.message import Message

from drpc._endpoint import HASTY_ALWAYS, Credentials, Endpoint, Servers, cause_of_failure, endpoints_of, never_connected
from drpc._errors import InvalidArgumentError, UnavailableError, error_of

P = ParamSpec("P")
T = TypeVar("T")
Response = TypeVar("Response", bound=Message)


class Line:
    """A connection for one admin call. Closing it, from any thread, cancels the call."""

    def __init__(self, endpoints: list[Endpoint], timeout: float | None, *, several: bool) -> None:
        self._endpoints = endpoints
        self._several = several
        self._options: dict[str, Any] = {"metadata": endpoints[0].metadata, "timeout": timeout}
        self._lock = threading.Lock()
        self._channels: dict[str, grpc.Channel] = {}
        self._closed = False

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for channel in self._channels.values():
            channel.close()

    def members(self) -> list[Endpoint]:
        """The servers, if there are several; else none."""
        servers = servers_of(self._endpoints)
        return servers if len(servers) > 1 or len(self._endpoints) > 1 else []

    def unary(self, name: str, request: Message, response: type[Response], member: Endpoint | None = None) -> Response:
        """`name` is SERVICE/METHOD."""
        with self._connected(member) as channel:
            return channel.unary_unary(*_method(name, response))(request, **self._options)

    def upload(self, name: str, requests: Iterator[Message], response: type[Response]) -> Response:
        with self._connected() as channel:
            return channel.stream_unary(*_method(name, response))(requests, **self._options)

    def download(self, name: str, request: Message, response: type[Response]) -> Iterator[Response]:
        with self._connected() as channel:
            yield from channel.unary_stream(*_method(name, response))(request, **self._options)

    @contextmanager
    def _connected(self, member: Endpoint | None = None) -> Iterator[grpc.Channel]:
        servers = [member] if member else servers_of(self._endpoints)
        if len(servers) != 1:
            raise InvalidArgumentError(f"this is for one server, not {len(servers)}; use each()")
        with self._lock:
            if self._closed:
                raise error_of(grpc.StatusCode.CANCELLED, "it was cancelled")
            if (address := servers[0].address) not in self._channels:
                self._channels[address] = servers[0].connect(HASTY_ALWAYS if member or self._several else None)
        try:
            yield self._channels[address]
        except grpc.RpcError as error:
            if never_connected(error):
                cause = cause_of_failure(error.details())
                raise UnavailableError(f"cannot reach {address}: {cause}") from None
            # gRPC's own word for an RPC that comes to a server which is shutting down.
            if error.code() == grpc.StatusCode.CANCELLED and error.details() == "CANCELLED" and not self._closed:
                raise UnavailableError(f"the server at {address} is shutting down") from None
            raise error_of(error.code(), error.details()) from None


def servers_of(endpoints: list[Endpoint]) -> list[Endpoint]:
    """Each once. A name that cannot be looked up stands for itself, and fails when it is used."""
    servers = {}
    for listed in endpoints:
        try:
            servers.update({server.address: server for server in listed.resolve()})
        except OSError:
            servers[listed.address] = listed
    return list(servers.values())


def _method(name: str, response: type[Response]) -> tuple[str, Callable[[Message], bytes], Callable[[bytes], Response]]:
    return f"/drpc.v1.{name}", lambda request: request.SerializeToString(), response.FromString


class Caller:
    def __init__(
        self, servers: Servers = None, *, credentials: Credentials | None = None, timeout: float | None = None
    ) -> None:
        """`servers` and `credentials` are as for Client. `timeout` is in seconds, for each call.

        With several servers, only `each` and `push` work.
        """
        self._endpoints = endpoints_of(servers, credentials)
        self._timeout = timeout
        self._one_of_several = False

    def each(self) -> dict[str, Self]:
        """One of these for each of the servers, by its address."""
        servers = servers_of(self._endpoints)
        each = {server.address: copy.copy(self) for server in servers}
        for server in servers:
            each[server.address]._endpoints, each[server.address]._one_of_several = [server], len(servers) > 1
        return each

    def _open(self) -> Line:
        return Line(self._endpoints, self._timeout, several=self._one_of_several)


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
