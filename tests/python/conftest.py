import threading

import pytest

import drpc


@pytest.fixture
def words(drpc_servers):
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
