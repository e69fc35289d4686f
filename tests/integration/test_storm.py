"""Storm's own client and topologies, from its jars, against drpc-server. Each JVM starts once."""

import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from harness.callers import await_function, post
from harness.processes import PEERS, Process, output
from harness.servers import Server

SENTENCE = "mywife asdf asdf asdfasdfasfweqw saaa weweew"
OURS = """
name: ours
functions:
  echo: [reply: {text: args}]
  guarded: [reply: {text: args}]
"""
STORM_YAML = """
storm.zookeeper.servers: [localhost]
drpc.servers: [127.0.0.1]
drpc.port: 0
drpc.invocations.port: 0
drpc.http.port: 0
drpc.max_buffer_size: 1048576
drpc.authorizer: org.apache.storm.security.auth.authorizer.DRPCSimpleACLAuthorizer
"""


@pytest.fixture(scope="module")
def conformance(root):
    return root / "tests/trident/conformance"


@pytest.fixture(scope="module")
def daemon(bin_dir, conformance, tmp_path_factory):
    folder = tmp_path_factory.mktemp("daemon")
    (folder / "ours.yaml").write_text(OURS)
    (folder / "storm.yaml").write_text(STORM_YAML)
    (folder / "drpc-auth-acl.yaml").write_text("drpc.authorizer.acl: {guarded: {client.users: [alice]}}")
    deploy = [word for file in (folder / "ours.yaml", *conformance.glob("*.yaml")) for word in ("--deploy", file)]
    flags = ("--config", folder / "storm.yaml", "--grpc-port", 0, "--data-dir", folder / "data", *deploy)
    with Process(bin_dir / "drpc-server", *flags, log=folder / "log") as process:
        yield Server.once_ready(process)


def storm(tmp_path_factory, command, port, options=""):
    folder = tmp_path_factory.mktemp(command)
    env = {"PEERS_JAVA_OPTS": f"-XX:TieredStopAtLevel=1 -Djava.io.tmpdir={folder} {options}"}
    return Process(PEERS / "storm/run", command, port, log=folder / "log", env=env)


def execute(client, function, args):
    return json.loads(client.ask(json.dumps([function, args])))


@pytest.fixture(scope="module")
def client(daemon, tmp_path_factory):
    with storm(tmp_path_factory, "calls", daemon.port("thrift")) as process:
        yield process


@pytest.fixture(scope="module")
def topologies(daemon, tmp_path_factory):
    with storm(tmp_path_factory, "serve", daemon.port("invocations")) as process:
        process.read_line()
        for function in ("exclamation", "word-count", "fail"):
            await_function(daemon, function)
        yield


@pytest.fixture
def http(daemon):
    with closing(HTTPConnection(daemon.doors["http"], timeout=120)) as connection:
        yield connection


def test_storms_client_calls_our_functions(client):
    for args in ("", "china", "é 你好 😀\0\n", "x" * 1_000_000):
        assert execute(client, "echo", args) == {"result": args}


@pytest.mark.parametrize(
    ("function", "size", "error", "cause"),
    [
        ("ecko", 0, "FAILED_REQUEST", 'did you mean "echo"?'),
        ("echo", 5_000_000, "FAILED_REQUEST", "limit of 1048576 (max-args-bytes)"),
        ("guarded", 0, "AUTHORIZATION", "anonymous"),
    ],
)
def test_storms_client_hears_the_cause_and_goes_on(client, function, size, error, cause):
    answer = execute(client, function, "x" * size)
    assert answer["error"] == error
    assert cause in answer["message"]
    assert execute(client, "echo", "next") == {"result": "next"}


def test_storms_client_with_sasl_plain(daemon, tmp_path_factory):
    plain = "-Dstorm.options=storm.thrift.transport=org.apache.storm.security.auth.plain.PlainSaslTransportPlugin"
    with storm(tmp_path_factory, "calls", daemon.port("thrift"), f"{plain} -Duser.name=alice") as sasl:
        assert execute(sasl, "echo", "china") == {"result": "china"}
        assert execute(sasl, "guarded", "")["error"] == "AUTHORIZATION"


def test_the_conformance_calls_agree_over_thrift_and_http(client, http, conformance):
    calls = [json.loads(line) for file in conformance.glob("*.jsonl") for line in file.read_bytes().splitlines()]
    assert len(calls) == 924
    for call in calls:
        result = execute(client, call["function"], call["args"])["result"]
        assert post(http, call["function"], call["args"].encode()) == (200, result.encode())
        rows, recorded = json.loads(result), call["rows"]
        assert len(rows) == len(recorded), call
        assert rows == recorded if call["ordered"] else all(rows.count(r) == recorded.count(r) for r in recorded), call


@pytest.mark.usefixtures("topologies")
@pytest.mark.parametrize(
    ("function", "args", "result"), [("exclamation", "中国", "中国!"), ("word-count", SENTENCE, "[[5]]")]
)
def test_a_storm_topology_serves_all_three_doors(daemon, client, http, bin_dir, function, args, result):
    assert execute(client, function, args) == {"result": result}
    assert post(http, function, args.encode()) == (200, result.encode())
    assert output(bin_dir / "drpc", "execute", function, args, "--server", daemon.address) == result


@pytest.mark.usefixtures("topologies")
def test_a_storm_topologys_failure_reaches_the_caller(client):
    assert execute(client, "fail", "x")["error"] == "FAILED_REQUEST"
