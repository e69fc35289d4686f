"""The servers that the tests of any folder may use."""

from database_servers import postgres, postgres_session, redis, redis_session, store  # noqa: F401
from kafka_broker import kafka, kafka_session  # noqa: F401
