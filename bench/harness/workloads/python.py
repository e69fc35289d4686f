"""The Python package: its worker beside Storm, and its clients beside grpcio's generated stub."""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

import grpc

import drpc
from drpc.v1 import drpc_pb2, drpc_pb2_grpc
from harness.bench import Bench
from harness.callers import client_library
from harness.processes import Process
from harness.results import RATE, Comparison, Sample, Side
from harness.servers import word_count_server
from harness.storm import storm_callers, tuned_storm
from harness.workloads.workers import empty_server

Stub: Any = drpc_pb2_grpc.DrpcStub
OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]

# Calls that are started together. The stub is no faster with more.
AT_ONCE = 256


def worker(bench: Bench) -> Iterator[Comparison]:
    """word-count in a Python worker, 64 in flight, beside Storm."""
    sentence, log = bench.input("sentence"), bench.new_folder() / "log"
    command = (sys.executable, "-c", f"from {__name__} import serve; serve()")
    with empty_server(bench) as (server, env), Process(*command, log=log, env=env) as served:
        served.read_line()
        samples = bench.measure(
            {
                "Python worker": client_library(bench, server, "word-count", sentence, callers=64),
                "Storm, tuned": storm_callers(bench, sentence, 64, tuned_storm),
            }
        )
    yield samples.compare("One sentence, 64 in flight, Python worker", RATE, "Python worker", "Storm, tuned", goal=4)


def serve() -> None:
    words = drpc.Worker()

    @words.function("word-count")
    def word_count(text: str) -> str:
        return f"[[{len(set(text.split()))}]]"

    with words.start() as attachment:
        print("ready", flush=True)
        attachment.wait()


def clients(bench: Bench) -> Iterator[Comparison]:
    """Calls a second from Python, 256 at a time, beside grpcio's generated stub at its best."""
    text, address = bench.input("sentence").read_text(), bench.shared(word_count_server).address
    texts, request = [text] * AT_ONCE, drpc_pb2.ExecuteRequest(function="word-count", args=text)

    def repeat(send: Callable[[], list[str]]) -> Side:
        def side() -> Sample:
            answers, calls, start = set(send()), 0, time.perf_counter()
            while (elapsed := time.perf_counter() - start) < bench.seconds:
                answers.update(send())
                calls += AT_ONCE
            return Sample(" and ".join(answers), {RATE: calls / elapsed})

        return side

    async def open_stub() -> Any:
        return Stub(grpc.aio.insecure_channel(address, OPTIONS))

    async def gather(start: Callable[[], Awaitable[Any]]) -> list[Any]:
        return await asyncio.gather(*[start() for _ in texts])

    async def await_stub() -> list[str]:
        return [(await call).result for call in [async_stub.Execute(request) for _ in texts]]

    with asyncio.Runner() as loop, grpc.insecure_channel(address, OPTIONS) as channel, drpc.Client(address) as client:
        stub, async_stub, async_client = Stub(channel), loop.run(open_stub()), drpc.AsyncClient(address)
        run = loop.get_loop().run_until_complete
        samples = bench.measure(
            {
                "execute_many": repeat(lambda: client.execute_many("word-count", texts)),
                "submit": repeat(lambda: [f.result() for f in [client.submit("word-count", one) for one in texts]]),
                "asyncio tasks": repeat(lambda: run(gather(lambda: async_client.execute("word-count", text)))),
                "grpcio futures": repeat(
                    lambda: [f.result().result for f in [stub.Execute.future(request) for _ in texts]]
                ),
                "grpc.aio": repeat(lambda: run(await_stub())),
            }
        )
    best = max("grpcio futures", "grpc.aio", key=lambda side: sum(samples.figures(side, RATE)))
    for side, goal in (("execute_many", 5), ("submit", 2), ("asyncio tasks", 2)):
        yield samples.compare(f"One sentence, {AT_ONCE} at a time, Python {side}", RATE, side, best, goal=goal)
