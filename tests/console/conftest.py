import os
import subprocess
from pathlib import Path

import pytest

from drpc.testing import drpc_server, drpc_servers  # noqa: F401

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("DRPC_BIN_DIR", ROOT / "build/bin"))


@pytest.fixture(autouse=True)
def in_the_checkout(monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("DRPC_BIN_DIR", str(BIN))
    monkeypatch.setenv("PATH", f"{BIN}:{os.environ['PATH']}")


@pytest.fixture
def shop(drpc_servers):  # noqa: F811
    return drpc_servers("--deploy", "tests/console/shop.yaml", "--slow-call", "100ms")


@pytest.fixture
def command():
    """command(server, "list") gives the finished `drpc list`."""

    def run(server, *args, **variables):
        environment = server.environment() | variables
        return subprocess.run(["drpc", *args], env=environment, capture_output=True, text=True, timeout=60, check=False)

    return run
