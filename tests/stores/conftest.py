"""Servers that share a store."""

import pytest
import yaml
from store_support import Node


@pytest.fixture
def write(topology_file):
    def write_topology(text, spec):
        """Each state that does not say otherwise is in the store `spec`."""
        topology = yaml.safe_load(text)
        for state in topology["states"].values():
            state.setdefault("store", dict(spec))
        return topology_file(topology)

    return write_topology


@pytest.fixture
def node(drpc_servers, write):
    def start(text, spec, *flags):
        server = drpc_servers(*flags)
        server.admin.deploy(write(text, spec))
        return Node(server)

    return start
