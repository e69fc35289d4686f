"""Streams and durable state on real servers."""

import json
import random
import resource
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException

import pytest
from waiting import until_equal

from drpc import Admin

LEDGER = """\
name: ledger
states: {pushed: {}, mirror: {}, logged: {}}
streams:
  pushes:
    source: {type: push, fields: {key: string, amount: int}}
    steps:
      - as: rows
      - group_by: key
      - persistent_aggregate: {state: pushed, in: amount, fn: sum, out: total}
      - from: rows
      - persistent_aggregate: {state: mirror, in: amount, fn: sum, out: total}
  log:
    source: {type: file, path: in.log, follow: true}
    batch: {max_rows: 7}
    steps:
      - sink: {type: file, path: out.log}
      - persistent_aggregate: {state: logged, fn: count, out: n}
functions:
  totals:
    - state_scan: {state: pushed, out: [key, total]}
    - aggregate: {in: total, fn: sum, out: pushed}
    - state_query: {state: mirror, out: mirror}
    - state_query: {state: logged, out: logged}
    - each: {in: [mirror, logged], lua: "return mirror or 0, logged or 0", out: [mirror, logged]}
"""


@pytest.fixture
def ledger(tmp_path):
    (tmp_path / "in.log").touch()
    (tmp_path / "ledger.yaml").write_text(LEDGER)
    return tmp_path / "ledger.yaml"


@pytest.fixture
def post(data_dir):
    def send(server, path, body="", **headers):
        headers = {"Authorization": f"Bearer {(data_dir / 'admin.token').read_text().strip()}", **headers}
        connection = HTTPConnection(server.addresses["http"], timeout=60)
        try:
            connection.request("POST", path, body, {name.replace("_", "-"): text for name, text in headers.items()})
            response = connection.getresponse()
            return response.status, json.loads(response.read())
        finally:
            connection.close()

    return send


def stream_status(drpc, deployment):
    return json.loads(drpc("status", deployment, "--json"))["streams"][0]


def test_kills_at_random_moments_change_no_total(serve, post, ledger, tmp_path):
    chance, lines, acknowledged = random.Random(7), [], 0

    def push(server):
        rows = "".join(f'["k{chance.randrange(50)}", 1]\n' for _ in range(10))
        return post(server, "/api/v1/push/ledger.pushes", rows, Idempotency_Key=str(acknowledged))

    for _ in range(200):
        server = serve("--deploy", ledger)
        killer = threading.Timer(chance.random() * 0.03, server.kill)
        killer.start()
        try:
            while True:
                lines += [f"line {len(lines) + i}\n" for i in range(20)]
                with (tmp_path / "in.log").open("a") as log:
                    log.writelines(lines[-20:])
                [[pushed, mirror, _]] = post(server, "/drpc/totals")[1]
                assert pushed == mirror
                assert pushed in (10 * acknowledged, 10 * acknowledged + 10)
                assert push(server) == (200, {"rows": 10})
                acknowledged += 1
        except (OSError, HTTPException):
            killer.join()
            server.process.communicate()

    server = serve()
    assert push(server)[0] == 200
    total = 10 * (acknowledged + 1)
    until_equal(lambda: post(server, "/drpc/totals")[1], [[total, total, len(lines)]])
    assert (tmp_path / "out.log").read_text() == "".join(lines)


def test_a_full_disk_stops_writes_and_loses_nothing(serve, post, drpc, ledger):
    server = serve("--deploy", ledger)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
    acknowledged = 0
    while (answer := post(server, "/api/v1/push/ledger.pushes", f'["{acknowledged:01000}", 1]'))[0] == 200:
        acknowledged += 1
    assert answer[0] == 503
    assert "takes no more writes" in answer[1]["errorMessage"]
    until_equal(lambda: stream_status(drpc, "ledger")["state"], "suspended")
    assert post(server, "/drpc/totals")[1] == [[acknowledged, acknowledged, 0]]
    server.kill()
    server = serve()
    assert post(server, "/api/v1/push/ledger.pushes", '["k", 1]')[0] == 200
    assert post(server, "/drpc/totals")[1] == [[acknowledged + 1, acknowledged + 1, 0]]


def test_a_window_is_filled_across_a_kill(serve, drpc, run, tmp_path):
    (tmp_path / "w.yaml").write_text(
        "states: {last: {}}\n"
        "streams:\n"
        "  s:\n"
        "    source: {type: push, fields: {n: int}}\n"
        "    steps: [{window: {size: 100, state: last, aggregate: {in: n, fn: sum, out: total}}}]\n"
    )
    for first in (0, 50):
        server = serve("--deploy", tmp_path / "w.yaml")
        assert drpc("state", "export", "w.last") == ""
        assert run("drpc", "push", "w.s", stdin="\n".join(map(str, range(first, first + 50)))).returncode == 0
        server.kill()
    serve()
    assert drpc("state", "get", "w.last") == '{"key":[],"value":[0,100,4950]}'


def test_pushes_go_on_through_redeploys(serve, post, drpc, ledger):
    server = serve("--deploy", ledger)
    with ThreadPoolExecutor(4) as pool:
        deploys = pool.submit(lambda: [drpc("deploy", ledger) for _ in range(20)])

        def push(_):
            count = 0
            while not deploys.done():
                assert post(server, "/api/v1/push/ledger.pushes", '["k", 1]') == (200, {"rows": 1})
                count += 1
            return count

        total = sum(pool.map(push, range(3)))
    deploys.result()
    assert post(server, "/drpc/totals")[1] == [[total, total, 0]]


def test_the_forms_of_a_push(serve, post, drpc, run, ledger, tmp_path):
    server = serve("--deploy", ledger)
    (tmp_path / "rows.csv").write_bytes(b"\xef\xbb\xbfAmount;Key\r\n1;a\r\n2;b\r\n")
    for _ in range(2):
        assert drpc("push", "ledger.pushes", tmp_path / "rows.csv", "--id", "once") == "pushed 2 rows"
    assert post(server, "/api/v1/push/ledger.pushes", "key,amount\nc,4\n", Content_Type="text/csv")[0] == 200
    assert Admin().push("ledger.pushes", [{"key": "d", "amount": 8}, ("e", 16)]) == 2

    refused = run("drpc", "push", "ledger.pushes", "--id", "bad", stdin='["f", 32]\n["g", "many"]\n')
    assert (refused.returncode, refused.stderr.split(" ")[:2]) == (2, ["(standard", "input):2:"])
    assert "it is compressed" in run("drpc", "push", "ledger.pushes", tmp_path / "rows.csv.gz").stderr
    assert 'did you mean "pushes"' in run("drpc", "push", "ledger.pushs").stderr
    assert "only one whose source is `push`" in run("drpc", "push", "ledger.log").stderr
    assert post(server, "/api/v1/push/ledger.pushes", '["h", 64]', Authorization="")[0] == 401
    drpc("deactivate", "ledger")
    assert post(server, "/api/v1/push/ledger.pushes", '["i", 128]')[0] == 503
    drpc("activate", "ledger")
    assert drpc("execute", "totals") == "[[31,31,0]]"


def test_a_pipe_is_pushed_as_it_comes(serve, drpc, ledger, bin_dir):
    serve("--deploy", ledger)
    with subprocess.Popen([bin_dir / "drpc", "push", "ledger.pushes"], stdin=subprocess.PIPE, text=True) as pusher:
        print('["a", 1]\n["b", ', end="", file=pusher.stdin, flush=True)
        until_equal(lambda: drpc("execute", "totals"), "[[1,1,0]]")
        print("2]", file=pusher.stdin)
    assert drpc("execute", "totals") == "[[3,3,0]]"


@pytest.mark.parametrize("then", ["suspend", "skip"])
def test_a_bad_row(serve, drpc, run, tmp_path, data_dir, then):
    (tmp_path / "e.yaml").write_text(
        "states: {sum: {}}\n"
        "streams:\n"
        "  s:\n"
        "    source: {type: push, fields: [line]}\n"
        f"    on_error: {{retries: 1, wait: 1ms, then: {then}}}\n"
        "    steps:\n"
        "      - map: {in: line, fn: to_int, out: n}\n"
        "      - persistent_aggregate: {state: sum, in: n, fn: sum, out: total}\n"
    )
    serve("--deploy", tmp_path / "e.yaml")
    pushed = run("drpc", "push", "e.s", "--id", "first", stdin="1\ntwo\n3\n")
    if then == "skip":
        assert json.loads((data_dir / "dead-letters/e/s.jsonl").read_text())["row"] == {"line": "two"}
    else:
        assert '"two"' in pushed.stderr
        until_equal(lambda: 's is suspended: stream "s", step 1 (map)' in drpc("status", "e"), True)
        drpc("activate", "e")
        assert run("drpc", "push", "e.s", "--id", "first", stdin="1\n3\n").returncode == 0
    assert drpc("state", "get", "e.sum") == '{"key":[],"value":[4]}'


def test_a_failing_stream_shows_no_value_of_the_environment(serve, drpc, tmp_path, monkeypatch):
    (tmp_path / "hush.txt").write_bytes(b"\xff\n")
    monkeypatch.setenv("INPUT", str(tmp_path / "hush.txt"))
    (tmp_path / "e.yaml").write_text(
        'streams: {s: {source: {type: file, path: "${env:INPUT}", fields: line}, on_error: {retries: 0}}}'
    )
    serve("--deploy", tmp_path / "e.yaml")
    until_equal(lambda: stream_status(drpc, "e")["state"], "suspended")
    for shown in (drpc("status", "e"), drpc("logs", "e")):
        assert "(a hidden value):1" in shown
        assert "hush" not in shown


def test_state_outlives_undeploy_until_it_is_dropped(serve, drpc, run, ledger, tmp_path):
    serve("--deploy", ledger)
    (tmp_path / "in.log").write_text("a\nb\n")
    run("drpc", "push", "ledger.pushes", stdin='["12", 5]')
    until_equal(lambda: drpc("execute", "totals"), "[[5,5,2]]")
    drpc("undeploy", "ledger")
    assert drpc("state", "list").splitlines()[3].split() == ["ledger.pushed", "embedded", "key", "1"]
    assert drpc("state", "get", "ledger.pushed", "12") == '{"key":["12"],"value":[5]}'

    ledger.write_text(LEDGER.replace("fn: sum, out: total}\n      - from", "fn: max, out: total}\n      - from"))
    assert "drop it with `drpc state drop`" in run("drpc", "deploy", ledger).stderr
    drpc("state", "drop", "ledger.pushed")
    drpc("deploy", ledger)
    assert drpc("execute", "totals") == "[[0,5,2]]"
    drpc("state", "drop", "ledger")
    until_equal(lambda: drpc("execute", "totals"), "[[0,0,2]]")


def test_export_and_import_keep_what_an_aggregate_needs(serve, drpc, run, tmp_path):
    (tmp_path / "m.yaml").write_text(
        "states: {mean: {}}\n"
        "functions:\n"
        "  add:\n"
        "    - map: {in: args, fn: json_rows, out: [key, n]}\n"
        "    - group_by: key\n"
        "    - persistent_aggregate: {state: mean, in: n, fn: avg, out: mean}\n"
    )
    serve("--deploy", tmp_path / "m.yaml")
    drpc("execute", "add", '[["a", 1], ["a", 2], [7, 5]]')
    exported = drpc("state", "export", "m.mean")
    drpc("execute", "add", '[["a", 100], ["b", 1]]')
    refused = run("drpc", "state", "import", "m.mean", "--replace", stdin=exported + '\n{"key": "c", "value": [1]}')
    assert "(standard input):3: `key` must be a list" in refused.stderr
    assert "has no entries" in run("drpc", "state", "import", "m.mean", "--replace", stdin="\n").stderr
    assert run("drpc", "state", "get", "m.mean", "b").returncode == 0
    assert run("drpc", "state", "import", "m.mean", "--replace", stdin=exported).returncode == 0
    assert drpc("execute", "add", '[["a", 6], ["b", 2]]') == '[["a",3.0],["b",2.0]]'


def test_a_backup_is_a_data_folder(serve, drpc, run, ledger, tmp_path):
    server = serve("--deploy", ledger)
    run("drpc", "push", "ledger.pushes", stdin='["a", 1]')
    drpc("backup", tmp_path / "backup")
    assert f"cannot make {ledger}/backup: Not a directory" in run("drpc", "backup", ledger / "backup").stderr
    assert "new or empty" in run("drpc", "backup", tmp_path / "backup").stderr
    run("drpc", "push", "ledger.pushes", stdin='["a", 2]')
    server.kill()
    serve("--data-dir", tmp_path / "backup")
    assert run("drpc", "push", "ledger.pushes", stdin='["a", 4]').returncode == 0
    assert drpc("execute", "totals") == "[[5,5,0]]"


def test_a_look_up_table_comes_from_the_uploaded_file(serve, drpc, tmp_path):
    (tmp_path / "towns.csv").write_text("code,town\nOSL,Oslo\n")
    (tmp_path / "t.yaml").write_text(
        "files: [towns.csv]\n"
        "states: {towns: {load: {source: {type: file, path: towns.csv}}}}\n"
        "functions: {town: [{state_query: {state: towns, in: args, out: town}}, {reply: {text: town}}]}\n"
    )
    server = serve()
    drpc("deploy", tmp_path / "t.yaml")
    (tmp_path / "towns.csv").unlink()
    server.kill()
    serve()
    assert drpc("execute", "town", "OSL") == "Oslo"


def test_the_streaming_words_example(serve, drpc, run, root):
    serve("--deploy", root / "examples/streaming-words/topology.yaml")
    run("drpc", "push", "words.sentences", stdin="To be, or not to be\nto\n")
    assert drpc("execute", "seen", "to be") == "[[5]]"
    assert json.loads(drpc("execute", "top-100"))[:2] == [["to", 3], ["be", 2]]


def test_the_nginx_example(serve, drpc, root, tmp_path):
    def line(clock, path, status, seconds):
        return f'::1 - - [05/Nov/2024:{clock} +0000] "GET {path}?q=1 HTTP/1.1" {status} 5 "-" "curl" {seconds}\n'

    lines = [line("05:00:00", "/gone", 200, 9), line("06:00:00", "/a", 502, 2.0), line("06:00:00", "/b", 404, 0.5)]
    lines += [line("06:01:00", "/a", 200, 0.25)] * 3 + ["not a request\n", line("06:01:30", "/next", 200, 1)]
    (tmp_path / "access.log").write_text("".join(lines))
    serve()
    drpc("deploy", root / "examples/nginx-log/topology.yaml", "--set", f"log={tmp_path / 'access.log'}")
    until_equal(lambda: json.loads(drpc("execute", "endpoints"))[:2], [["/a", 4, 0.25, 2.0], ["/b", 1, 0.0, 0.5]])


def test_the_spending_example_never_passes_its_limit(serve, post, root):
    server = serve("--deploy", root / "examples/spending-limit/topology.yaml")
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda _: post(server, "/drpc/spend", '{"account": 1, "cents": 100}')[1], range(150)))
    assert sorted(answer["left"] for answer in answers if answer["allowed"]) == list(range(0, 10_000, 100))
    server.kill()
    assert post(serve(), "/drpc/spend", '{"account": 1, "cents": 1}')[1] == {"allowed": False, "left": 0}
