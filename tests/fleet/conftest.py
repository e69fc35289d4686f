"""Several real servers that share one admin token."""

import pytest
from fleet_support import BIN, TOKEN

import drpc
from drpc.testing import drpc_servers  # noqa: F401


@pytest.fixture(autouse=True)
def own_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("DRPC_BIN_DIR", str(BIN))
    monkeypatch.setenv("DRPC_TOKEN", TOKEN)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    for name in ("DRPC_SERVER", "DRPC_TLS_CA", "DRPC_TLS_CERT", "DRPC_TLS_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def start(drpc_servers, tmp_path):  # noqa: F811
    """start(*flags) gives one more server."""
    token = tmp_path / "token"
    token.write_text(TOKEN)
    return lambda *flags, **tls: drpc_servers("--token-file", token, *flags, credentials=drpc.Credentials(**tls))
