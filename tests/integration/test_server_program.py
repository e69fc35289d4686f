"""drpc-server, with grpcio as a stock client that learns the API by reflection."""

import queue
import re
import signal
import stat

import grpc
import pytest
from google.protobuf import descriptor_pool, message_factory
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

EXECUTE = "/drpc.v1.Drpc/Execute"


@pytest.fixture
def channel(server):
    with grpc.insecure_channel(server.address, options=[("grpc.enable_http_proxy", 0)]) as opened:
        yield opened


@pytest.fixture
def message(channel):
    pool = descriptor_pool.DescriptorPool(ProtoReflectionDescriptorDatabase(channel))
    return lambda name: message_factory.GetMessageClass(pool.FindMessageTypeByName(f"drpc.v1.{name}"))


def test_a_stock_client_gets_both_answers(channel, message):
    assert {"drpc.v1.Drpc", "grpc.health.v1.Health"} <= set(ProtoReflectionDescriptorDatabase(channel).get_services())
    request = message("ExecuteRequest")
    execute = channel.unary_unary(EXECUTE, request.SerializeToString, message("ExecuteResponse").FromString)
    assert execute(request(function="exclamation", args="china")).result == "china!"
    assert execute(request(function="word-count", args="a b b")).result == "[[2]]"
    rows = execute(request(function="word-count", args="a b b", typed_rows=True)).rows
    assert (rows.fields[0].name, rows.rows[0].values[0].int_value) == ("word-count", 2)


@pytest.mark.parametrize(
    ("sent", "said"),
    [
        (b"\x0a\x0bexclamation\x12\x01\xff", "the argument is not valid UTF-8"),
        (b"\x0a\x01\xff", 'name "\\xff" is not valid UTF-8'),
        (b"\x12\xff\xff\xff\x7f", "not a drpc.v1.ExecuteRequest"),
        (b"\x00", "not a drpc.v1.ExecuteRequest"),
    ],
)
def test_a_bad_message_gets_a_clear_error(channel, sent, said):
    with pytest.raises(grpc.RpcError) as raised:
        channel.unary_unary(EXECUTE)(sent)
    assert raised.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert said in raised.value.details()


def test_compressed_messages_are_refused(channel):
    with pytest.raises(grpc.RpcError, match=r"gzip.*disabled"):
        channel.unary_unary(EXECUTE)(b"\x12\x7f" + b"a" * 127, compression=grpc.Compression.Gzip)


def test_sigterm_lets_running_calls_finish(server, channel, message):
    health = health_pb2_grpc.HealthStub(channel)
    states = health.Watch(health_pb2.HealthCheckRequest())
    assert health.Check(health_pb2.HealthCheckRequest(service="drpc.v1.Drpc")).status == next(states).status == 1

    batch, outbox = message("CallBatch"), queue.Queue()
    stream = channel.stream_stream(EXECUTE + "Stream", batch.SerializeToString, message("ReplyBatch").FromString)
    replies = (reply for answered in stream(iter(outbox.get, None)) for reply in answered.replies)
    long_text = " ".join(map(str, range(2_000_000))).encode()
    calls = [{"id": 1, "function": b"word-count", "args": long_text}, {"id": 2, "function": b"exclamation"}]
    outbox.put(batch(calls=calls))
    # Calls begin in order, so either answer shows that the long one has begun.
    first = next(replies)
    server.process.send_signal(signal.SIGTERM)

    assert {reply.id: reply.result for reply in (first, *replies)} == {1: "[[2000000]]", 2: "!"}
    assert next(states).status == health_pb2.HealthCheckResponse.NOT_SERVING
    assert server.process.wait() == 0
    assert server.process.stdout.read() == ""
    outbox.put(None)


def test_prints_the_ready_line_and_makes_a_private_folder(server, tmp_path):
    assert re.match(r"ready grpc=127\.0\.0\.1:\d+\b", server.ready_line)
    assert stat.S_IMODE((tmp_path / "state/drpc").stat().st_mode) == 0o700


def test_a_port_in_use_is_an_error(server, run, tmp_path):
    done = run("drpc-server", "--grpc-port", server.port, "--data-dir", tmp_path / "second")
    assert (done.returncode, done.stdout) == (1, "")
    assert f"{server.address}: the port is in use" in done.stderr


def test_flags_win_over_the_config_file(start_server, run, words, tmp_path):
    (tmp_path / "words.yaml").write_text(words.read_text())
    config = tmp_path / "server.yaml"
    config.write_bytes(b"\xef\xbb\xbfdeploy: [words.yaml]\r\nmax-args-bytes: 1KiB\r\nmax-reply-bytes: 1\r\n")
    address = start_server("--max-reply-bytes", "1MB", "--config", config).address
    assert run("drpc", "execute", "exclamation", "china", "--server", address).stdout == "china!\n"
    assert "limit of 1024" in run("drpc", "execute", "exclamation", "x" * 1025, "--server", address).stderr


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("threads: 1\ngrpc_port: 0\n", ':2: no setting "grpc_port"; did you mean "grpc-port"?'),
        ("threads: 1\nthreads: 2\n", ':2: the key "threads" is repeated'),
        ("grpc-port: 70000\n", ':1: grpc-port: "70000" is not a whole number from -1 to 65535'),
        ("max-args-bytes: 99999999999GiB\n", ":1: max-args-bytes: "),
        ("host:\n", ":1: host takes one HOST"),
        ("deploy: [[a]]\n", ":1: deploy takes one FILE"),
        ("- threads\n", ":1: expected settings"),
        ("deploy: " + "[" * 5000, ":1: "),
    ],
    ids=range(8),
)
def test_a_bad_config_file_names_its_line(run, tmp_path, text, said):
    config = tmp_path / "server.yaml"
    config.write_text(text)
    done = run("drpc-server", "--config", config)
    assert done.returncode == 2
    assert done.stderr.startswith(f"{config}{said}")
