"""Servers that share a store."""

import pytest
import yaml
from store_support import BIN, Node

from drpc.testing import drpc_servers  # noqa: F401


@pytest.fixture(autouse=True)
def programs(monkeypatch):
    monkeypatch.setenv("DRPC_BIN_DIR", str(BIN))


@pytest.fixture
def write(tmp_path_factory):
    def write_topology(text, spec):
        """Each state that does not say otherwise is in the store `spec`."""
        topology = yaml.safe_load(text)
        for state in topology["states"].values():
            state.setdefault("store", dict(spec))
        path = tmp_path_factory.mktemp("topology") / "app.yaml"
        path.write_text(yaml.safe_dump(topology, sort_keys=False))
        return path

    return write_topology


@pytest.fixture
def node(drpc_servers, write):  # noqa: F811
    def start(text, spec, *flags):
        server = drpc_servers(*flags)
        server.admin.deploy(write(text, spec))
        return Node(server)

    return start
