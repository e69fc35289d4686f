"""Calls, streams, jobs and deploys run together through faults. docs/development.md has the variables."""

import os
import random
import resource
import signal
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from statistics import median

import pytest
from checkout import BIN
from cutter import Cutter
from users import TOPOLOGY, USERS
from waiting import PATIENCE, repeating, until

import drpc

SECONDS = float(os.environ.get("DRPC_SOAK_SECONDS", "15"))
SEED = int(os.environ.get("DRPC_SOAK_SEED", "1"))

WORKER = f"""#!{sys.executable}
import drpc
worker = drpc.Worker()
worker.function("double")(lambda number: 2 * int(number))
worker.run()
"""


@pytest.fixture
def server(drpc_servers, tmp_path, monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", str(BIN / "libfull_disk.so"))
    monkeypatch.setenv("DRPC_FULL_DISK", str(tmp_path / "full"))
    return drpc_servers()


class Trial:
    """The faults, and the users whose loops must come through them."""

    def __init__(self, server, cutter, users, loops):
        self.server, self.cutter, self.users, self.loops = server, cutter, users, loops
        self.random = random.Random(SEED)

    def kill_server(self):
        self.server.restart()

    def kill_worker(self):
        with suppress(ProcessLookupError):
            os.kill(until(lambda: self.server.admin.status("doubler").workers[0].pid), signal.SIGKILL)

    def cut_connections(self):
        self.cutter.cut()

    def fill_disk(self):
        """No file may grow, and yet everyone must get an answer. The manual's remedy is room and a restart."""
        for user in self.users:
            user.last_failure = None
        full = Path(os.environ["DRPC_FULL_DISK"])
        full.touch()
        self.wait(lambda: any("takes no more writes" in str(user.last_failure) for user in self.users))
        attempts = {user: user.attempts for user in self.users}
        self.wait(lambda: all(user.attempts > before + 1 for user, before in attempts.items()))
        full.unlink()
        self.server.process.terminate()
        assert self.server.process.wait(PATIENCE) == 0, self.server.log.read_text()[-2000:]
        self.server.restart()

    def endure(self, faults, seconds):
        """Every user must get work done between one fault and the next. Gives the median footprint."""
        footprints = []
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            for fault in self.random.sample(faults, len(faults)):
                fault()
                goals = {user: user.done + self.random.randint(2, 3) for user in self.users}
                self.wait(lambda goals=goals: all(user.done >= goal for user, goal in goals.items()))
                footprints.append(footprint(self.server))
        return [median(figures) for figures in zip(*footprints, strict=True)]

    def wait(self, condition):
        failures = lambda: [(type(user).__name__, user.attempts, user.done, user.last_failure) for user in self.users]  # noqa: E731
        until(lambda: condition() or any(loop.done() for loop in self.loops), failures)
        for loop in self.loops:
            if loop.done():
                loop.result()


def footprint(server):
    """Resident megabytes, open descriptors, and the megabytes of RocksDB's log, which it holds in memory too."""
    process = Path(f"/proc/{server.process.pid}")
    pages = int((process / "statm").read_text().split()[1])
    logged = 0
    for log in server.data_dir.glob("state/*/*.log"):
        with suppress(FileNotFoundError):
            logged += log.stat().st_size
    return pages * resource.getpagesize() / 1e6, len(list((process / "fd").iterdir())), logged / 1e6


def test_a_large_write_meets_a_full_disk(server, topology_file):
    """It is a file of its own, and does not go through RocksDB's log."""
    words = [{"each": {"in": "args", "fn": "split", "out": "word"}}, {"group_by": "word"}]
    count = [
        {"persistent_aggregate": {"state": "n", "fn": "count", "out": "n"}},
        {"aggregate": {"in": "n", "fn": "sum", "out": "sum"}},
    ]
    server.admin.deploy(topology_file({"states": {"n": {}}, "functions": {"count": words + count}}))
    text = " ".join(map(str, range(200_000)))
    assert server.client.execute("count", text) == "[[200000]]"
    full = Path(os.environ["DRPC_FULL_DISK"])
    full.touch()
    with pytest.raises(drpc.UnavailableError, match="No space left"):
        server.client.execute("count", text)
    full.unlink()
    server.process.terminate()
    assert server.process.wait(PATIENCE) == 0
    server.restart()
    assert server.client.execute("count", text) == "[[400000]]"


def test_totals_are_exact_and_the_server_stays_level(server, tmp_path):
    program = tmp_path / "doubler.py"
    program.write_text(WORKER)
    program.chmod(0o755)
    server.admin.deploy_program("doubler", program)
    server.admin.deploy(TOPOLOGY)
    reach = {"credentials": server.credentials, "timeout": PATIENCE}

    with (
        closing(Cutter(server.address)) as cutter,
        drpc.Client(cutter.address, wait_for_server=True, **reach) as client,
    ):
        admin, environment = drpc.Admin(cutter.address, **reach), server.environment() | {"DRPC_SERVER": cutter.address}
        users = [user(client, admin, environment, f"{SEED} {user.__name__}") for user in USERS]
        with repeating(*users) as loops:
            trial = Trial(server, cutter, users, loops)
            mild = [trial.kill_worker, trial.cut_connections]
            trial.endure([*mild, trial.kill_server, trial.fill_disk], SECONDS / 2)
            # A restart would hide a leak, so one process serves the second half.
            eighths = [trial.endure(mild, SECONDS / 8) for _ in range(4)]
        for user in users:
            user.check_totals()

    print(f"footprints: {eighths}; done: { {type(user).__name__: user.done for user in users} }")
    (early_memory, early_files, _), (late_memory, late_files, _) = eighths[1], eighths[3]
    # RocksDB's write buffer fills and empties, by up to 64 MiB.
    assert late_memory < early_memory + 80
    assert late_files < early_files + 10
