"""Tokens, access files and TLS, through the two programs."""

import pytest
from certificates import certificate


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pem")
    certificate(folder, "ca")
    certificate(folder, "forged")
    for name in ("server", "web", "batch"):
        certificate(folder, name, authority="ca")
    return folder


@pytest.fixture
def access(tmp_path):
    (tmp_path / "web.token").write_bytes(b"\xef\xbb\xbfthe-token-of-the-web-tier\r\n")
    path = tmp_path / "access.yaml"
    path.write_text(
        "tokens: {web: web.token}\n"
        "functions:\n"
        "  exclamation: {call: [web]}\n"
        "  word-count: {max_concurrent_calls: 2}\n"
        '  "*": {call: []}\n'
    )
    return path


def test_an_access_file(start_server, run, words, access, tmp_path, monkeypatch):
    server = start_server("--deploy", words, "--access-file", access, "--data-dir", tmp_path / "own")
    monkeypatch.setenv("DRPC_SERVER", server.address)
    web = ["--token-file", tmp_path / "web.token"]
    assert "UNAUTHENTICATED" in run("drpc", "execute", "exclamation").stderr
    assert run("drpc", "execute", "exclamation", *web).stdout == "!\n"
    assert '"web" may not call function "word-count"' in run("drpc", "execute", "word-count", *web).stderr
    assert "PERMISSION_DENIED" in run("drpc", "list", *web).stderr

    token = (tmp_path / "own/admin.token").read_text().strip()
    monkeypatch.setenv("DRPC_TOKEN", token)
    assert run("drpc", "execute", "word-count").stdout == "[[0]]\n"
    server.process.terminate()
    assert token not in server.process.stderr.read() + next(tmp_path.glob("own/logs/*.log")).read_text()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("functions: {f: {cal: [web]}}", 'access.yaml:1: no key "cal"; did you mean "call"?'),
        ("functions:\n  f:\n    call:\n", "expected a list"),
        ("functions:\n  f:\n", "expected rules, such as"),
        ("functions:\n", "expected rules for each function"),
        ("tokens:\n", "expected a file for each name"),
        ("# nothing\n", "expected `tokens` and `functions`"),
        ("tokens: {web: pasted-in-by-mistake}", "is not a readable file"),
        ("tokens: {a: web.token, b: web.token}", "is the same as"),
    ],
)
def test_a_bad_access_file_stops_the_server(run, access, text, said):
    access.write_text(text)
    refused = run("drpc-server", "--grpc-port", "0", "--access-file", access)
    assert (refused.returncode, said in refused.stderr, "pasted" in refused.stderr) == (2, True, False), refused.stderr


def test_servers_share_a_token_file(start_server, run, words, tmp_path):
    token = tmp_path / "shared.token"
    token.write_text("short\n")
    assert "at least 16" in run("drpc-server", "--token-file", token).stderr
    token.write_text("a-token-that-two-servers-share\n")
    servers = [start_server("--token-file", token, "--data-dir", tmp_path / name).address for name in "ab"]
    assert run("drpc", "deploy", words, "--server", ",".join(servers), "--token-file", token).returncode == 0
    assert [run("drpc", "execute", "exclamation", "--server", one).stdout for one in servers] == ["!\n", "!\n"]


def test_a_missing_token_comes_with_advice(start_server, run, tmp_path):
    server = start_server("--data-dir", tmp_path / "own")
    refused = run("drpc", "list", "--server", server.address)
    assert "admin.token in its data folder\nGive the token with --token-file" in refused.stderr
    assert run("drpc", "list", "--server", server.address, "--token-file", tmp_path / "own/admin.token").returncode == 0


def test_tls(start_server, run, words, pem, monkeypatch):
    server = start_server("--tls-cert", pem / "server.pem", "--tls-key", pem / "server.key")
    monkeypatch.setenv("DRPC_SERVER", server.address)
    assert run("drpc", "deploy", words, "--tls-ca", pem / "ca.pem").returncode == 0
    assert run("drpc", "execute", "exclamation", "--tls-ca", pem / "ca.pem").stdout == "!\n"
    for flags in ([], ["--tls"], ["--tls-ca", pem / "forged.pem"]):
        assert "cannot reach" in run("drpc", "execute", "exclamation", *flags).stderr
    assert "give --tls" in run("drpc", "list").stderr


def test_mutual_tls_names_callers(start_server, run, words, pem, access, tmp_path, monkeypatch):
    tls = ["--tls-cert", pem / "server.pem", "--tls-key", pem / "server.key", "--tls-client-ca", pem / "ca.pem"]
    server = start_server("--deploy", words, "--access-file", access, "--data-dir", tmp_path / "own", *tls)
    monkeypatch.setenv("DRPC_SERVER", server.address)
    monkeypatch.setenv("DRPC_TLS_CA", str(pem / "ca.pem"))

    def call_as(name):
        return run(
            "drpc", "execute", "exclamation", "--tls-cert", pem / f"{name}.pem", "--tls-key", pem / f"{name}.key"
        )

    assert call_as("web").stdout == "!\n"
    assert '"batch" may not call' in call_as("batch").stderr
    assert "cannot reach" in call_as("forged").stderr
    assert "cannot reach" in run("drpc", "execute", "exclamation").stderr


def test_a_key_of_another_certificate_is_named(run, pem):
    refused = run("drpc-server", "--tls-cert", pem / "server.pem", "--tls-key", pem / "web.key")
    assert refused.stderr.startswith(f"{pem / 'web.key'}: not the unencrypted PEM key of")
