"""/api/v1, with plain HTTP."""

import base64
import json
import random
import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, IncompleteRead
from pathlib import Path
from urllib.parse import urlencode

import grpc
import pytest
from checkout import BIN, WORDS
from waiting import until

from drpc.v1 import admin_pb2, console_pb2, jobs_pb2, monitor_pb2

JSON = {"Content-Type": "application/json"}


def token_of(server):
    return server.environment()["DRPC_TOKEN"]


def begin(server, verb, path, body=None, headers=None):
    connection = HTTPConnection(server.addresses["http"], timeout=60)
    connection.request(verb, path, body, {"Authorization": f"Bearer {token_of(server)}", **(headers or {})})
    return connection


def send(server, verb, path, body=None, headers=None):
    with closing(begin(server, verb, path, body, headers)) as connection:
        response = connection.getresponse()
        return response.status, response.read().decode()


def api(server, verb, path, body=None, headers=None):
    status, text = send(server, verb, f"/api/v1{path}", body, headers)
    assert status == 200, text
    return json.loads(text)


def rows_of(response):
    return [[next(iter(value.values()), None) for value in row["values"]] for row in response["rows"]["rows"]]


def test_the_manual_s_examples(drpc_server):
    script = "".join(re.findall(r"```sh\n(.*?)```", Path("docs/http.md").read_text(), re.S))
    script = script.replace("localhost:3774", drpc_server.addresses["http"])
    script = script.replace("~/.local/state/drpc", str(drpc_server.data_dir))
    done = subprocess.run(["bash", "-e", "-o", "pipefail", "-c", script], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert drpc_server.client.execute("top-words", "a b c") == '[["a",1],["b",1]]'
    assert drpc_server.client.execute("sentiment", "great") == "2"
    assert '{"key":["be"],"value":[2]}' in done.stdout
    assert api(drpc_server, "GET", "/jobs/votes.tally")["name"] == "votes.tally:1"


def test_every_method_has_a_path_and_needs_the_token(drpc_server):
    paths = api(drpc_server, "GET", "")["paths"]
    services = [
        one
        for file in (admin_pb2, jobs_pb2, monitor_pb2, console_pb2)
        for one in file.DESCRIPTOR.services_by_name.values()
    ]
    derived = {f"/api/v1/{service.full_name}/{method.name}" for service in services for method in service.methods}
    assert derived <= {path["path"] for path in paths}
    manual = Path("docs/http.md").read_text()
    for path in paths:
        filled = re.sub(r"\{.*?\}", "x", path["path"])
        assert send(drpc_server, path["verb"], filled, headers={"Authorization": "Bearer " + "x" * 32})[0] == 401
        assert send(drpc_server, path["verb"], filled, headers={"Origin": "https://other.example"})[0] == 403
        if path["path"] not in derived:
            assert f"`{path['method'].removeprefix('drpc.v1.')}`" in manual
            assert "has no field" not in send(drpc_server, path["verb"], filled, "{}")[1]


def test_another_caller_s_token_is_not_enough(drpc_servers, tmp_path):
    (tmp_path / "web.token").write_text("the-token-of-the-web-tier")
    (tmp_path / "access.yaml").write_text("tokens: {web: web.token}")
    server = drpc_servers("--access-file", tmp_path / "access.yaml")
    assert (
        send(server, "GET", "/api/v1/deployments", headers={"Authorization": "Bearer the-token-of-the-web-tier"})[0]
        == 403
    )


def test_a_deployment_s_life(drpc_server, command):
    server = drpc_server
    assert api(server, "POST", "/deployments", WORDS.read_bytes())["deployment"]["name"] == "words"
    request = {"topology": {"text": base64.b64encode(WORDS.read_bytes()).decode()}, "ifAbsent": True}
    assert api(server, "POST", "/deployments", json.dumps(request).encode("utf-8-sig"), JSON)["deployed"] is False
    assert api(server, "PUT", "/deployments/words?if_absent=false", WORDS.read_bytes())["deployment"]["version"] == "2"
    assert api(server, "POST", "/deployments/words/rollback?version=1")["version"] == "1"
    assert api(server, "POST", "/deployments/words/deactivate")["state"] == "inactive"
    assert api(server, "POST", "/drpc.v1.Admin/Activate", '{"name": "words"}')["state"] == "active"
    assert api(server, "GET", "/deployments") == json.loads(command(server, "list", "--json").stdout)
    assert api(server, "DELETE", "/deployments/words") == {}
    assert api(server, "GET", "/deployments")["deployments"] == []


def test_a_job_s_life(shop):
    run = api(shop, "POST", "/jobs", json.dumps({"job": "shop.count", "arguments": {"rows": "99999", "rate": "50"}}))
    assert (run["name"], run["state"]) == ("shop.count:1", "running")
    assert send(shop, "POST", "/api/v1/jobs/shop.count?arguments.rows=99999&arguments.rate=50")[0] == 409
    for verb, state in (
        ("suspend", "suspended"),
        ("resume", "running"),
        ("restart", "running"),
        ("cancel", "cancelled"),
    ):
        assert api(shop, "POST", f"/jobs/shop.count:1/{verb}")["state"] == state
    assert [one["state"] for one in api(shop, "GET", "/jobs?name=shop")["runs"]] == ["cancelled"]


def test_refusals_name_the_cause(shop):
    for verb, path, body, status, said in [
        ("GET", "/deployments/shopp", None, 404, 'did you mean "shop"'),
        ("GET", "/nowhere", None, 404, "GET /api/v1 lists them"),
        ("GET", "/deployments/shop/rollback", None, 405, "use POST"),
        ("GET", "/drpc.v1.Admin/Undeploy?name=shop", None, 405, "use POST"),
        ("GET", "/deployments/%zz", None, 400, "two hex digits"),
        ("GET", "/deployments/%ff", None, 400, "not valid UTF-8"),
        ("GET", "/deployments/shop/logs?tial=1", None, 400, "it has [name, tail, follow]"),
        ("GET", "/deployments/shop/logs?tail=-1", None, 400, "tail"),
        ("GET", "/deployments/shop/logs?follow=perhaps", None, 400, "follow"),
        ("POST", "/jobs/shop.count?arguments=1", None, 400, "add a dot and a key"),
        ("POST", "/jobs/shop.count?again.x=1", None, 400, "does not name one value"),
        ("POST", "/jobs", '{"jbo": "x"}', 400, "jbo"),
        ("POST", "/jobs", "{", 400, "not a drpc.v1.StartJobRequest"),
        ("POST", "/jobs", b'{"job": "\xff"}', 400, "not a drpc.v1.StartJobRequest"),
        ("POST", "/jobs", '{"job": ' + "[" * 100_000, 400, "not a drpc.v1.StartJobRequest"),
        ("POST", "/deployments", None, 400, "--data-binary"),
        ("POST", "/deployments", "name: x\nfunctions: {f: [{mapp: {}}]}", 400, "topology.yaml:2"),
        ("PUT", "/deployments/other", "functions: {parse: [{project: args}]}", 409, "parse"),
        ("POST", "/uploads?name=p&program.workers=1", "not an archive", 400, "archive"),
        ("DELETE", "/states/shop.", None, 404, "no path"),
        ("GET", "/states/shop.nothing", None, 404, "no state"),
        ("GET", "/states/shop.counts/top?by=nothing", None, 400, "[word, count]"),
        ("GET", "/states/shop.counts/top?limit=1001", None, 400, "at most 1000"),
    ]:
        answer = send(shop, verb, f"/api/v1{path}", body)
        assert (answer[0], said in json.loads(answer[1])["errorMessage"]) == (status, True), (path, answer)


def test_arguments_pass_through_a_query_unchanged(drpc_server):
    seeded = random.Random(1)
    for _ in range(10):
        value = "".join(seeded.choices('a &=+%#?/."\\\né日😀', k=8))
        path = "/deployments?" + urlencode({"arguments.a.b": value})
        deployed = api(drpc_server, "POST", path, "arguments: {a.b: x}\nfunctions: {f: [{project: args}]}")
        assert deployed["deployment"]["versions"][-1]["arguments"] == {"a.b": value}


def test_a_large_state_goes_in_and_out(shop):
    seeded = random.Random(2)
    counts = {f"word-{n}": seeded.randrange(500) for n in range(60_000)} | {"nothing": None}
    lines = [json.dumps({"key": [word], "value": [count]}, separators=(",", ":")) for word, count in counts.items()]
    assert api(shop, "POST", "/states/shop.counts", "\n".join(lines)) == {"entries": str(len(counts))}
    with closing(begin(shop, "GET", "/api/v1/states/shop.counts")) as connection:
        response = connection.getresponse()
        assert response.headers["Transfer-Encoding"] == "chunked"
        assert sorted(response.read().decode().splitlines()) == sorted(lines)
        connection.request("GET", "/healthz")
        assert connection.getresponse().read() == b"ok\n"

    del counts["nothing"]
    for ascending, part, limit in [(False, "", 1000), (True, "", 7), (False, "-77", 100), (True, "-5999", 100)]:
        top = api(
            shop, "GET", f"/states/shop.counts/top?limit={limit}&ascending={str(ascending).lower()}&containing={part}"
        )
        chosen = sorted((count if ascending else -count, word) for word, count in counts.items() if part in word)
        assert rows_of(top) == [[word, str(abs(count))] for count, word in chosen[:limit]]
        assert int(top["entries"]) == len(chosen) + (part == "")
    api(shop, "DELETE", "/states/shop.counts")
    assert send(shop, "GET", "/api/v1/states/shop.counts") == (200, "")


def test_trying_a_function(shop):
    def attempt(function, args):
        return api(shop, "POST", "/drpc.v1.Console/Try", json.dumps({"function": function, "args": args}))

    many = attempt("parse", json.dumps([[n, "x"] for n in range(1500)]))
    assert (many["total_rows"], rows_of(many)) == ("1500", [[str(n), "x"] for n in range(1000)])
    assert "1500" in [step["rows_out"] for step in many["plan"]["steps"]]
    refused = attempt("refuse", "no")
    assert (refused["code"], "rows" in refused) == ("INVALID_ARGUMENT", False)


@pytest.mark.parametrize(("version", "half_close"), [("1.0", False), ("1.1", False), ("1.1", True)])
def test_a_stream_on_a_bare_socket(shop, version, half_close):
    lines = "".join(f'{{"key":["{n:0500}"],"value":[1]}}\n' for n in range(6000))
    api(shop, "POST", "/states/shop.counts", lines)
    with socket.create_connection(tuple(shop.addresses["http"].split(":"))) as peer:
        head = f"Authorization: Bearer {token_of(shop)}\r\nConnection: close\r\n\r\n"
        peer.sendall(f"GET /api/v1/states/shop.counts HTTP/{version}\r\n{head}".encode())
        if half_close:
            peer.shutdown(socket.SHUT_WR)
        response = HTTPConnection.response_class(peer)
        response.begin()
        assert sorted(response.read().decode().splitlines()) == lines.splitlines()


def test_a_request_that_only_came_too_soon_gets_429(drpc_servers):
    server = drpc_servers()
    text = b"jobs: {slow: {source: {type: sequence, count: 1000000, rate: 1}, steps: [{sink: {type: stdout}}]}}"
    request = jobs_pb2.LightJobRequest(file={"topology": {"text": text}}, job="slow")
    with grpc.insecure_channel(server.addresses["grpc"]) as channel:
        run = channel.unary_stream("/drpc.v1.Jobs/RunLight", type(request).SerializeToString)
        jobs = [run(request, metadata=[("authorization", f"Bearer {token_of(server)}")]) for _ in range(200)]
        for job in jobs:
            next(job)
        status, refusal = send(server, "POST", "/api/v1/drpc.v1.Jobs/RunLight", "{}", JSON)
    assert (status, "200 light jobs" in refusal) == (429, True)


def test_a_scrape_and_a_push_do_not_queue_behind_calls(drpc_servers, tmp_path):
    (tmp_path / "busy.yaml").write_text("""
states: {counts: {}}
functions: {spin: [{map: {lua: "while true do end", out: n}}]}
streams:
  words:
    source: {type: push, fields: [word]}
    steps: [{group_by: word}, {persistent_aggregate: {state: counts, fn: count, out: n}}]
""")
    server = drpc_servers("--deploy", tmp_path / "busy.yaml", "--user-threads", "1")
    with closing(begin(server, "POST", "/drpc/spin")):
        until(lambda: 'function="spin"} 1' in send(server, "GET", "/metrics")[1])
        assert send(server, "POST", "/api/v1/push/busy.words", "a\n") == (200, '{"rows":1}')


def test_following_logs_holds_up_nothing(drpc_servers):
    server = drpc_servers("--deploy", WORDS, "--threads", "1")

    def follow():
        connection = begin(server, "GET", "/api/v1/deployments/words/logs?follow=true")
        return connection, connection.getresponse()

    followers = [follow() for _ in range(65)]
    assert [response.status for _, response in followers] == [200] * 64 + [429]
    assert send(server, "GET", "/drpc/exclamation/a") == (200, "a!")
    # Those who leave give their places back, though nothing is being sent to them.
    for connection, response in followers[1:]:
        response.close()
        connection.close()
    until(lambda: send(server, "POST", "/api/v1/deployments/words/deactivate")[0] == 200)
    connection, response = followers[0]
    with closing(connection):
        assert any(b"deactivate" in line for line in response)
        server.process.terminate()
        with pytest.raises(IncompleteRead) as cut:
            response.read()
    assert "shutting down" in json.loads(cut.value.partial.splitlines()[-1])["errorMessage"]
    assert server.process.wait(60) == 0


def test_head_sends_no_stream(shop):
    assert send(shop, "HEAD", "/api/v1/deployments/shop/logs?follow=true") == (200, "")


def test_many_at_once_with_the_grpc_port_closed(tmp_path):
    flags = ["--grpc-port=-1", "--thrift-port=-1", "--http-port=0", "--data-dir", tmp_path, "--deploy", WORDS]
    with subprocess.Popen([BIN / "drpc-server", *flags], stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().partition("http=")[2].strip()
            headers = {"Authorization": f"Bearer {(tmp_path / 'admin.token').read_text().strip()}"}

            def name(_):
                with closing(HTTPConnection(address, timeout=60)) as connection:
                    connection.request("GET", "/api/v1/deployments/words", headers=headers)
                    return json.load(connection.getresponse())["name"]

            with ThreadPoolExecutor(8) as pool:
                assert set(pool.map(name, range(200))) == {"words"}
        finally:
            process.terminate()
    assert process.returncode == 0


def test_the_page_needs_no_token_and_a_ticket_works_once(drpc_server, command):
    anonymous = {"Authorization": ""}
    linked = anonymous | {"Sec-Fetch-Site": "cross-site"}
    assert send(drpc_server, "GET", "/", headers=linked)[0] == 200
    assert send(drpc_server, "GET", "/", headers={"Host": "other.example"})[0] == 403
    for path in Path("drpc-server/console/page").rglob("*.*"):
        address = f"/console/{path.relative_to('drpc-server/console/page')}"
        assert send(drpc_server, "GET", address, headers=anonymous) == (200, path.read_text())

    address, ticket = command(drpc_server, "console", "--print").stdout.strip().split("#ticket=")
    assert address == f"http://{drpc_server.addresses['http']}/"
    assert send(drpc_server, "POST", "/sign-in", ticket, linked)[0] == 403
    assert send(drpc_server, "POST", "/sign-in", "", anonymous)[0] == 401
    assert send(drpc_server, "POST", "/sign-in", ticket, anonymous) == (200, token_of(drpc_server))
    assert send(drpc_server, "POST", "/sign-in", ticket, anonymous)[0] == 401


def test_what_stops_the_console_command(drpc_server, drpc_servers, command):
    assert command(drpc_server, "console", "--print", "--url", "https://ops.example/drpc/").stdout.startswith(
        "https://ops.example/drpc/#ticket="
    )
    for server, flags, variables, status, said in [
        (drpc_server, ["--url", "javascript:1"], {}, 2, "starts with http"),
        (drpc_server, [], {"DRPC_TOKEN": "x" * 32}, 1, "admin token"),
        (drpc_server, [], {"BROWSER": "/no/browser"}, 1, "--print"),
        (drpc_servers("--http-port", "-1"), [], {}, 1, "--http-port is closed"),
    ]:
        done = command(server, "console", *flags, **variables)
        assert (done.returncode, done.stdout, said in done.stderr) == (status, "", True), done.stderr
