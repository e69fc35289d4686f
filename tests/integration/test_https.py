"""The HTTP door under TLS, with Python's client."""

import socket
import ssl
from contextlib import closing
from http.client import HTTPSConnection

import pytest
from certificates import certificate

from harness.callers import post
from harness.processes import Process
from harness.servers import Server


@pytest.fixture(scope="module")
def pems(tmp_path_factory):
    """NAME.pem and NAME.key. The authority has signed all but the stranger's."""
    folder = tmp_path_factory.mktemp("pems")
    certificate(folder, "ca")
    certificate(folder, "stranger", subject="web")
    for name in ("server", "web", "ops"):
        certificate(folder, name, authority="ca")
    return folder


@pytest.fixture
def tls_flags(pems, words):
    return "--deploy", words, "--tls-cert", pems / "server.pem", "--tls-key", pems / "server.key"


def call(address, pems, args=b"china", caller=None):
    context = ssl.create_default_context(cafile=pems / "ca.pem")
    if caller:
        context.load_cert_chain(pems / f"{caller}.pem", pems / f"{caller}.key")
    with closing(HTTPSConnection(address, context=context, timeout=60)) as connection:
        first = post(connection, "exclamation", args)
        assert post(connection, "exclamation", args) == first
        return first


def test_takes_only_tls(start_server, tls_flags, pems):
    address = start_server(*tls_flags).addresses["http"]
    with socket.create_connection(("127.0.0.1", address.rpartition(":")[2])) as plain:
        plain.sendall(b"GET /drpc/exclamation/china HTTP/1.1\r\n\r\n")
        assert b"china" not in plain.recv(1000)
    for args in (b"china", b"x" * 5_000_000):
        assert call(address, pems, args) == (200, args + b"!")


def test_a_certificate_names_its_caller_and_thrift_stays_closed(bin_dir, tls_flags, pems, tmp_path):
    (tmp_path / "access.yaml").write_text("functions: {exclamation: {call: [web]}}")
    flags = ("--tls-client-ca", pems / "ca.pem", "--access-file", tmp_path / "access.yaml", *tls_flags)
    with Process(bin_dir / "drpc-server", "--grpc-port", 0, "--http-port", 0, *flags, log=tmp_path / "log") as process:
        doors = Server.once_ready(process).doors
        assert list(doors) == ["grpc", "http"]
        assert call(doors["http"], pems, caller="web") == (200, b"china!")
        assert call(doors["http"], pems, caller="ops")[0] == 403
        for caller in (None, "stranger"):
            with pytest.raises((ssl.SSLError, ConnectionError)):
                call(doors["http"], pems, caller=caller)


def test_the_console_and_the_admin_api(serve, drpc, tls_flags, pems):
    address = serve(*tls_flags).addresses["http"]
    page, ticket = drpc("console", "--print", "--tls-ca", pems / "ca.pem").split("#ticket=")
    assert page == f"https://{address}/"
    context = ssl.create_default_context(cafile=pems / "ca.pem")
    with closing(HTTPSConnection(address, context=context, timeout=60)) as connection:
        connection.request("POST", "/sign-in", ticket)
        token = connection.getresponse().read().decode()
        connection.request("GET", "/api/v1/deployments/words/logs", headers={"Authorization": f"Bearer {token}"})
        assert b"deploy of version 1" in connection.getresponse().read()


def test_storms_client_certificates_need_an_authority(run, tls_flags, tmp_path):
    (tmp_path / "storm.yaml").write_text("drpc.https.port: 3775\ndrpc.https.need.client.auth: true\n")
    ports = ("--grpc-port", 0, "--thrift-port", 0, "--http-port", 0)
    done = run("drpc-server", "--config", tmp_path / "storm.yaml", *ports, *tls_flags)
    assert done.returncode == 2
    assert "needs --tls-client-ca" in done.stderr
