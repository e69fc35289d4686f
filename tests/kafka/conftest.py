"""Servers that read and write the session's broker."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml

from drpc.testing import drpc_servers  # noqa: F401

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("DRPC_BIN_DIR", ROOT / "build/bin"))


class Node:
    """A server with one deployment."""

    def __init__(self, server, path, **arguments):
        self.server = server
        self.path = path
        self.name = server.admin.deploy(path, arguments=arguments).deployment.name

    def redeploy(self, topology):
        self.path.write_text(yaml.safe_dump(topology, sort_keys=False))
        self.server.admin.deploy(self.path)

    def ask(self, function, args=""):
        return json.loads(self.server.client.execute(function, args))

    def stream(self, name=None):
        return next(one for one in self.server.admin.status(self.name).streams if name in (None, one.name))

    def command(self, *args):
        done = subprocess.run(
            [BIN / "drpc", *args], env=self.server.environment(), capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout


@pytest.fixture(autouse=True)
def programs(monkeypatch):
    monkeypatch.setenv("DRPC_BIN_DIR", str(BIN))


@pytest.fixture
def write(tmp_path_factory):
    def write_topology(topology):
        path = tmp_path_factory.mktemp("topology") / "app.yaml"
        path.write_text(yaml.safe_dump(topology, sort_keys=False))
        return path

    return write_topology


@pytest.fixture
def node(drpc_servers, write):  # noqa: F811
    """Starts a server with a topology, or with the example of that name."""

    def start(topology, **arguments):
        path = ROOT / "examples" / topology / "topology.yaml" if isinstance(topology, str) else write(topology)
        return Node(drpc_servers(), path, **arguments)

    return start


@pytest.fixture
def run(write):
    """`drpc VERB FILE ARGS...`, with no server."""

    def run_command(verb, topology, *args):
        command = [BIN / "drpc", verb, write(topology), *args]
        return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)

    return run_command


@pytest.fixture
def at(kafka):
    """The keys of a source or a sink."""
    return lambda topic, **more: {"type": "kafka", "brokers": kafka.address, "topic": topic, **more}


@pytest.fixture
def counting():
    """A topology that counts each `line` of a source, after any other steps."""

    def topology(source, *steps, store="embedded", **options):
        count = [{"group_by": "line"}, {"persistent_aggregate": {"state": "counts", "fn": "count", "out": "n"}}]
        scan = {"state_scan": {"state": "counts", "out": ["line", "n"]}}
        sums = [{"fn": "count", "out": "distinct"}, {"in": "n", "fn": "sum", "out": "total"}]
        return {
            "states": {"counts": {"store": store}},
            "streams": {"lines": {"source": source, "steps": [*steps, *count], **options}},
            "functions": {
                "counts": [scan, {"sort": {"by": "line"}}, {"project": ["line", "n"]}],
                "totals": [scan, {"aggregate": sums}],
            },
        }

    return topology
