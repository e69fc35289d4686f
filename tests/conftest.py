"""The servers that the tests of any folder may use."""

from kafka_broker import kafka, kafka_session  # noqa: F401
