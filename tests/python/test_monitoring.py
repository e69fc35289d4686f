"""Metrics, traces, logs and profiles, through real servers and workers."""

import http.client
import json
import os
import random
import re
import signal
import subprocess
import sys
import time

import grpc
import pytest
from checkout import BIN, ROOT, command
from waiting import until

import drpc
from drpc.v1 import drpc_pb2, drpc_pb2_grpc, monitor_pb2, monitor_pb2_grpc, worker_pb2, worker_pb2_grpc

TRACE = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
PAGE = (ROOT / "docs/monitoring.md").read_text()
SAMPLE = re.compile(r'(\w+)\{((?:\w+="(?:[^"\\\n]|\\[\\"n])*",?)*)\} (\S+)')

TOPOLOGY = """
name: shop
states: {counts: {}}
streams:
  sentences:
    source: {type: push, fields: [text]}
    steps:
      - each: {in: text, fn: split, out: word}
      - filter: {in: word, lua: 'return word ~= "the"'}
      - group_by: word
      - persistent_aggregate: {state: counts, fn: count, out: n}
jobs:
  total:
    source: {type: sequence, count: "${count}"}
    steps:
      - filter: {in: n, lua: 'counter("numbers") return n % 2 == 0'}
      - sink: {type: log}
arguments: {count: 10}
functions:
  distinct:
    - each: {in: args, fn: split, out: word}
    - group_by: word
    - aggregate: {fn: count, out: n}
    - aggregate: {fn: count, out: words}
  forked:
    - each: {in: args, fn: split, out: word}
    - as: words
    - aggregate: {fn: count, out: all}
    - as: total
    - from: words
    - join: {stream: total, keys: []}
  fail:
    - each: {in: args, lua: error(args), out: never}
  spin:
    - each: {in: args, fn: append, with: {text: "0"}, out: rounds}
    - each: {in: rounds, lua: 'for i = 1, tonumber(rounds) do end return 1', out: one}
  ids:
    - each: {in: args, lua: 'return request_id() .. " " .. (traceparent() or "none")', out: ids}
    - reply: {text: ids}
  count:
    - each: {in: args, fn: split, out: word}
    - each: {in: word, lua: 'counter(word, 2) return 1', out: one}
  ask:
    - call: {function: outside, in: args, out: answer}
    - each: {in: answer, lua: 'return request_id() .. "|" .. answer', out: both}
    - reply: {text: both}
"""


class Watched:
    """A server, and the ways of looking at it."""

    def __init__(self, server, channel):
        self.server, self.channel, self.execute = server, channel, server.client.execute
        self.admin = [("authorization", "Bearer " + server.environment()["DRPC_TOKEN"])]

    def ask(self, method, **fields):
        request = getattr(monitor_pb2, method + "Request")(**fields)
        return getattr(monitor_pb2_grpc.MonitorStub(self.channel), method)(request, metadata=self.admin, timeout=60)

    def plan(self, name):
        return next((plan for plan in self.ask("Plans").plans if plan.name == name), monitor_pb2.Plan())

    def counters(self):
        return {(counter.deployment, counter.name): counter.value for counter in self.ask("Plans").counters}

    def request(self, path, body=None, **headers):
        connection = http.client.HTTPConnection(self.server.addresses["http"], timeout=60)
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def spin_for(self, timeout):
        """A call that is late. The server starts its clock, so a busy machine cannot end it on its way there."""
        assert self.request("/drpc/spin", "9" * 15, **{"Drpc-Timeout": timeout}).status == 504

    def metrics(self):
        """Each sample's value, by its name and labels. The page must be well formed."""
        page, samples = self.request("/metrics"), {}
        assert (page.status, page.headers["Content-Type"]) == (200, "text/plain; version=0.0.4; charset=utf-8")
        for line in page.text.removesuffix("\n").split("\n"):
            if not line.startswith(("# HELP ", "# TYPE ")):
                name, labels, value = SAMPLE.fullmatch(line).groups()
                pairs = re.findall(r'(\w+)=("(?:[^"\\]|\\.)*")', labels)
                key = name, frozenset((label, json.loads(text, strict=False)) for label, text in pairs)
                assert key not in samples
                samples[key] = float(value)
        return samples

    def values(self, metric, /, **labels):
        return [value for (name, own), value in self.metrics().items() if name == metric and own >= labels.items()]

    def command(self, *args, **environment):
        return command(*args, env=self.server.environment() | environment)

    def log(self):
        self.server.process.send_signal(signal.SIGTERM)
        assert self.server.process.wait(60) == 0
        return self.server.log.read_text().splitlines()


@pytest.fixture
def shop_file(tmp_path):
    (tmp_path / "shop.yaml").write_text(TOPOLOGY)
    return tmp_path / "shop.yaml"


@pytest.fixture
def watch(drpc_servers, shop_file):
    channels = []

    def start(*flags):
        server = drpc_servers("--deploy", shop_file, *flags)
        channels.append(grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]))
        return Watched(server, channels[-1])

    yield start
    for channel in channels:
        channel.close()


@pytest.fixture
def shop(watch):
    return watch()


def rows(plan):
    return [(step.rows_in, step.rows_out) for step in plan.steps]


def failure_of(call, *args, **options):
    with pytest.raises(drpc.DrpcError) as raised:
        call(*args, **options)
    return raised.value


def test_rows_are_exact_for_calls_of_any_size(watch):
    shop, dice = watch("--threads", 4), random.Random(1)
    texts = [[str(dice.randrange(5000)) for _ in range(size)] for size in [0, 200_000, *dice.choices(range(9), k=3000)]]
    shop.server.client.execute_many("distinct", [" ".join(text) for text in texts])
    words, groups = sum(map(len, texts)), sum(len(set(text)) for text in texts)

    plan = shop.plan("distinct")
    assert (plan.deployment, plan.kind, plan.runs) == ("shop", "function", len(texts))
    assert rows(plan)[0] == (0, len(texts))
    assert [step.rows_out for step in plan.steps if "split" in step.label] == [words]
    assert rows(plan)[-3:] == [(words, groups), (groups, len(texts)), (len(texts), 0)]
    assert all(step.seconds > 0 for step in plan.steps)
    assert shop.values("drpc_step_rows_out_total", function="distinct", operation="each") == [words]


def test_a_plan_is_a_graph(shop):
    shop.execute("forked", "a b c")
    steps = list(shop.plan("forked").steps)
    assert all(source < index for index, step in enumerate(steps) for source in step.inputs)
    (split,) = [index for index, step in enumerate(steps) if "split" in step.label]
    assert sum(split in step.inputs for step in steps) == 2
    (join,) = [step for step in steps if step.label.startswith("inner join")]
    (build,) = [index for index, step in enumerate(steps) if step.label.startswith("build")]
    assert (join.rows_in, join.rows_out, build in join.inputs) == (3, 3, True)


def test_time_goes_to_the_step_that_took_it(shop, gate):
    def mostly_in_the_script():
        profile = shop.ask("Profile", function="spin", args="2000000")
        slowest = max(profile.plan.steps, key=lambda step: step.seconds)
        assert slowest.seconds <= profile.seconds
        return "lua" in slowest.label and slowest.seconds > profile.seconds / 2

    # A busy machine may hold up one call anywhere.
    assert any(mostly_in_the_script() for _ in range(3))

    gate.worker.function("outside")(gate.hold)
    shop.server.attach(gate.worker)
    waiting = shop.server.client.submit("ask", "x")
    assert gate.entered.wait(60)
    held = time.monotonic()
    assert shop.values("drpc_calls_under_way", function="ask") == [1]
    held = time.monotonic() - held
    gate.open.set()
    waiting.result()
    assert shop.values("drpc_step_seconds_total", function="ask", operation="call")[0] > held


def test_calls_are_counted_by_code_and_unknown_names_make_no_labels(watch):
    shop = watch("--max-args-bytes", 100)
    shop.server.client.execute_many("distinct", ["a"] * 7)
    assert shop.request("/drpc/distinct/a").status == 200
    assert shop.request("/drpc/distinct/%FF").status == 400
    with pytest.raises(grpc.RpcError, match="max-args-bytes"):
        drpc_pb2_grpc.DrpcStub(shop.channel).Execute(drpc_pb2.ExecuteRequest(function="distinct", args="x" * 101))
    assert shop.request("/drpc/distinct", "x" * 101).status == 413
    shop.spin_for("50ms")
    failure_of(shop.execute, "unknown")
    until(lambda: sum(shop.values("drpc_calls_total", function="spin")) == 1)
    series = shop.metrics().keys()
    for number in range(50):
        failure_of(shop.execute, f"unknown-{number}")
    assert shop.metrics().keys() == series

    assert shop.values("drpc_calls_total", function="", code="NOT_FOUND") == [51]
    assert shop.values("drpc_calls_total", deployment="shop", function="distinct") == [8, 1, 2]
    assert shop.values("drpc_calls_total", function="spin", code="OK") == [0]
    buckets = shop.values("drpc_call_duration_seconds_bucket", function="distinct")
    assert (buckets, buckets[-1]) == (sorted(buckets), 8)
    assert shop.values("drpc_call_duration_seconds_bucket", function="spin", le="0.01") == [0]
    assert shop.values("drpc_call_duration_seconds_bucket", function="spin", le="+Inf") == [1]
    assert 0.01 < shop.values("drpc_call_duration_seconds_sum", function="spin")[0] < 60


def test_a_long_call_among_small_ones_is_timed(watch):
    shop = watch("--slow-call", "50ms")
    calls = [drpc_pb2.StreamCall(function=b"distinct", args=b"a", id=number + 1) for number in range(100)]
    calls.insert(50, drpc_pb2.StreamCall(function=b"spin", args=b"9" * 15, id=101, timeout_us=100_000))
    list(drpc_pb2_grpc.DrpcStub(shop.channel).ExecuteStream(iter([drpc_pb2.CallBatch(calls=calls)])))
    assert shop.values("drpc_call_duration_seconds_count", function="distinct") == [100]
    assert shop.values("drpc_call_duration_seconds_sum", function="distinct")[0] > 0
    assert shop.ask("RecentCalls", function="spin").slow[0].seconds >= 0.1


def test_calls_outlast_a_version_and_nothing_outlasts_the_deployment(shop, shop_file):
    shop.execute("distinct", "a")
    shop.server.admin.deploy(shop_file)
    assert shop.values("drpc_calls_total", function="distinct") == [1]
    assert (shop.plan("distinct").runs, shop.values("drpc_deployment_version")) == (0, [2])
    shop.server.admin.undeploy("shop")
    assert shop.request("/metrics").text == ""


def test_streams_states_and_jobs(shop):
    shop.server.admin.push("shop.sentences", ["the cat", "a cat"])
    for count in (10, 30):
        assert shop.command("job", "start", "shop.total", "--wait", "--set", f"count={count}").returncode == 0
    shop.execute("count", "a")
    shop.server.attach(worker_with("outside", str))

    assert rows(shop.plan("sentences"))[0] == (0, 2)
    assert shop.values("drpc_step_rows_out_total", stream="sentences", operation="filter") == [3]
    assert shop.values("drpc_stream_rows_total", stream="sentences", outcome="read") == [2]
    assert shop.values("drpc_stream_state", state="running") == [1]
    assert shop.values("drpc_stream_last_commit_timestamp_seconds") == [pytest.approx(time.time(), abs=120)]
    assert shop.values("drpc_state_writes_total", state="counts") == [2]
    assert shop.values("drpc_state_memory_entries") == [2]

    (job,) = [plan for plan in shop.ask("Plans", deployment="shop").plans if plan.kind == "job"]
    assert (job.name.split(".")[0], rows(job)) == ("total", [(0, 40), (40, 20), (20, 0)])
    assert shop.counters()["shop", "numbers"] == 40
    assert shop.values("drpc_job_runs", job_name="total", state="completed") == [2]
    assert shop.values("drpc_job_last_run_rows", outcome="read") == [30]
    assert shop.values("drpc_job_last_success_timestamp_seconds") == [pytest.approx(time.time(), abs=120)]
    names = {re.sub("_(bucket|sum|count)$", "", name) for name, _ in shop.metrics()}
    assert names <= set(re.findall(r"drpc_\w+", PAGE))


def test_a_shared_state_counts_its_writes(shop, shop_file, redis):
    store = json.dumps({"type": "redis", "url": redis.url})
    shop_file.write_text(
        TOPOLOGY.replace("{counts: {}}", f"{{shared: {{store: {store}}}}}").replace("counts", "shared")
    )
    shop.server.admin.deploy(shop_file)
    shop.server.admin.push("shop.sentences", ["a b c a"])
    assert shop.values("drpc_state_writes_total", state="shared") == [3]


def test_history(shop):
    shop.server.client.execute_many("distinct", ["a"] * 20)
    second = int(shop.ask("History").now)
    until(lambda: shop.ask("History").now > second + 1.01)
    failure_of(shop.execute, "fail")
    shop.execute("distinct")

    for by_minute in (False, True):
        history = shop.ask("History", by_minute=by_minute, function_points=True)
        points = history.all.points
        assert (sum(point.calls for point in points), sum(point.errors for point in points)) == (22, 1)
        assert all(point.time % history.step_seconds == 0 and 0 <= history.now - point.time < 120 for point in points)
        assert all(0 < point.p50_seconds <= point.p99_seconds for point in points)
    (one,) = shop.ask("History", function="distinct", function_points=True).functions
    assert (one.deployment, one.total.calls, one.total.errors, one.points[-1].calls) == ("shop", 21, 0, 1)
    assert not shop.ask("History", deployment="other").functions


def test_recent_calls_have_their_causes_and_ids(watch):
    shop = watch("--slow-call", "20ms")
    with drpc.trace(TRACE):
        errors = [failure_of(shop.execute, "fail", f"cause {number}") for number in range(25)]
    large = failure_of(shop.execute, "missing", "x" * 100_000)
    shop.spin_for("100ms")
    until(lambda: shop.ask("RecentCalls", function="spin").slow)

    failed = shop.ask("RecentCalls", function="fail").failed
    assert [(call.request_id, call.cause) for call in failed] == [(e.request_id, str(e)) for e in errors[:4:-1]]
    assert len({call.request_id for call in failed}) == 20
    assert (failed[0].code, failed[0].traceparent, failed[0].args_bytes) == ("INVALID_ARGUMENT", TRACE, 8)
    newest = shop.ask("RecentCalls").failed
    assert (newest[0].function, newest[1].function, newest[1].request_id) == ("spin", "", large.request_id)
    assert shop.ask("RecentCalls", function="spin").slow[0].seconds >= 0.02


@pytest.mark.parametrize(("given", "passed_on"), [(TRACE, TRACE), (TRACE.upper(), "none"), ("00-" + "1" * 900, "none")])
def test_every_door_takes_a_traceparent(shop, given, passed_on):
    stub = drpc_pb2_grpc.DrpcStub(shop.channel)
    over_http = shop.request("/drpc/ids", traceparent=given)
    with drpc.trace(given):
        answers = [shop.execute("ids"), shop.execute("ids", "x" * 100_000), over_http.text]
    answers.append(stub.Execute(drpc_pb2.ExecuteRequest(function="ids", traceparent=given)).result)
    answers.append(stub.Execute(drpc_pb2.ExecuteRequest(function="ids"), metadata=[("traceparent", given)]).result)
    assert all(re.fullmatch(f"[0-9a-f]{{16}} {passed_on}", answer) for answer in answers), answers
    assert len(set(answers)) == len(answers)
    assert over_http.text.startswith(over_http.headers["X-Request-Id"])
    assert shop.execute("ids").endswith(" none")
    failed = shop.request("/drpc/fail")
    assert failed.headers["X-Request-Id"] == shop.ask("RecentCalls").failed[0].request_id


def test_the_command_sends_a_traceparent(shop):
    for flags in ([""], ["x" * 100_000], ["--profile"]):
        assert shop.command("execute", "ids", "--traceparent", TRACE, *flags).stdout.endswith(f" {TRACE}\n")
    refused = shop.command("execute", "ids", "--traceparent", "00-1")
    assert (refused.returncode, "is not a W3C traceparent" in refused.stderr) == (2, True)


def worker_with(name, function):
    worker = drpc.Worker()
    worker.function(name)(function)
    return worker


def test_a_python_worker_is_traced_and_counts(shop):
    def outside(args):
        call = drpc.current_call()
        drpc.counter("served", 3)
        return f"{call.request_id}|{call.traceparent}|{shop.execute('ids').split()[1]}"

    with worker_with("outside", outside).start(shop.server.address, credentials=shop.server.credentials):
        with drpc.trace(TRACE):
            outer_id, *seen = shop.execute("ask").split("|")
        assert seen == [outer_id, TRACE, TRACE]
        until(lambda: shop.counters() == {("", "served"): 3})
        assert shop.execute("ask").endswith("|None|none")
        assert "no step of a plan" in shop.command("execute", "outside", "--profile").stderr
    until(lambda: shop.counters() == {("", "served"): 9})
    assert shop.values("drpc_calls_total", deployment="", function="outside") == [3]
    for bad in [("",), ("x" * 101,), ("x", -1)]:
        with pytest.raises(ValueError, match="counter"):
            drpc.counter(*bad)


def test_a_program_is_traced_and_reports_across_restarts(shop):
    shop.server.admin.deploy_program("tool", BIN / "test-worker", workers=2)
    with drpc.trace(TRACE):
        answers = shop.server.client.execute_many("trace", [""] * 10)
    for answer in answers:
        own, nested = answer.split("|")
        assert (own, own.split()[1]) == (nested, TRACE)
    until(lambda: shop.counters() == {("tool", "traced"): 10} and rows(shop.plan("trace"))[-1:] == [(10, 0)])

    os.kill(int(shop.execute("obey", "pid")), signal.SIGKILL)
    until(lambda: shop.values("drpc_worker_restarts_total", deployment="tool") == [1])
    profile = shop.ask("Profile", function="trace")
    assert (profile.result.split()[0], rows(profile.plan)) == (profile.request_id, [(0, 1), (1, 1), (1, 1), (1, 0)])
    until(lambda: shop.values("drpc_counter_total", name="traced") == [11])
    until(lambda: shop.values("drpc_plan_runs_total", deployment="tool", function="trace") == [11])


def test_a_worker_from_outside_reports_only_sound_plans_of_its_own(shop):
    def plan(name, kind="function", **step):
        return monitor_pb2.Plan(kind=kind, name=name, runs=1, steps=[monitor_pb2.PlanStep(**step)])

    plans = [plan("a"), plan("b", inputs=[7]), plan("c", seconds=float("nan")), plan("a", "stream"), plan("distinct")]
    counters = [monitor_pb2.Counter(deployment="shop", name=str(number), value=1) for number in range(150)]
    hello = worker_pb2.WorkerHello(functions=[worker_pb2.WorkerFunction(name=name) for name in "abc"])
    report = monitor_pb2.Report(plans=plans, counters=counters)
    messages = [worker_pb2.FromWorker(hello=hello), worker_pb2.FromWorker(report=report, draining=True)]
    stream = worker_pb2_grpc.WorkerStub(shop.channel).Attach(iter(messages), metadata=shop.admin)
    next(stream)
    until(shop.counters)
    assert [(plan.deployment, plan.name) for plan in shop.ask("Plans").plans if plan.runs] == [("", "a")]
    assert (len(shop.counters()), shop.counters()["", "(other)"]) == (101, 50)


def test_counters_are_bounded_and_their_names_stay_text(shop):
    odd = 'é"}\\{#'
    shop.execute("count", " ".join([odd, odd, *map(str, range(150))]))
    assert shop.values("drpc_counter_total", name=odd) == [4]
    assert shop.values("drpc_counter_total", name="(other)") == [2 * 51]
    assert len(shop.values("drpc_counter_total")) == 101
    assert "1 to 100 bytes" in str(failure_of(shop.execute, "count", "x" * 101))


def test_profile_shows_one_call(shop, shop_file):
    shop.server.client.execute_many("distinct", ["x y z"] * 300)
    for done in [
        shop.command("execute", "distinct", "a b b a a", "--profile"),
        shop.command("run", shop_file, "distinct", "a b b a a", "--profile"),
    ]:
        assert done.stdout == "[[2]]\n"
        table = re.findall(r"^\d+ +(\d+) +(\d+) +[\d.]+ [µm]?s +\d+% +(\w+)", done.stderr, re.MULTILINE)
        assert table[-4:] == [("1", "5", "each"), ("5", "2", "aggregate"), ("2", "1", "aggregate"), ("1", "0", "reply")]
    assert shop.plan("distinct").runs == 301
    assert shop.command("execute", "distinct", "a", "--profile", "--format", "csv").stdout.split() == ["words", "1"]

    late = shop.command("execute", "spin", "9" * 15, "--profile", "--timeout", "200ms")
    assert (late.returncode, "DEADLINE_EXCEEDED" in late.stderr) == (1, True)
    assert re.search(r"^\d+ +1 +0 .* each lua", late.stderr, re.MULTILINE), late.stderr
    assert shop.ask("RecentCalls").failed[0].request_id in late.stderr
    assert "UNAUTHENTICATED" in shop.command("execute", "distinct", "--profile", DRPC_TOKEN="x" * 20).stderr


def test_who_may_look(watch, tmp_path):
    for name in ("web", "scraper"):
        (tmp_path / name).write_text(name * 8)
    lists = "tokens: {web: web, scraper: scraper}\nfunctions: {fail: {call: [web]}%s}"
    for more, scraper in [("", 403), (", /metrics: {call: [scraper]}", 200)]:
        (tmp_path / "access.yaml").write_text(lists % more)
        shop = watch("--access-file", tmp_path / "access.yaml")
        tokens = ["", "Bearer " + "web" * 8, "Bearer " + "scraper" * 8, shop.admin[0][1]]
        assert [shop.request("/metrics", Authorization=token).status for token in tokens] == [401, 403, scraper, 200]
    shop.admin = [("authorization", "Bearer " + "scraper" * 8)]
    for method in ("Plans", "History", "RecentCalls", "Profile"):
        with pytest.raises(grpc.RpcError) as refused:
            shop.ask(method)
        assert refused.value.code() == grpc.StatusCode.PERMISSION_DENIED


def test_the_environment_is_hidden(watch, tmp_path):
    shop = watch("--log-calls", "problems")
    (tmp_path / "leaky.yaml").write_text("""
functions:
  leak: [{each: {in: args, with: {key: "${env:KEY}"}, lua: 'counter(with.key) error(with.key)', out: never}}]
jobs:
  copy: {source: {type: sequence, count: 1}, steps: [{sink: {type: file, path: "${env:KEY}.jsonl"}}]}
""")
    assert shop.command("deploy", tmp_path / "leaky.yaml", KEY="hunter2-secret").returncode == 0
    failure_of(shop.execute, "leak")
    for shown in [shop.ask("Plans"), shop.ask("RecentCalls"), shop.ask("Profile", function="leak"), shop.metrics()]:
        assert ("hunter2" in str(shown), "hidden value" in str(shown)) == (False, True)
    assert ["hunter2" in line for line in shop.log() if "leak" in line] == [False, False]


def test_json_logs(watch):
    shop = watch("--log-format", "json", "--log-calls", "all", "--slow-call", "1h")
    with drpc.trace(TRACE):
        request_id = shop.execute("ids").split()[0]
    error = failure_of(shop.execute, "fail", 'two\n"lines" é')
    served, failed, stopping = map(json.loads, shop.log())
    assert (
        served.items() >= {"level": "info", "function": "ids", "request_id": request_id, "traceparent": TRACE}.items()
    )
    assert (failed["level"], failed["cause"], failed["request_id"]) == ("warning", str(error), error.request_id)
    assert (stopping.keys(), stopping["message"].split()[0]) == ({"time", "level", "message"}, "SIGTERM:")

    command = [BIN / "drpc-server", "--log-format", "json", "--threads", "0"]
    refused = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert "--threads" in json.loads(refused.stderr)["message"]


def test_text_logs_keep_a_call_on_one_line(watch):
    shop = watch("--log-calls", "problems", "--slow-call", "1h")
    shop.execute("ids")
    error = failure_of(shop.execute, "fail", "two\nlines")
    failed, _ = shop.log()
    assert f'warning call failed function="fail" deployment="shop" request_id="{error.request_id}"' in failed


def test_metrics_can_be_off(watch):
    shop = watch("--metrics", "false")
    assert re.fullmatch("[0-9a-f]{16} none", shop.execute("ids"))
    assert (shop.values("drpc_calls_total"), shop.plan("ids").runs) == ([], 0)
    assert rows(shop.ask("Profile", function="ids").plan) == [(0, 1), (1, 1), (1, 0)]


def test_the_manual_s_python(words):
    (snippet,) = re.findall(r"^```python\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)
    subprocess.run([sys.executable, "-c", snippet], env=words.environment(), check=True, timeout=120)
