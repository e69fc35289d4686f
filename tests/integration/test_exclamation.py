"""examples/exclamation, deployed as its comment says."""

import json
from contextlib import closing
from http.client import HTTPConnection

from harness.callers import post


def test_three_workers_serve_it(start_server, run, bin_dir):
    server = start_server()

    def drpc(*args):
        done = run("drpc", *args, "--server", server.address)
        assert done.returncode == 0, done.stderr
        return done.stdout

    drpc("deploy", "--name", "exclamation", "--program", bin_dir / "exclamation", "--workers", 3)
    workers = json.loads(drpc("status", "exclamation", "--json"))["workers"]
    assert [worker["state"] for worker in workers] == ["serving"] * 3
    assert len({worker["pid"] for worker in workers}) == 3
    assert drpc("execute", "exclamation", "china") == "china!\n"
    with closing(HTTPConnection(server.addresses["http"], timeout=60)) as http:
        assert post(http, "exclamation", "中国".encode()) == (200, "中国!".encode())
