import os
import threading
from pathlib import Path

import pytest

import drpc
from drpc.testing import drpc_server, drpc_servers  # noqa: F401

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def in_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("DRPC_BIN_DIR", os.environ.get("DRPC_BIN_DIR", str(ROOT / "build/bin")))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    for name in ("DRPC_SERVER", "DRPC_TOKEN", "DRPC_TLS_CA", "DRPC_TLS_CERT", "DRPC_TLS_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def words(drpc_servers):  # noqa: F811
    return drpc_servers("--deploy", "examples/word-count/topology.yaml")


class Gate:
    """A worker whose `hold` waits until the gate opens."""

    def __init__(self):
        self.entered, self.open, self.worker = threading.Event(), threading.Event(), drpc.Worker()
        self.worker.function("hold")(self.hold)

    def hold(self, text):
        self.entered.set()
        assert self.open.wait(60)
        return text


@pytest.fixture
def gate():
    gate = Gate()
    yield gate
    gate.open.set()
