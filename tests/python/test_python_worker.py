"""Functions that Python serves."""

import asyncio
import subprocess
import sys

import pytest
from waiting import until, until_equal

import drpc


def test_arguments_and_results(drpc_server):
    row = (None, True, -1, 0.5, "é", b"\xff", [[], 1], {"a": {}})
    worker, client = drpc.Worker(), drpc_server.client
    worker.function("echo")(lambda args: args)
    worker.function("rows")(lambda _: drpc.Rows(list("abcdefgh"), [row]))
    worker.function("unsendable")(lambda _: object())
    drpc_server.attach(worker)
    for data in (b"", b"\xff", b"\xff" * 5_000_000):
        assert client.execute("echo", data, returns=bytes) == data
    with pytest.raises(drpc.BinaryReplyError):
        client.execute("echo", b"\xff")
    assert client.execute("rows", returns=drpc.Rows) == [row]
    with pytest.raises(drpc.InvalidArgumentError, match="cannot hold object"):
        client.execute("unsendable")


@pytest.mark.parametrize("kind", ["single", "async", "batch", "async batch"])
def test_an_exception_fails_only_its_call(drpc_server, kind):
    def one(text):
        if text == "exit":
            sys.exit("leaving")
        if text == "missing":
            raise drpc.NotFoundError("no such user")
        return int(text)

    def many(texts):
        return [one(text) for text in texts]

    code = many if "batch" in kind else one

    async def coroutine(args):
        return code(args)

    worker = drpc.Worker()
    (worker.batch if "batch" in kind else worker.function)("number")(coroutine if "async" in kind else code)
    drpc_server.attach(worker)
    replies = drpc_server.client.execute_many("number", ["1", "x", "2", "exit", "missing", "3"], return_exceptions=True)
    assert [replies[0], replies[2], replies[5]] == ["1", "2", "3"]
    assert "ValueError: invalid literal" in str(replies[1])
    assert "leaving" in str(replies[3])
    assert isinstance(replies[4], drpc.NotFoundError)


def test_a_batch_function_gets_the_calls_that_wait(drpc_server, gate):
    worker, client = drpc.Worker(), drpc_server.client
    worker.batch("sizes", max_batch=4)(lambda texts: gate.hold([len(texts)] * len(texts)))
    worker.function("ping")(lambda text: text)
    drpc_server.attach(worker)
    futures = [client.submit("sizes")]
    assert gate.entered.wait(60)
    futures += [client.submit("sizes") for _ in range(6)]
    client.execute("ping")
    gate.open.set()
    assert "".join(future.result() for future in futures) == "1444422"


def test_cancelling_reaches_a_coroutine_on_the_callers_loop(drpc_server):
    async def main():
        worker, entered, stopped = drpc.Worker(), asyncio.Event(), asyncio.Event()

        @worker.function("forever")
        async def forever(_):
            entered.set()
            try:
                await asyncio.Future()
            finally:
                stopped.set()

        serving = asyncio.create_task(worker.serve(drpc_server.address, credentials=drpc_server.credentials))
        admin = drpc.AsyncAdmin(drpc_server.address, credentials=drpc_server.credentials)
        while not (await admin.list()).attached:
            pass
        call = asyncio.create_task(drpc.AsyncClient(drpc_server.address).execute("forever"))
        await entered.wait()
        call.cancel()
        await stopped.wait()
        serving.cancel()
        await asyncio.wait([serving])
        assert not (await admin.list()).attached

    asyncio.run(asyncio.wait_for(main(), 60))


def test_a_worker_that_stops_finishes_its_calls(drpc_server, gate):
    attachment = gate.worker.start(drpc_server.address, credentials=drpc_server.credentials)
    held = drpc_server.client.submit("hold", "a")
    assert gate.entered.wait(60)
    attachment.leave()
    until_equal(lambda: [worker.state for worker in drpc_server.admin.list().attached], ["stopping"])
    gate.open.set()
    attachment.wait()
    assert held.result() == "a"


def test_a_refused_worker_says_why(drpc_server, gate):
    with pytest.raises(drpc.UnauthenticatedError):
        gate.worker.run(drpc_server.address)


def test_a_worker_and_a_client_outlive_their_server(drpc_server):
    def until_served():
        until(lambda: drpc_server.admin.list().attached)
        assert drpc_server.client.execute("sentiment", "good") == "1"

    process = subprocess.Popen([sys.executable, "examples/python/worker.py"], env=drpc_server.environment())
    try:
        until_served()
        drpc_server.restart()
        until_served()
        process.terminate()
        assert process.wait(60) == 0
    finally:
        process.kill()


def test_a_program_that_holds_the_interpreter_is_not_taken_for_stuck(drpc_server, tmp_path):
    # The loop runs wholly in C, so no other thread of the program runs for longer than the server's patience.
    (tmp_path / "busy.py").write_text(
        f"#!{sys.executable}\n"
        "import drpc, time\n"
        "worker = drpc.Worker()\n"
        "seconds = float(drpc.arguments()['seconds'])\n"
        "worker.function('busy')(lambda _: any(map((time.monotonic() + seconds).__lt__, iter(time.monotonic, 0))))\n"
        "worker.run()\n"
    )
    before = drpc_server.admin.deploy_program("busy", tmp_path / "busy.py", arguments={"seconds": 12}).deployment
    assert drpc_server.client.execute("busy") == "true"
    assert [worker.pid for worker in drpc_server.admin.status("busy").workers] == [before.workers[0].pid]
