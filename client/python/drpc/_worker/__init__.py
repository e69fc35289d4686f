"""Serving Python functions, by the protocol of worker.proto."""
