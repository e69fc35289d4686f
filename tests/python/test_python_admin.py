"""Deploying from Python."""

import asyncio

import pytest

import drpc
from drpc._admin.needs import Needs

GREETING = """name: greeting
arguments: {mark: "${env:MARK}", data: none}
files: ["${data}"]
functions:
  greet:
    - each: {in: args, fn: append, with: {text: "${mark}"}, out: result}
    - reply: {text: result}
"""


def test_the_life_of_a_deployment(drpc_server, tmp_path, monkeypatch):
    admin, client, path = drpc_server.admin, drpc_server.client, tmp_path / "app/greeting.yaml"
    path.parent.mkdir()
    path.write_text(GREETING)
    (tmp_path / "table.csv").write_text("a,b\n")
    monkeypatch.setenv("MARK", "?")
    with pytest.raises(drpc.InvalidArgumentError, match="none: No such file"):
        admin.deploy(path)
    admin.deploy(path, arguments={"data": "../table.csv"})
    assert [file.parent.name for file in drpc_server.data_dir.rglob("table.csv")] == ["(up)"]
    admin.deploy(path, arguments={"data": "../table.csv", "mark": "!"})
    assert client.execute("greet", "a") == "a!"
    admin.rollback("greeting")
    assert admin.deactivate("greeting").state == "inactive"
    admin.activate("greeting")
    assert client.execute("greet", "a") == "a?"

    async def follow():
        other = drpc.AsyncAdmin(drpc_server.address, credentials=drpc_server.credentials)
        return await anext(other.logs("greeting", follow=True))

    assert asyncio.run(follow()) == next(admin.logs("greeting"))
    admin.undeploy("greeting")
    with pytest.raises(drpc.NotFoundError):
        admin.status("greeting")


def test_failures(drpc_server, tmp_path):
    (tmp_path / "bad.yaml").write_text("name: bad\nfunctions: [\n")
    with pytest.raises(drpc.InvalidArgumentError, match=r"bad\.yaml:\d"):
        drpc_server.admin.deploy(tmp_path / "bad.yaml")
    with pytest.raises(drpc.InvalidArgumentError, match="#!"):
        drpc_server.admin.deploy_program("bad", tmp_path / "bad.yaml")
    with pytest.raises(drpc.UnauthenticatedError):
        drpc.Admin(drpc_server.address).list()
    drpc_server.kill()
    with pytest.raises(drpc.UnavailableError, match="cannot reach"):
        drpc_server.admin.list()


def test_only_the_variables_in_use_are_sent(monkeypatch):
    for name in "ABCDE":
        monkeypatch.setenv(name, "secret")
    text = b'arguments: {x: "${env:B}"}\na: ["1${env:A}", "${x}", "$${env:C}", {lua: "${env:D}"}]  # ${env:E}\n'
    assert Needs(text, {"x": "given"}).environment == {"A": "secret"}


JOBS = """name: j
arguments: {input: none}
states: {counts: {}}
jobs:
  count:
    source: {type: file, path: "${input}"}
    steps: [{group_by: line}, {persistent_aggregate: {state: counts, fn: count, out: n}}]
  slow:
    source: {type: sequence, count: 1000000000000}
    chunk: 1000
    steps: [{project: n}]
"""


@pytest.mark.parametrize("row", ["a line", b"a line", {"line": "a"}])
def test_a_lone_row_is_not_pushed_as_its_letters_or_keys(drpc_server, row):
    with pytest.raises(TypeError, match="a list of rows"):
        drpc_server.admin.push("words.sentences", row)


def test_jobs_and_the_entries_that_they_leave(drpc_server, tmp_path, monkeypatch):
    # The last entry spans several messages.
    admin, words = drpc_server.admin, ["a", "b\u2028c", "é" * 3_000_000]
    (tmp_path / "jobs.yaml").write_text(JOBS)
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/words.txt").write_text("\n".join(words * 2))
    admin.deploy(tmp_path / "jobs.yaml")
    monkeypatch.chdir(tmp_path / "elsewhere")

    run = admin.wait_for_job(admin.start_job("j.count", arguments={"input": "words.txt"}))
    assert (run.state, run.steps[0].read) == ("completed", 6)
    assert {entry["key"][0]: entry["value"] for entry in admin.entries("j.counts")} == {word: [2] for word in words}
    assert admin.wait_for_job(admin.start_job("j.count").name).state == "failed"

    slow = admin.start_job("j.slow").name
    assert admin.suspend_job(slow).state == admin.job_status(slow).state == "suspended"
    assert admin.resume_job(slow).name == admin.start_job("j.slow", if_absent=True).name == slow

    async def give_up():
        other = drpc.AsyncAdmin(drpc_server.address, credentials=drpc_server.credentials)
        await asyncio.wait_for(other.wait_for_job(slow), 0.3)

    with pytest.raises(TimeoutError):
        asyncio.run(give_up())
    assert admin.cancel_job(slow).state == "cancelled"
