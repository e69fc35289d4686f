"""The fixtures that the tests of any folder may use."""

import pytest
import yaml
from checkout import BIN, ROOT
from database_servers import postgres, postgres_session, redis, redis_session, store  # noqa: F401
from kafka_broker import kafka, kafka_session  # noqa: F401

from drpc.testing import drpc_server, drpc_servers  # noqa: F401


@pytest.fixture(autouse=True)
def own_environment(tmp_path, monkeypatch):
    """No test reaches the server, or the data, of whoever runs it."""
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("DRPC_BIN_DIR", str(BIN))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    for name in ("DRPC_SERVER", "DRPC_TOKEN", "DRPC_TLS_CA", "DRPC_TLS_CERT", "DRPC_TLS_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def topology_file(tmp_path_factory):
    """Writes the deployment "app", and gives its path."""

    def write(topology):
        path = tmp_path_factory.mktemp("topology") / "app.yaml"
        path.write_text(yaml.safe_dump(topology, sort_keys=False))
        return path

    return write
