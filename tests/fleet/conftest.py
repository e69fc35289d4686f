"""Several real servers that share one admin token."""

import pytest
from fleet_support import TOKEN

import drpc


@pytest.fixture(autouse=True)
def with_the_token(own_environment, monkeypatch):
    monkeypatch.setenv("DRPC_TOKEN", TOKEN)


@pytest.fixture
def start(drpc_servers, tmp_path):
    """start(*flags) gives one more server."""
    token = tmp_path / "token"
    token.write_text(TOKEN)
    return lambda *flags, **tls: drpc_servers("--token-file", token, *flags, credentials=drpc.Credentials(**tls))
