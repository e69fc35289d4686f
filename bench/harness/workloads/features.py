"""Each kind of step, through each door and client, on a small and a large argument."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter

import grpc

import drpc
from drpc.v1 import drpc_pb2
from harness.bench import Bench
from harness.callers import client_library, http_caller, stock_caller
from harness.processes import TOPOLOGIES
from harness.results import MICROSECONDS, MILLISECONDS, Comparison, Sample, timed
from harness.servers import drpc_server
from harness.storm import Storm
from harness.workloads.python import OPTIONS, Stub

FEATURES = ("write", "look-up", "update", "join", "sort", "lua", "call")
STOCK = "stock gRPC client"


def python_calls(execute: Callable[[str, str], str], function: str, args: Path, seconds: float) -> Sample:
    data, end = args.read_bytes(), perf_counter() + seconds
    times: list[float] = []
    while not times or perf_counter() < end:
        text = data.decode()  # Python keeps the encoding of a text that it has sent before.
        start = perf_counter()
        result = execute(function, text)
        times.append(perf_counter() - start)
    return timed(result, median(times) * 1e6)


def by_door(whole: Bench) -> Iterator[Comparison]:
    """States, a join, a sort, Lua and nested calls through each door and client, beside the stock gRPC client."""
    bench = whole.lasting(whole.seconds / 10)
    with ExitStack() as stack:
        server = stack.enter_context(drpc_server(bench, "--deploy", TOPOLOGIES / "features.yaml"))
        client = stack.enter_context(drpc.Client(server.address))
        stub = Stub(stack.enter_context(grpc.insecure_channel(server.address, OPTIONS)))

        def on_stub(function: str, text: str) -> str:
            return str(stub.Execute(drpc_pb2.ExecuteRequest(function=function, args=text)).result)

        storm = Storm(bench, stack, port=server.port("thrift")) if bench.with_java else None
        if storm:
            storm.load(bench.input("sentence"), callers=1, seconds=3, function="sort")
        for size, name, metric in (("one sentence", "sentence", MICROSECONDS), ("3.8 MB", "cyrillic", MILLISECONDS)):
            args = bench.input(name)
            for function in FEATURES:
                doors = {
                    "our C++ client": client_library(bench, server, function, args, callers=1),
                    "HTTP": http_caller(bench, server, function, args),
                    "Storm's client": partial(storm.load, args, 1, bench.seconds, function) if storm else None,
                }
                python = {
                    who: partial(python_calls, execute, function, args, bench.seconds)
                    for who, execute in (("Python", client.execute), ("grpcio", on_stub))
                }
                samples = bench.measure({STOCK: stock_caller(bench, server, function, args), **doors, **python})
                for door in (door for door, side in doors.items() if side):
                    yield samples.compare(f"{function}, {size}, {door}", metric, door, STOCK, goal=0.5)
                yield samples.compare(f"{function}, {size}, Python", metric, "Python", "grpcio", goal=0.5)
