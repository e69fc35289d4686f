"""What the blocking and asyncio clients share."""

import weakref
from collections.abc import Callable

from drpc._client.call import Args, Call, Request
from drpc._client.router import Router
from drpc._endpoint import Credentials, Servers, endpoints_of


class BaseClient:
    def __init__(
        self,
        servers: Servers = None,
        *,
        credentials: Credentials | None = None,
        timeout: float | None = None,
        wait_for_server: bool = False,
    ) -> None:
        """Connects at the first call.

        Args:
            servers: "HOST:PORT[,HOST:PORT...]" or a list of them; by default $DRPC_SERVER, or else 127.0.0.1:3770.
                A DNS name stands for all its addresses. With several, a call may write only states in a shared store.
            timeout: Seconds, for calls that give none. With neither, the server's default holds.
            wait_for_server: While no server can be reached, calls wait for one instead of failing.
        """
        self._router = Router(endpoints_of(servers, credentials), wait_for_server=wait_for_server)
        self._default_timeout = timeout
        # The collector may run on a thread that holds the router's lock, so the router's own thread does the closing.
        weakref.finalize(self, self._router.soon, self._router.close).atexit = False

    def close(self) -> None:
        """Cancels the calls that are outstanding, and any later one."""
        self._router.close()

    def _timeout(self, given: float | None) -> float | None:
        return self._default_timeout if given is None else given

    def _call(
        self, function: str, args: Args, returns: type, timeout: float | None, done: Callable[[list[Call]], object]
    ) -> Call:
        return Call(Request(function, returns, self._timeout(timeout), done), args)
