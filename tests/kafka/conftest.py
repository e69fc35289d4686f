"""Servers that read and write the session's broker."""

import pytest
import yaml
from checkout import ROOT, command
from deployed import Deployed


class Node(Deployed):
    def __init__(self, server, path, **arguments):
        super().__init__(server, server.admin.deploy(path, arguments=arguments).deployment.name)
        self.path = path

    def redeploy(self, topology):
        self.path.write_text(yaml.safe_dump(topology, sort_keys=False))
        self.server.admin.deploy(self.path)


@pytest.fixture
def node(drpc_servers, topology_file):
    """Starts a server with a topology, or with the example of that name."""

    def start(topology, **arguments):
        path = ROOT / "examples" / topology / "topology.yaml" if isinstance(topology, str) else topology_file(topology)
        return Node(drpc_servers(), path, **arguments)

    return start


@pytest.fixture
def run(topology_file):
    """`drpc VERB FILE ARGS...`, with no server."""
    return lambda verb, topology, *args: command(verb, topology_file(topology), *args)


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
