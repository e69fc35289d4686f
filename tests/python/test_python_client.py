"""The blocking and asyncio clients."""

import asyncio
import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from certificates import certificate
from waiting import repeating, until

import drpc
from drpc.v1 import drpc_pb2, drpc_pb2_grpc


def test_a_stock_stub(words):
    with grpc.insecure_channel(words.address, [("grpc.enable_http_proxy", 0)]) as channel:
        execute = drpc_pb2_grpc.DrpcStub(channel).Execute
        assert execute(drpc_pb2.ExecuteRequest(function="exclamation", args="china")).result == "china!"
        assert (
            execute(drpc_pb2.ExecuteRequest(function="word-count", args="the cow jumped over the moon")).result
            == "[[5]]"
        )


def test_each_caller_gets_its_own_reply(words):
    sizes = random.Random(1).choices([0, 5, 500, 70_000], [5, 80, 10, 1], k=600)
    texts = [f"é{number}" + "x" * size for number, size in enumerate(sizes)]
    expected = [text + "!" for text in texts]
    assert words.client.execute_many("exclamation", texts) == expected
    assert [future.result() for future in [words.client.submit("exclamation", text) for text in texts]] == expected
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda text: words.client.execute("exclamation", text), texts)) == expected

    async def gather():
        async with drpc.AsyncClient(words.address) as client:
            assert await client.execute_many("exclamation", []) == []
            return await asyncio.gather(*(client.execute("exclamation", text) for text in texts))

    assert asyncio.run(gather()) == expected


def test_more_calls_than_the_queue_holds(words):
    assert words.client.execute_many("exclamation", map(str, range(70_000))) == [f"{n}!" for n in range(70_000)]


def test_errors(drpc_servers):
    client = drpc_servers("--deploy", "examples/word-count/topology.yaml", "--max-args-bytes", 10).client
    with pytest.raises(drpc.NotFoundError, match="word-count"):
        client.execute("word-cuont")
    with pytest.raises(drpc.ResourceExhaustedError, match="max-args-bytes"):
        client.execute_many("exclamation", ["a", "b" * 11])
    good, bad = client.execute_many("exclamation", ["a", "b" * 11], return_exceptions=True)
    assert (good, bad.code) == ("a!", grpc.StatusCode.RESOURCE_EXHAUSTED)
    with pytest.raises(TypeError, match="list of arguments"):
        client.execute_many("exclamation", "abc")
    client.close()
    with pytest.raises(drpc.CancelledError, match="closed"):
        client.execute("exclamation")


def test_a_call_that_waits(words, gate):
    words.attach(gate.worker)
    held = words.client.submit("hold")
    assert gate.entered.wait(60)
    for args in ("small", "x" * 100_000):
        with pytest.raises(drpc.DeadlineExceededError):
            words.client.execute("hold", args, timeout=0.05)
    assert words.client.submit("hold").cancel()
    assert words.client.execute("exclamation", "a") == "a!"
    words.kill()
    with pytest.raises(drpc.UnavailableError, match="may have run"):
        held.result()
    gate.open.set()


@pytest.mark.parametrize(
    ("ending", "error", "words_of_it"),
    [
        ("deadline", drpc.DeadlineExceededError, "deadline"),
        ("close", drpc.CancelledError, "closed"),
        ("kill", drpc.UnavailableError, "may have run"),
        ("interrupt", KeyboardInterrupt, None),
    ],
)
def test_how_the_call_of_a_lone_caller_ends(words, gate, ending, error, words_of_it):
    words.attach(gate.worker)
    assert words.client.execute("exclamation", "connected") == "connected!"
    ends = {
        "deadline": lambda: None,
        "close": words.client.close,
        "kill": words.kill,
        "interrupt": lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT),
    }
    with ThreadPoolExecutor(1) as pool, pytest.raises(error, match=words_of_it):
        pool.submit(lambda: gate.entered.wait(60) and ends[ending]())
        words.client.execute("hold", timeout=0.5 if ending == "deadline" else 60)
    if ending in ("deadline", "interrupt"):
        assert words.client.execute("exclamation", "a") == "a!"


def test_a_patient_caller_loses_no_write_to_clean_restarts(drpc_server, topology_file):
    add = {"persistent_aggregate": {"state": "calls", "fn": "count", "out": "n"}}
    drpc_server.admin.deploy(topology_file({"states": {"calls": {}}, "functions": {"add": [add]}}))
    replies = []
    with (
        drpc.Client(drpc_server.address, wait_for_server=True) as patient,
        repeating(lambda: replies.append(patient.execute("add"))) as (caller,),
    ):
        for _ in range(15):
            until(lambda least=len(replies) + 5: len(replies) > least or caller.done())  # noqa: B008
            drpc_server.process.terminate()
            drpc_server.process.wait()
            drpc_server.restart()
    assert replies == [f"[[{n + 1}]]" for n in range(len(replies))]


def test_servers_that_stop_and_come_back(words, drpc_servers):
    other = drpc_servers()
    other.kill()
    with drpc.Client([other.address, words.address]) as client:
        assert client.execute_many("exclamation", ["a"] * 200) == ["a!"] * 200
    words.kill()
    with pytest.raises(drpc.UnavailableError, match=f"cannot reach {words.address}"):
        words.client.execute("exclamation")
    with drpc.Client(words.address, wait_for_server=True) as patient:
        with pytest.raises(TimeoutError, match="before a server was reached"):
            patient.execute("exclamation", timeout=0.05)
        waiting = patient.submit("exclamation", "b")
        words.start()
        assert waiting.result(60) == "b!"
    assert words.client.execute("exclamation", "c") == "c!"


@pytest.mark.parametrize(
    ("servers", "credentials", "message"),
    [
        ("localhost", {}, "not HOST:PORT"),
        ("localhost:1,far.invalid:1", {"token": "t"}, "in the clear"),
        ("localhost:1", {"token": "a b"}, "printable"),
        ("localhost:1", {"token_file": "missing"}, "missing: No such file"),
        ("localhost:1", {"ca": "LICENSE"}, "LICENSE: not a PEM certificate"),
        ("localhost:1", {"key": "LICENSE"}, "both a certificate and its key"),
    ],
)
def test_settings_that_are_refused_before_connecting(servers, credentials, message):
    with pytest.raises(drpc.InvalidArgumentError, match=message):
        drpc.Client(servers, credentials=drpc.Credentials(**credentials))


def test_mutual_tls_and_the_default_token(drpc_servers, tmp_path, gate):
    pem, key = certificate(tmp_path, "me")
    token = tmp_path / "state/drpc/admin.token"
    token.parent.mkdir(parents=True)
    token.write_bytes(b"\xef\xbb\xbfa-token-that-is-long-enough\r\n")
    flags = ("--tls-cert", pem, "--tls-key", key, "--tls-client-ca", pem, "--token-file", token, "--thrift-port", -1)
    server = drpc_servers(*flags, credentials=drpc.Credentials(ca=pem, certificate=pem, key=key))
    gate.open.set()
    server.attach(gate.worker)
    assert server.client.execute("hold", "a") == "a"
    with pytest.raises(drpc.UnavailableError):
        drpc.Client(server.address, credentials=drpc.Credentials(ca=pem)).execute("hold")
