# The engine's tests.
