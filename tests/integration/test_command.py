"""The drpc command."""

import json

import pytest

SENTENCE = "mywife asdf asdf asdfasdfasfweqw saaa weweew"


@pytest.fixture(params=["execute", "run"])
def call(request, run, words):
    """A call reads the same with a server and without."""
    if request.param == "run":
        return lambda *args, **more: run("drpc", "run", words, *args, **more)
    address = request.getfixturevalue("server").address
    return lambda *args, **more: run("drpc", "execute", "--server", address, *args, **more)


@pytest.mark.parametrize(
    ("args", "printed"),
    [
        (["exclamation", "china"], "china!\n"),
        (["exclamation", "--", "-x"], "-x!\n"),
        (["exclamation", "[a,b]"], "[a,b]!\n"),
        (["exclamation", "bench"], "bench!\n"),
        (["exclamation", ""], "!\n"),
        (["word-count", SENTENCE], "[[5]]\n"),
        (["word-count"], "[[0]]\n"),
        (["word-count", SENTENCE, "--format", "table"], "word-count\n         5\n"),
        (["word-count", SENTENCE, "--format", "csv"], "word-count\n5\n"),
        (["word-count", SENTENCE, "--format", "json"], '[{"word-count":5}]\n'),
    ],
)
def test_prints_the_reply(call, args, printed):
    done = call(*args)
    assert (done.returncode, done.stdout, done.stderr) == (0, printed, "")


def test_reads_the_argument_from_a_file(call, tmp_path):
    (tmp_path / "args").write_text("\ufeffé", encoding="utf-8")
    assert call("exclamation", "--args-file", tmp_path / "args").stdout == "é!\n"
    assert call("word-count", "--args-file", "-", stdin="a b " * 500_000).stdout == "[[2]]\n"


@pytest.mark.parametrize(
    ("args", "status", "said"),
    [
        (["word-cuont"], 1, 'did you mean "word-count"?'),
        (["word-count", "--args-file", "missing.txt"], 2, "missing.txt: No such file"),
        (["word-count", "a", "--args-file", "-"], 2, "not both"),
        (["word-count", "--timeout", "soon"], 2, "not a duration"),
        (["word-count", "--format", "xml"], 2, "table, csv, json"),
        (["word-count", "a", "b"], 2, "not expected"),
        ([], 2, "FUNCTION is required"),
    ],
)
def test_errors_have_a_status_and_a_cause(call, args, status, said):
    done = call(*args)
    assert (done.returncode, done.stdout) == (status, "")
    assert said in done.stderr


def test_bytes_go_in_and_out_unchanged(run, start_server, tmp_path):
    (tmp_path / "echo.yaml").write_text("functions:\n  echo:\n    - reply: {text: args}\n")
    address = start_server("--deploy", tmp_path / "echo.yaml").address
    command = ("drpc", "execute", "echo", "--args-file", "-", "--server", address)
    assert run(*command, "--bytes", stdin=b"\xff\x00").stdout == b"\xff\x00"
    assert b"not valid UTF-8" in run(*command, stdin=b"\xff\x00").stderr


def test_finds_the_server(run, server, monkeypatch):
    monkeypatch.setenv("DRPC_SERVER", server.address)
    assert run("drpc", "execute", "exclamation", "a").stdout == "a!\n"
    assert run("drpc", "execute", "exclamation", "--server", "no-port").returncode == 2
    assert "not the HTTP one" in run("drpc", "execute", "exclamation", "--server", server.addresses["http"]).stderr
    server.process.terminate()
    server.process.wait()
    done = run("drpc", "execute", "exclamation")
    assert done.returncode == 1
    assert f"cannot reach {server.address}: Connection refused" in done.stderr


def test_suggests_a_command(run):
    done = run("drpc", "exceute")
    assert done.returncode == 2
    assert 'did you mean "execute"?' in done.stderr


def test_explains_and_checks_a_file(run, words, tmp_path):
    assert "word-count" in run("drpc", "explain", words).stdout
    assert run("drpc", "explain", words, "--dot").stdout.startswith("digraph")
    bad = tmp_path / "bad.yaml"
    bad.write_text("functions:\n  f:\n    - project: [wrod]\n")
    for done in (run("drpc", "explain", bad), run("drpc", "run", bad, "f"), run("drpc-server", "--deploy", bad)):
        assert done.returncode == 2
        assert done.stderr.startswith(f"{bad}:3")


@pytest.mark.parametrize("callers", [1, 64])
def test_bench_counts_calls_and_errors(run, server, callers):
    load = ("--server", server.address, "--callers", callers, "--seconds", 0.05, "--json")
    figures = json.loads(run("drpc", "bench", "word-count", SENTENCE, *load).stdout)
    assert figures["errors"] == 0
    assert figures["calls_per_second"] > 0
    assert 0 < figures["p50_us"] <= figures["p99_us"]
    failed = run("drpc", "bench", "missing", *load)
    assert failed.returncode == 1
    assert json.loads(failed.stdout)["errors"] >= callers


def test_a_formula_on_long_texts_is_stopped_by_its_deadline(run, topology_file):
    """Unstopped, it would compare for longer than the test waits."""
    steps = [
        {"map": {"lua": "return ('x'):rep(2e8), ('x'):rep(2e8)", "out": ["a", "b"]}},
        {"each": {"lua": "for i = 1, 2000 do emit(i) end", "out": "i"}},
        {"filter": {"in": ["a", "b"], "lua": "return " + " and ".join(["a == b"] * 12)}},
        {"aggregate": {"fn": "count", "out": "n"}},
    ]
    file = topology_file({"functions": {"f": steps}})
    assert (
        "DEADLINE_EXCEEDED" in run("drpc", "run", file, "f", "", "--timeout", "1s", "--max-memory-bytes", "4GiB").stderr
    )
