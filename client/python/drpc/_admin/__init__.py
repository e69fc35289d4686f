"""The admin service's clients."""
