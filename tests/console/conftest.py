import checkout
import pytest


@pytest.fixture
def shop(drpc_servers):
    return drpc_servers("--deploy", "tests/console/shop.yaml", "--slow-call", "100ms")


@pytest.fixture
def command():
    """command(server, "list") gives the finished `drpc list`."""

    def run(server, *args, **variables):
        return checkout.command(*args, env=server.environment() | variables)

    return run
