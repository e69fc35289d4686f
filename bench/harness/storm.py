"""Apache Storm: its DRPC server, a cluster that serves word-count, and its own client."""

import json
import socket
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from harness.bench import Bench
from harness.callers import await_function
from harness.processes import PEERS, Process
from harness.results import RATE, Sample, Side, timed
from harness.servers import drpc_server, word_count_server

# Storm answers most calls a second with these, and a single call soonest without.
TUNING = (
    "topology.bolt.wait.progressive.level2.count=0,topology.acker.executors=0,"
    "topology.stats.sample.rate=0.001,topology.disable.loadaware.messaging=true"
)

# Time for three JVMs to compile their hot code.
WARM_UP_SECONDS = 15


def free_port_pair() -> int:
    """A free port whose successor is free too."""
    while True:
        with socket.create_server(("127.0.0.1", 0)) as first, suppress(OSError, OverflowError):
            port: int = first.getsockname()[1]
            socket.create_server(("127.0.0.1", port + 1)).close()
            return port


class Storm:
    """Begins with the client alone, so that the start of the servers can be timed. They end with `stack`.

    The client calls `port`, by default a free one for Storm's own DRPC server.
    """

    def __init__(self, bench: Bench, stack: ExitStack, options: str = "", port: int | None = None) -> None:
        self._stack = stack
        self._folder = bench.new_folder()
        self._options = options
        self._port = port or free_port_pair()
        self.servers: list[Process] = []
        self._client = self._start("loads", self._port)
        self._client.read_line()

    def _start(self, command: str, port: int) -> Process:
        env = {"PEERS_JAVA_OPTS": f"-Djava.io.tmpdir={self._folder} {self._options}"}
        process = Process(PEERS / "storm" / "run", command, port, log=self._folder / f"{command}.log", env=env)
        return self._stack.enter_context(process)

    def start_servers(self, topology: str = "serve") -> None:
        self.servers = [self._start("gateway", self._port), self._start(topology, self._port + 1)]
        for server in self.servers:
            server.read_line()

    def start_topology(self, invocations_port: int) -> None:
        self.servers = [self._start("serve", invocations_port)]
        self.servers[0].read_line()

    def warm_up(self, bench: Bench) -> "Storm":
        with self.awake():
            self.load(bench.input("sentence"), callers=64, seconds=WARM_UP_SECONDS)
        return self

    def load(self, args: Path, callers: int, seconds: float, function: str = "word-count") -> Sample:
        request = {"function": function, "file": str(args), "callers": callers, "seconds": seconds}
        timing = json.loads(self._client.ask(json.dumps(request)))
        latency = timed(timing["result"], timing["p50_us"])
        return Sample(latency.answer, {**latency.figures, RATE: timing["calls_per_second"]})

    @contextmanager
    def awake(self) -> Iterator[None]:
        """An idle Storm keeps polling, so after this block it is suspended, and takes no time from other sides."""
        with ExitStack() as stack:
            for process in (*self.servers, self._client):
                stack.enter_context(process.resumed())
            yield


@contextmanager
def warm_storm(bench: Bench, options: str) -> Iterator[Storm]:
    with ExitStack() as stack:
        storm = Storm(bench, stack, options)
        storm.start_servers()
        yield storm.warm_up(bench)


def default_storm(bench: Bench) -> AbstractContextManager[Storm]:
    return warm_storm(bench, "")


def tuned_storm(bench: Bench) -> AbstractContextManager[Storm]:
    return warm_storm(bench, f"-Dstorm.options={TUNING}")


@contextmanager
def storms_client_alone(bench: Bench) -> Iterator[Storm]:
    """Storm's client, calling our server's own word-count."""
    with ExitStack() as stack:
        yield Storm(bench, stack, port=bench.shared(word_count_server).port("thrift")).warm_up(bench)


@contextmanager
def storm_behind_drpc(bench: Bench) -> Iterator[Storm]:
    """Storm's client and topology, with our server between them. The grace outlasts the times they are suspended."""
    with drpc_server(bench, "--invocations-port", 0, "--invocations-grace", "1h") as server, ExitStack() as stack:
        storm = Storm(bench, stack, port=server.port("thrift"))
        storm.start_topology(server.port("invocations"))
        await_function(server, "word-count")
        yield storm.warm_up(bench)


def storm_callers(
    bench: Bench, args: Path, callers: int, start: Callable[[Bench], AbstractContextManager[Storm]] = default_storm
) -> Side | None:
    if not bench.with_java:
        return None
    storm = bench.shared(start)

    def side() -> Sample:
        with storm.awake():
            return storm.load(args, callers, bench.seconds)

    return side
