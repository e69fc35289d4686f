"""How the tests name several servers, and sign in to them."""

TOKEN = "a-token-that-is-long-enough"


def listed(servers):
    return ",".join(server.address for server in servers)
