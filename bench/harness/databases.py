"""A real Redis and a real PostgreSQL on loopback. Each runs until its `with` block ends."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Self

from harness.kafka import held_port
from harness.processes import BenchError

PASSWORD = "s3cret-word"


class Database:
    """With `synced`, a commit is on disk before it is answered. Otherwise it outlives the server, not the machine."""

    type = ""
    url = ""
    password = PASSWORD
    stop_signal = signal.SIGTERM

    def __init__(self, *, synced: bool = False) -> None:
        self.synced = synced
        self.folder = Path(tempfile.mkdtemp())
        self._holder = held_port()
        self.port = self._holder.getsockname()[1]

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.thaw()
        self.stop()
        self._holder.close()
        shutil.rmtree(self.folder)

    @property
    def spec(self) -> dict[str, str]:
        """The `store` of a state in a topology file."""
        return {"type": self.type, "url": self.url}

    def command(self) -> list[str | Path]:
        raise NotImplementedError

    def ready(self) -> bool:
        raise NotImplementedError

    def start(self) -> None:
        log = self.folder / "log"
        with log.open("ab") as lines:
            self.process = subprocess.Popen(self.command(), stdout=lines, stderr=lines, cwd=self.folder)
        while not self.ready():
            if self.process.poll() is not None:
                raise BenchError(f"{self.type} ended: {log.read_text()[-2000:]}")
            time.sleep(0.01)

    def stop(self) -> None:
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def restart(self) -> None:
        self.stop()
        self.start()

    def freeze(self) -> None:
        self._signal_all(signal.SIGSTOP)

    def thaw(self) -> None:
        self._signal_all(signal.SIGCONT)

    def _signal_all(self, number: int) -> None:
        if self.process.poll() is not None:
            return
        self.process.send_signal(number)
        for child in Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().split():
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(child), number)


class Redis(Database):
    type = "redis"
    stop_signal = signal.SIGKILL

    def __init__(self, *, synced: bool = False) -> None:
        super().__init__(synced=synced)
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}"

    def command(self) -> list[str | Path]:
        sync = "always" if self.synced else "no"
        flags = f"--bind 127.0.0.1 --port {self.port} --requirepass {PASSWORD} --appendonly yes --appendfsync {sync}"
        return ["redis-server", *flags.split(), "--save", ""]

    def ready(self) -> bool:
        return self.run("PING") == "PONG\n"

    def run(self, *words: str) -> str:
        command = ["redis-cli", "-p", str(self.port), "--no-auth-warning", "-a", PASSWORD, *words]
        return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False).stdout

    def empty(self) -> None:
        self.run("FLUSHALL")


class Postgres(Database):
    type = "postgres"
    stop_signal = signal.SIGINT

    def __init__(self, *, synced: bool = False) -> None:
        super().__init__(synced=synced)
        self.url = f"postgresql://u:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        self.bin = max(Path("/usr/lib/postgresql").glob("*/bin"))
        (self.folder / "password").write_text(PASSWORD)
        self.as_user: list[str] = []
        # PostgreSQL refuses to run as root. Popen's `user` would fork, which gRPC's threads in this process can crash.
        if os.geteuid() == 0:
            self.as_user = ["setpriv", "--reuid=nobody"]
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, "nobody")
        flags = "-N -U u -A md5 --pwfile=password -E UTF8 --no-locale data"
        initdb: list[str | Path] = [*self.as_user, self.bin / "initdb", *flags.split()]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, cwd=self.folder)

    def command(self) -> list[str | Path]:
        flags = f"-D data -h 127.0.0.1 -p {self.port} -c fsync={self.synced}"
        return [*self.as_user, self.bin / "postgres", *flags.split(), "-k", ""]

    def ready(self) -> bool:
        return subprocess.run([self.bin / "pg_isready", "-q", "-d", self.url], check=False).returncode == 0

    def run(self, statements: str) -> str:
        psql: list[str | Path] = [self.bin / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", self.url]
        return subprocess.run(psql, input=statements, text=True, check=True, stdout=subprocess.PIPE).stdout

    def rows(self, query: str) -> list[list[Any]]:
        return [list(json.loads(row).values()) for row in self.run(f"SELECT to_json(r) FROM ({query}) r").splitlines()]

    def tables(self) -> list[str]:
        return [name for (name,) in self.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1")]

    def empty(self) -> None:
        self.run("SET client_min_messages = error; DROP SCHEMA public CASCADE; CREATE SCHEMA public")
