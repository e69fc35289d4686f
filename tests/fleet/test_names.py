"""A DNS name with several addresses, for clients and for workers."""

import json
import os
import subprocess
import sys

import pytest
from certificates import certificate
from checkout import BIN, command, succeed
from waiting import PATIENCE, until

WHO = 'functions: {who: [{map: {fn: constant, with: {value: "${me}"}, out: me}}, {reply: {text: me}}]}'
FOLLOWER = """
import sys, drpc
client = drpc.Client(timeout=60)
for wanted in sys.stdin:
    while {client.execute("who") for _ in range(20)} != set(wanted.split()):
        pass
    print("ok", flush=True)
"""
WORKER = """
import drpc
worker = drpc.Worker()
worker.function("obey")(str)
worker.run()
"""


class Name:
    """fleet.test, and servers on 127.0.0.2 to 127.0.0.4 whose function `who` tells them apart."""

    def __init__(self, start, folder):
        self.folder = folder
        file = folder / "who.yaml"
        pem, key = certificate(folder, "me", hosts="DNS:fleet.test,IP:127.0.0.2,IP:127.0.0.3,IP:127.0.0.4")
        tls = ("--tls-cert", pem, "--tls-key", key, "--thrift-port", -1, "--http-port", -1)
        file.write_text(WHO)
        self.port, self.servers = 0, {}
        for number in (2, 3, 4):
            same_port = ("--grpc-port", self.port) if self.port else ()
            server = self.servers[number] = start("--host", f"127.0.0.{number}", *same_port, *tls, ca=pem)
            self.port = server.address.rpartition(":")[2]
            server.admin.deploy(file, arguments={"me": f"at{number}"})
        self.env = {
            **os.environ,
            "LD_PRELOAD": "libnss_wrapper.so",
            "NSS_WRAPPER_HOSTS": str(folder / "hosts"),
            "DRPC_SERVER": f"fleet.test:{self.port}",
            "DRPC_TLS_CA": str(pem),
            "PYTHONPATH": os.pathsep.join(sys.path),
        }
        self.point_at(2, 3)

    def point_at(self, *numbers):
        hosts = self.folder / "next"
        hosts.write_text("".join(f"127.0.0.{number} fleet.test\n" for number in numbers))
        # nss_wrapper reads the file again when its time has changed.
        os.utime(hosts, (0, int("".join(map(str, numbers)))))
        hosts.replace(self.folder / "hosts")


@pytest.fixture
def name(start, tmp_path):
    return Name(start, tmp_path)


def test_a_name_stands_for_all_its_addresses(name):
    assert succeed("execute", "who", env=name.env) in ("at2", "at3")
    reports = succeed("status", "who", "--json", env=name.env).splitlines()
    assert [json.loads(line)["server"] for line in reports] == [name.servers[number].address for number in (2, 3)]
    unknown = f"{'x' * 64}.test:{name.port}"  # Too long for DNS, so that no name server is waited for.
    assert f"cannot reach {unknown}: " in command("execute", "who", "--server", unknown, env=name.env).stderr

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": name.env}
    with subprocess.Popen(["timeout", str(PATIENCE), sys.executable, "-c", FOLLOWER], **pipes) as follower:
        for numbers in ((2, 3), (3, 4)):
            name.point_at(*numbers)
            print(*(f"at{number}" for number in numbers), file=follower.stdin, flush=True)
            assert follower.stdout.readline() == "ok\n"


def test_workers_attach_to_all_its_addresses_and_to_new_ones(name):
    def attached():
        return [len(server.admin.list().attached) for server in name.servers.values()]

    programs = ([BIN / "test-worker"], [sys.executable, "-c", WORKER])
    workers = [subprocess.Popen(words, env=name.env) for words in programs]
    try:
        until(lambda: attached() == [2, 2, 0], attached)
        name.point_at(3, 4)
        until(lambda: attached() == [2, 2, 2], attached)
        assert name.servers[4].client.execute("obey", "x") == "x"
    finally:
        for worker in workers:
            worker.terminate()
    assert [worker.wait(PATIENCE) for worker in workers] == [0, 0]
