"""The fixtures `redis` and `postgres`, each running and empty, and `store`, which is each in turn."""

import pytest

from harness.databases import Postgres, Redis


def emptied(server):
    if server.process.poll() is not None:
        server.start()
    server.thaw()
    server.empty()
    return server


@pytest.fixture(scope="session")
def redis_session():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_session():
    with Postgres() as server:
        yield server


@pytest.fixture
def redis(redis_session):
    return emptied(redis_session)


@pytest.fixture
def postgres(postgres_session):
    return emptied(postgres_session)


@pytest.fixture(params=["redis", "postgres"])
def store(request):
    return request.getfixturevalue(request.param)
