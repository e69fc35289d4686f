"""A server, as clients, workers and the admin client reach it."""

import os
import re
import socket
import ssl
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from ipaddress import IPv4Address, ip_address
from pathlib import Path

import grpc

from drpc._errors import InvalidArgumentError

FilePath = str | os.PathLike[str]
Servers = str | Sequence[str] | None

_LONGEST_TOKEN = 4096
_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    ("grpc.enable_retries", 0),
    # gRPC would send even a call to this machine through $http_proxy.
    ("grpc.enable_http_proxy", 0),
    # A shared connection would bring gRPC's back-off from earlier failures.
    ("grpc.use_local_subchannel_pool", 1),
    # A server that vanished without closing its connection would otherwise hold its calls for good.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.http2.max_pings_without_data", 0),
)
# For a server that is one of several. Despite its name, this is how long an attempt to connect may take.
HASTY_CONNECTING = {"grpc.min_reconnect_backoff_ms": 3000}
# Servers refuse pings that come much more often.
HASTY_ALWAYS = {
    **HASTY_CONNECTING,
    "grpc.keepalive_time_ms": 6000,
    "grpc.keepalive_timeout_ms": 3000,
    "grpc.http2.ping_timeout_ms": 3000,
}


@dataclass(frozen=True, kw_only=True)
class Credentials:
    """What is left out comes from the environment, as it does for the `drpc` command."""

    token: str | None = field(default=None, repr=False)
    """By default $DRPC_TOKEN or, on loopback, the default data folder's. An empty string sends none."""
    token_file: FilePath | None = None
    plaintext_token: bool = False
    """Lets the token go to another machine without TLS."""
    tls: bool = False
    """Uses TLS, trusting gRPC's own list of authorities. Any of the three files below turns TLS on too."""
    ca: FilePath | None = None
    certificate: FilePath | None = None
    key: FilePath | None = None


@dataclass(frozen=True)
class Endpoint:
    address: str
    token: str = field(repr=False)
    tls: grpc.ChannelCredentials | None = None
    scheme: str = "dns:///"
    authority: str = ""
    """The NAME:PORT that the address was found under, if any, which the server's certificate must have."""

    def connect(self, haste: Mapping[str, int] | None = None) -> grpc.Channel:
        named = {"grpc.default_authority": self.authority} if self.authority else {}
        target, options = self.scheme + self.address, list({**dict(_OPTIONS), **(haste or {}), **named}.items())
        return grpc.secure_channel(target, self.tls, options) if self.tls else grpc.insecure_channel(target, options)

    @property
    def is_name(self) -> bool:
        with suppress(ValueError):
            ip_address(self.address.rpartition(":")[0].strip("[]"))
            return False
        return bool(self.scheme) and not _is_loopback(self.address)

    def resolve(self) -> list["Endpoint"]:
        """The servers that it stands for. A machine has an address in each family, so only one family counts.

        Raises OSError if it is a name that cannot be looked up.
        """
        if not self.is_name:
            return [self]
        host, _, port = self.address.rpartition(":")
        found = socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)
        v4 = {f"{address[0]}:{port}" for family, *_, address in found if family == socket.AF_INET}
        v6 = {f"[{address[0]}]:{port}" for family, *_, address in found if family == socket.AF_INET6}
        if len(v4) == len(v6) == 1:  # For one machine, gRPC tries each of its addresses.
            return [self]
        addresses = sorted(v6 if len(v6) > len(v4) else v4)
        return [replace(self, address=address, authority=self.address) for address in addresses]

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        return (("authorization", f"Bearer {self.token}"),) if self.token else ()


def endpoints_of(servers: Servers, credentials: Credentials | None) -> list[Endpoint]:
    """Reads HOST:PORT[,HOST:PORT...] and the credentials. Refuses to send a token across a network in the clear."""
    given = credentials or Credentials()
    if servers is None:
        servers = os.environ.get("DRPC_SERVER") or "127.0.0.1:3770"
    addresses = [address.strip() for address in (servers if isinstance(servers, str) else ",".join(servers)).split(",")]
    for address in addresses:
        parts = re.fullmatch(r"[^/]+:([0-9]{1,5})", address)
        if not parts or not 1 <= int(parts[1]) <= 65_535:
            raise InvalidArgumentError(f"the server {address!r} is not HOST:PORT")
    remote = [address for address in addresses if not _is_loopback(address)]
    token, tls = _token(given, on_loopback=not remote), _tls(given)
    if not re.fullmatch("[!-~]*", token):
        raise InvalidArgumentError("the token must be printable ASCII characters, with no space")
    if token and remote and not tls and not given.plaintext_token:
        raise InvalidArgumentError(f"the token would go to {remote[0]!r} in the clear; use TLS, or set plaintext_token")
    return [Endpoint(address, token, tls) for address in dict.fromkeys(addresses)]


def never_connected(error: grpc.RpcError) -> bool:
    """Whether the RPC failed before it left this process."""
    unavailable = error.code() == grpc.StatusCode.UNAVAILABLE
    return unavailable and (error.details() or "").startswith("failed to connect to all addresses")


def cause_of_failure(details: str | None) -> str:
    """The end of gRPC's text for a failed connection, without its words on the addresses that it tried."""
    return (details or "it is not a DRPC server").rpartition(": ")[2]


@contextmanager
def reading(path: FilePath) -> Iterator[Path]:
    """Turns a failure to read the file into an error that starts with its name."""
    try:
        yield Path(path)
    except OSError as error:
        raise InvalidArgumentError(f"{error.filename or os.fspath(path)}: {error.strerror}") from None


def read_file(path: FilePath, max_bytes: int) -> bytes:
    with reading(path) as readable, readable.open("rb") as file:
        content = file.read(max_bytes + 1)
    if len(content) > max_bytes:
        raise InvalidArgumentError(f"{os.fspath(path)}: over the limit of {max_bytes} bytes")
    return content


def _is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0]
    with suppress(ValueError):
        return IPv4Address(host).is_loopback
    return host.lower() in ("[::1]", "localhost")


def _token(given: Credentials, *, on_loopback: bool) -> str:
    if given.token is not None:
        return given.token
    if given.token_file is not None:
        return _read_token(given.token_file)
    token = os.environ.get("DRPC_TOKEN", "")
    if on_loopback and not token:
        state = Path(os.environ.get("XDG_STATE_HOME", ""))
        with suppress(InvalidArgumentError, RuntimeError):
            return _read_token((state if state.is_absolute() else Path.home() / ".local/state") / "drpc/admin.token")
    return token


def _read_token(path: FilePath) -> str:
    token = read_file(path, _LONGEST_TOKEN).decode("utf-8-sig", "replace").strip()
    if not token:
        raise InvalidArgumentError(f"{os.fspath(path)}: the file holds no token")
    return token


def _tls(given: Credentials) -> grpc.ChannelCredentials | None:
    ca = given.ca or os.environ.get("DRPC_TLS_CA")
    certificate = given.certificate or os.environ.get("DRPC_TLS_CERT")
    key = given.key or os.environ.get("DRPC_TLS_KEY")
    if not (given.tls or ca or certificate or key):
        return None
    if bool(certificate) != bool(key):
        raise InvalidArgumentError("TLS needs both a certificate and its key")
    contents = [read_file(path, 4 << 20) if path else None for path in (ca, key, certificate)]
    # gRPC takes any bytes, and then fails to connect without saying why.
    check = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        for path in filter(None, (ca, certificate)):
            complaint = f"{path}: not a PEM certificate"
            check.load_verify_locations(path)
        if certificate:
            complaint = f"{key}: not the unencrypted PEM key of {certificate}"
            check.load_cert_chain(certificate, key, password="")
    except ssl.SSLError:
        raise InvalidArgumentError(complaint) from None
    return grpc.ssl_channel_credentials(*contents)
