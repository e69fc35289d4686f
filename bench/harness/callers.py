"""The ways of calling a server. Each gives a side to measure."""

import re
import time
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection
from math import ceil
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import quote

from harness.bench import Bench
from harness.processes import BIN, PATIENCE_SECONDS, BenchError, json_output, output
from harness.results import MICROSECONDS, RATE, Sample, Side, timed
from harness.servers import Server

# h2load is given a number of calls, as one that is stopped by the clock leaves some half counted.
H2LOAD_CALLS_PER_SECOND = 80_000


def answer_of(server: Server, result: str, args: Path) -> str | None:
    if not server.is_echo:
        return result
    if result != args.read_text() + "!":
        raise BenchError(f"the echo answered {result[:100]!r}")
    return None


def stock_calls(server: Server, function: str, args: Path, seconds: float) -> dict[str, Any]:
    return json_output(BIN / "bench-grpc-caller", server.address, function, args, seconds)


def stock_caller(bench: Bench, server: Server, function: str, args: Path) -> Side:
    """One caller on gRPC's generated C++ stub."""

    def side() -> Sample:
        timing = stock_calls(server, function, args, bench.seconds)
        return timed(answer_of(server, timing["result"], args), timing["p50_us"])

    return side


def execute(server: Server, function: str, args: Path) -> str:
    return output(BIN / "drpc", "execute", function, "--args-file", args, "--server", server.address)


def client_library(bench: Bench, server: Server, function: str, args: Path, callers: int) -> Side:
    def side() -> Sample:
        load = ("--callers", callers, "--seconds", bench.seconds, "--server", server.address)
        timing = json_output(BIN / "drpc", "bench", function, "--args-file", args, *load, "--json")
        if timing["errors"]:
            raise BenchError(f"{timing['errors']} calls of {function} failed")
        figures = {RATE: timing["calls_per_second"], **timed(None, timing["p50_us"]).figures}
        return Sample(execute(server, function, args), figures)

    return side


def grpc_frame(*fields: str) -> bytes:
    """A message whose fields 1, 2 and so on are these short strings, as it travels."""
    message = b""
    for number, text in enumerate(fields, 1):
        data = text.encode()
        assert len(data) < 128, "a longer field's length takes more than one byte"
        message += bytes([number << 3 | 2, len(data)]) + data
    return b"\0" + len(message).to_bytes(4) + message


def h2load_rate(summary: str, calls: int, reply: bytes) -> float:
    """A failed gRPC call is HTTP 200 too, but has no body; so all succeeded only if the bodies add up."""
    found = re.search(r"finished in \S+, ([\d.]+) req/s.* (\d+) succeeded.*\((\d+)\) data", summary, re.DOTALL)
    if not found or (int(found[2]), int(found[3])) != (calls, calls * len(reply)):
        raise BenchError(f"expected {calls} replies of {len(reply)} bytes, but h2load says:\n{summary}")
    return float(found[1])


def h2load(bench: Bench, server: Server, function: str, args: Path) -> Side:
    """Unary calls, 16 at a time on each of 4 connections."""
    request = bench.new_folder() / "request"
    request.write_bytes(grpc_frame(function, args.read_text()))
    calls = round(bench.seconds * H2LOAD_CALLS_PER_SECOND)
    headers = ("-H", "content-type: application/grpc", "-H", "te: trailers")
    url = f"http://{server.address}/drpc.v1.Drpc/Execute"

    def side() -> Sample:
        result = stock_calls(server, function, args, seconds=0)["result"]
        summary = output("h2load", "-c4", "-m16", "-n", calls, "-d", request, *headers, url)
        return Sample(answer_of(server, result, args), {RATE: h2load_rate(summary, calls, grpc_frame(result))})

    return side


def post(connection: HTTPConnection, function: str, args: bytes) -> tuple[int, bytes]:
    connection.request("POST", f"/drpc/{function}", args)
    response = connection.getresponse()
    return response.status, response.read()


def await_function(server: Server, function: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    with closing(HTTPConnection(server.doors["http"])) as connection:
        while post(connection, function, b"")[0] == HTTPStatus.NOT_FOUND:
            if time.monotonic() > deadline:
                raise BenchError(f"nothing came to serve {function}")
            time.sleep(0.1)


def http_calls(server: Server, function: str, args: Path, seconds: float) -> Sample:
    """One caller, who makes at least one call."""
    body, end = args.read_bytes(), time.perf_counter() + seconds
    times: list[float] = []
    with closing(HTTPConnection(server.doors["http"])) as connection:
        while not times or time.perf_counter() < end:
            start = time.perf_counter()
            status, result = post(connection, function, body)
            times.append(time.perf_counter() - start)
            if status != HTTPStatus.OK:
                raise BenchError(f"{function} failed: {result!r}")
    return timed(result.decode(), median(times) * 1e6)


def http_caller(bench: Bench, server: Server, function: str, args: Path) -> Side:
    """One caller, h2load, whose mean time this is."""
    url = f"http://{server.doors['http']}/drpc/{function}"

    def side() -> Sample:
        first = http_calls(server, function, args, seconds=0)
        calls = ceil(bench.seconds * 1e6 / first.figures[MICROSECONDS])
        summary = output("h2load", "--h1", "-c1", "-n", calls, "-d", args, url)
        return timed(first.answer, 1e6 / h2load_rate(summary, calls, str(first.answer).encode()))

    return side


def http_load(bench: Bench, server: Server, function: str, args: Path, *, pipelined: bool) -> Side:
    """64 calls in flight: a POST on each of 64 connections, or 16 GETs on each of 4, as h2load pipelines no POST."""
    calls = round(bench.seconds * H2LOAD_CALLS_PER_SECOND * 2)
    url = f"http://{server.doors['http']}/drpc/{function}"
    load = ("-c4", "-m16", f"{url}/{quote(args.read_text())}") if pipelined else ("-c64", "-d", str(args), url)

    def side() -> Sample:
        result = str(http_calls(server, function, args, seconds=0).answer)
        summary = output("h2load", "--h1", "-n", calls, *load)
        return Sample(result, {RATE: h2load_rate(summary, calls, result.encode())})

    return side
