"""drpc-server and drpc with a storm.yaml."""

import socket
import urllib.error
import urllib.request

import pytest

AUTHORIZER = "drpc.authorizer: org.apache.storm.security.auth.authorizer.DRPCSimpleACLAuthorizer\n"
TOKENS = {name: name * 8 for name in ("alice", "bob", "carol")}


@pytest.fixture
def config(tmp_path):
    def write(text):
        (tmp_path / "storm.yaml").write_text(text)
        return tmp_path / "storm.yaml"

    return write


def status(server, function, caller=None, args=b"x"):
    headers = {"Authorization": f"Bearer {TOKENS[caller]}"} if caller else {}
    request = urllib.request.Request(f"http://{server.addresses['http']}/drpc/{function}", args, headers)
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return response.status
    except urllib.error.HTTPError as error:
        with error:
            return error.code


def log_of(server):
    server.process.terminate()
    return server.process.stderr.read()


def test_takes_the_limits_and_names_the_keys_that_it_does_not_use(start_server, config, words):
    text = 'ui.port: 8080\ndrpc.max_buffer_size: 10\ndrpc.childopts: "-Xmx768m"\ndrpc.http.filter: null\n'
    server = start_server("--config", config(text + "drpc.invocations.threads: 64\n"), "--deploy", words)
    assert "invocations" not in server.addresses
    assert [status(server, "exclamation", args=b"x" * size) for size in (10, 11)] == [200, 413]
    assert 'not used: "drpc.childopts", "drpc.http.filter", "drpc.invocations.threads"\n' in log_of(server)


def poll(server, function):
    """fetchRequest, with a lax header."""
    message = b"\0\0\0\x0cfetchRequest\1\0\0\0\0\x0b\0\1" + len(function).to_bytes(4) + function + b"\0"
    with socket.create_connection(("127.0.0.1", server.addresses["invocations"].rpartition(":")[2])) as connection:
        connection.sendall(len(message).to_bytes(4) + message)
        return connection.recv(1000)


def test_takes_the_timeout(start_server, config):
    server = start_server("--config", config("drpc.invocations.port: 0\ndrpc.request.timeout.secs: 1\n"))
    poll(server, b"unanswered")
    assert status(server, "unanswered") == 504


@pytest.mark.parametrize("key", ["drpc.port", "drpc.invocations.port", "drpc.http.port"])
def test_takes_each_port(run, config, key):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        ports = {"drpc.port": "null", "drpc.http.port": -1, key: port}
        done = run(
            "drpc-server", "--grpc-port", -1, "--config", config("".join(f"{k}: {v}\n" for k, v in ports.items()))
        )
    assert (done.returncode, done.stdout) == (1, "")
    assert f"on 127.0.0.1:{port}: Address already in use" in done.stderr


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("drpc.authorizer: com.example.DRPCSimpleACLAuthorizer", ":1: drpc.authorizer may restrict access"),
        ("drpc.authorizer: org.apache.storm.security.auth.authorizer.DenyAuthorizer", "may restrict access"),
        ("drpc.http.filter: com.example.Filter", ":1: drpc.http.filter may restrict access"),
        ("drpc.http.creds.plugin: com.example.Plugin", "may restrict access"),
        ("drpc.authorizer.acl: {f: {client.users: [alice]}}", "may restrict access"),
        ("storm.thrift.transport: org.apache.storm.security.auth.kerberos.KerberosSaslTransportPlugin", "may restrict"),
        ("drpc.invocations.thrift.transport: org.apache.storm.security.auth.tls.TlsTransportPlugin", "may restrict"),
        ("drpc.https.port: 3775", "needs --tls-cert"),
        (AUTHORIZER, "drpc-auth-acl.yaml"),
        ("drpc.authorizer.acl.strict: yes", "drpc-auth-acl.yaml"),
        ("drpc.authorizer.acl.strict: maybe", ":1: drpc.authorizer.acl.strict: "),
        ("drpc.port: many", ":1: drpc.port: "),
        ("tls.cert: server.pem", 'did you mean "tls-cert"?'),
    ],
)
def test_refuses_to_start_rather_than_ignore_a_restriction(run, config, text, said):
    done = run("drpc-server", "--grpc-port", 0, "--thrift-port", 0, "--http-port", 0, "--config", config(text))
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr


@pytest.mark.parametrize(
    ("acl", "said"),
    [("f: {client.users: [alice]}", ":1: expected the key"), ("drpc.authorizer.acl:\n  f: {users: [a]}", ":2: no key")],
)
def test_a_bad_acl_file_names_its_line(run, config, tmp_path, acl, said):
    (tmp_path / "drpc-auth-acl.yaml").write_text(acl)
    done = run("drpc-server", "--grpc-port", 0, "--thrift-port", 0, "--http-port", 0, "--config", config(AUTHORIZER))
    assert done.returncode == 2
    assert done.stderr.startswith(f"{tmp_path}/drpc-auth-acl.yaml{said}")


@pytest.mark.parametrize("strict", [False, True])
def test_a_caller_must_pass_both_the_acl_and_the_access_file(start_server, config, words, tmp_path, strict):
    for name, token in TOKENS.items():
        (tmp_path / name).write_text(token)
    (tmp_path / "access.yaml").write_text(
        "tokens: {alice: alice, bob: bob, carol: carol}\n"
        "functions: {exclamation: {call: [alice, bob]}, word-count: {call: [bob]}}"
    )
    (tmp_path / "acl.yaml").write_text(
        "drpc.authorizer.acl:\n  exclamation: {client.users: [alice, carol]}\n  storms: {invocation.user: worker}"
    )
    text = f"{AUTHORIZER}drpc.authorizer.acl.filename: acl.yaml\ndrpc.authorizer.acl.strict: {strict}\n"
    flags = ("--access-file", tmp_path / "access.yaml", "--invocations-port", 0, "--deploy", words)
    server = start_server("--config", config(text), *flags)
    assert [status(server, "exclamation", caller) for caller in (None, *TOKENS)] == [401, 200, 403, 403]
    assert [status(server, "word-count", caller) for caller in TOKENS] == [403, 403 if strict else 200, 403]
    assert status(server, "storms", "alice") == 403
    assert status(server, "unlisted") == (401 if strict else 404)
    assert b"anonymous" in poll(server, b"storms")
    assert (b"anonymous" in poll(server, b"unlisted")) == strict


def test_the_command_reads_its_servers(server, run, config):
    call = ("drpc", "execute", "exclamation", "china", "--config")
    assert run(*call, config(f"drpc.servers:\n  - 127.0.0.1\ngrpc-port: {server.port}\n")).stdout == "china!\n"
    assert (
        run(*call, config("drpc.servers: [127.0.0.1]\ngrpc-port: 1"), "--server", server.address).stdout == "china!\n"
    )
    done = run(*call, config("drpc.port: 3772"))
    assert done.returncode == 2
    assert "storm.yaml:1: drpc.servers names no host" in done.stderr
