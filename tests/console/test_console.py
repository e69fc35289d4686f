"""The console in Chromium. With $DRPC_SCREENSHOTS naming a folder, each view is saved there, light, dark and narrow."""

import json
import os
import re
import stat
import subprocess
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest
from checkout import BIN
from chromium import chromium
from playwright.sync_api import expect

import drpc

MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser):
    """Fails the test if a script throws, or the page's policy has to refuse anything."""
    faults = []
    with browser.new_context(viewport={"width": 1360, "height": 860}) as context:
        opened = context.new_page()
        opened.on("pageerror", lambda error: faults.append(error.stack))
        opened.on("console", lambda line: line.text.startswith("Failed to load") or faults.append(line.text))
        yield opened
    assert faults == []


@pytest.fixture
def visit(page, command):
    def sign_in(server):
        page.goto(command(server, "console", "--print").stdout)
        expect(page.get_by_role("heading", name="Overview")).to_be_visible()

    return sign_in


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def follow(within, name):
    within.get_by_role("link", name=name, exact=True).first.click()


def confirm(page, verb):
    press(page.get_by_role("dialog"), verb)
    expect(page.get_by_role("dialog")).to_have_count(0)


def look(page, name):
    """Checks that no text has become markup, and that the view fits a phone."""
    assert page.locator("img[src=x]").count() == 0
    folder = os.environ.get("DRPC_SCREENSHOTS")
    for width, scheme in ((390, "light"), (1360, "dark"), (1360, "light")):
        page.set_viewport_size({"width": width, "height": 860})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        if folder:
            page.emulate_media(color_scheme=scheme)
            page.screenshot(path=Path(folder, f"{name}-{width}-{scheme}.png"), full_page=True)


def call(page, args):
    page.get_by_label("Argument").fill(args)
    press(page, "Call")


def test_the_command_signs_a_browser_in_and_shows_no_secret(page, drpc_server, tmp_path):
    token = drpc_server.environment()["DRPC_TOKEN"]
    os.mkfifo(tmp_path / "seen")
    (tmp_path / "browser").write_text(f'#!/bin/sh\n{{ echo "$@"; env; }} >{tmp_path}/seen\n')
    (tmp_path / "browser").chmod(0o755)
    variables = drpc_server.environment() | {"BROWSER": str(tmp_path / "browser")}
    with subprocess.Popen([BIN / "drpc", "console"], env=variables, stdout=subprocess.PIPE, text=True) as opener:
        seen = (tmp_path / "seen").read_text()
        doorstep = Path(seen.splitlines()[0])
        ticket = re.search("#ticket=([0-9a-f]+)", doorstep.read_text())[1]
        assert stat.S_IMODE(doorstep.parent.stat().st_mode) == 0o700
        assert ticket not in seen
        assert token not in seen + doorstep.read_text()
        page.goto(doorstep.as_uri(), wait_until="commit")
        expect(page.get_by_text("Nothing is deployed yet")).to_be_visible()
        address = f"http://{drpc_server.addresses['http']}/"
        assert opener.stdout.read() == f"signed in at {address}\n"
    assert (opener.returncode, doorstep.parent.exists(), page.url) == (0, False, f"{address}#/")
    assert token not in drpc_server.log.read_text()
    look(page, "empty")

    for section in ("Functions", "Streams", "Jobs", "States", "Workers"):
        follow(page, section)
        expect(page.get_by_text(f"No {section.lower()}", exact=True)).to_be_visible()
    press(page, "Sign out")
    page.goto(f"{address}#ticket={ticket}")
    expect(page.get_by_role("alert")).to_contain_text("has expired or has been used")
    page.get_by_label("Admin token").fill("not-the-token")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("needs the server's admin token")
    look(page, "sign-in")
    page.get_by_label("Admin token").fill(token)
    press(page, "Sign in")
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()

    press(page, "Switch between light and dark")
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.goto(f"{address}#/deployments/{MARKUP}")
    expect(page.get_by_role("alert")).to_contain_text(f'no deployment "{MARKUP}"')
    page.goto(f"{address}#/%")
    expect(page.get_by_role("alert")).to_contain_text("no such page")
    follow(page, "To the overview")
    expect(page.get_by_text("Nothing is deployed yet")).to_be_visible()
    drpc_server.kill()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    look(page, "unreachable")


def test_calls_plans_and_trying(page, shop, visit):
    for _ in range(30):
        shop.client.execute("top-words", "b a b")
    with pytest.raises(drpc.DrpcError):
        shop.client.execute("refuse", MARKUP)
    # Over HTTP the server starts the clock, so the call has all of its time even on a busy machine.
    with closing(HTTPConnection(shop.addresses["http"], timeout=60)) as http:
        http.request("GET", "/drpc/spin", headers={"Drpc-Timeout": "150ms"})
        assert http.getresponse().status == 504
    visit(shop)
    expect(card(page, "Calls a second")).to_contain_text("32 calls")
    expect(card(page, "Errors")).to_contain_text("6.3% of calls")
    expect(card(page, "Latency").locator(".figures")).to_contain_text(re.compile(r"\d .?sp50"))
    expect(card(page, "Failed calls")).to_contain_text(MARKUP)
    look(page, "overview")
    card(page, "Errors").locator(".plot").hover()
    expect(card(page, "Calls a second").locator(".figures")).to_have_text("00 calls")
    press(page, "6 h")
    expect(card(page, "Errors")).to_contain_text("6 h ago")
    press(page, "1 min")

    follow(page, "Calls")
    expect(card(page, "Slow calls").locator("tbody tr", has_text="spin")).to_have_count(1)
    follow(page, "Functions")
    expect(page.locator("tr", has_text="top-words").locator("[data-heading='All calls']")).to_have_text("30")
    look(page, "functions")
    follow(page, "top-words")
    expect(card(page, "Plan")).to_contain_text("30 in → 90 out")
    call(page, "x y x x")
    expect(card(page, "Try it").locator("th")).to_have_text(["word", "count"])
    expect(card(page, "Try it").locator("td")).to_have_text(["x", "3", "y", "1"])
    expect(card(page, "Plan")).to_contain_text("31 calls")
    expect(page.get_by_label("Argument")).to_have_value("x y x x")
    look(page, "function")
    press(page, "Your call")
    expect(card(page, "Plan")).to_contain_text("1 in → 4 out")

    page.goto(page.url.replace("top-words", "parse"))
    expect(page.get_by_role("heading", name="parse")).to_be_visible()
    call(page, json.dumps([[MARKUP, 2**63 - 1], [{"k": [1.5, True]}, None], ["", 0]]))
    cells = [MARKUP, str(2**63 - 1), '{"k": [1.5, true]}', "null", '""', "0"]
    expect(card(page, "Try it").locator("td")).to_have_text(cells)
    call(page, "[")
    expect(page.get_by_role("alert")).to_contain_text("INVALID_ARGUMENT")
    look(page, "function-failed")

    page.goto(page.url.replace("parse", "spin"))
    expect(page.get_by_role("heading", name="spin")).to_be_visible()
    call(page, "")
    expect(card(page, "Plan")).to_contain_text("2 calls")
    press(page, "Stop")
    expect(card(page, "Failed calls").locator("tbody tr")).to_have_count(2)

    follow(page, "shop")
    expect(card(page, "Streams")).to_contain_text("shop.clicks")
    look(page, "deployment")
    follow(page, "Plans")
    boxes = card(page, "stopped").locator(".step")
    expect(boxes.filter(has_text="join").first).to_be_visible()
    corners = [(box["x"], box["y"]) for box in (one.bounding_box() for one in boxes.all())]
    assert len(set(corners)) == len(corners) > len({y for _, y in corners})
    look(page, "plans")


def test_deploying(page, drpc_server, visit):
    visit(drpc_server)
    press(page, "Deploy a topology")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Topology", exact=True).fill(f"functions:\n  f:\n    - '{MARKUP}': {{}}")
    press(dialog, "Deploy")
    expect(dialog.get_by_role("alert")).to_contain_text(re.compile(f"topology.yaml:3.*{re.escape(MARKUP)}"))
    look(page, "deploy")
    name = f"é/../{MARKUP}"
    steps = [{"each": {"in": "args", "fn": "append", "with": {"text": "${mark}${env:END}"}, "out": MARKUP}}]
    text = json.dumps({"arguments": {"mark": "."}, "functions": {name: steps}}, ensure_ascii=False)
    for mark in (MARKUP, "=?"):
        if not dialog.count():
            press(page, "Deploy")
        dialog.get_by_label("Topology", exact=True).fill(text)
        dialog.get_by_label(re.compile("^Name")).fill("marks")
        dialog.get_by_label("Arguments").fill(f"mark={mark}")
        dialog.get_by_label("Environment").fill("END=~secret~")
        confirm(page, "Deploy")
    assert drpc_server.client.execute(name, "a") == '[["a","a=?~secret~"]]'

    follow(page, "Versions")
    expect(card(page, "Versions").locator("code")).to_have_text(["mark==?", f"mark={MARKUP}"])
    look(page, "versions")
    press(page, "Roll back")
    confirm(page, "Roll back")
    expect(page.locator("tr", has_text="current")).to_contain_text(MARKUP)
    assert drpc_server.admin.status("marks").version == 1
    follow(page, "Activity")
    follow(page, name)
    expect(card(page, "Plan")).to_contain_text(MARKUP)
    expect(card(page, "Plan")).not_to_contain_text("~secret~")
    call(page, "b")
    expect(card(page, "Try it").locator("th")).to_have_text(["args", MARKUP])
    look(page, "markup")

    follow(page, "marks")
    press(page, "Deactivate")
    confirm(page, "Close")
    assert drpc_server.admin.status("marks").state == "active"
    press(page, "Deactivate")
    confirm(page, "Deactivate")
    assert drpc_server.admin.status("marks").state == "inactive"
    press(page, "Activate")
    expect(page.locator(".heading .badge")).to_have_text("active")
    press(page, "Undeploy")
    confirm(page, "Undeploy")
    expect(page.get_by_text("Nothing is deployed yet")).to_be_visible()

    press(page, "Deploy")
    picker = dialog.get_by_label("File", exact=True)
    picker.set_input_files({"name": "old.yaml", "mimeType": "text/yaml", "buffer": "name: café".encode("latin-1")})
    expect(picker).to_have_js_property("validationMessage", "This file cannot be read as UTF-8 text.")
    picker.set_input_files("examples/votes/topology.yaml")
    dialog.get_by_label("Data files").set_input_files(sorted(Path("examples/votes").glob("*.csv")))
    expect(dialog.locator("[name=text]")).to_have_value(re.compile("name: votes"))
    confirm(page, "Deploy")
    follow(page, "Jobs")
    press(page, "Start")
    confirm(page, "Start")
    expect(page.locator(".heading .badge")).to_have_text("completed")
    expect(card(page, "Steps").locator("tr", has_text="north").locator("[data-heading=Read]")).to_have_text("4")
    look(page, "run-completed")


def test_workers_and_logs(page, drpc_server, visit, tmp_path):
    program = (
        Path("examples/python/worker.py").read_text().replace("import re", f"import re; print({MARKUP!r}, flush=True)")
    )
    (tmp_path / "worker.py").write_text(program)
    outside = drpc.Worker()
    outside.function("echo")(lambda args: args)
    drpc_server.attach(outside)
    visit(drpc_server)
    press(page, "Deploy")
    press(page, "Program")
    page.get_by_label("File").set_input_files(tmp_path / "worker.py")
    page.get_by_label("Name", exact=True).fill("model")
    page.get_by_role("dialog").get_by_label("Workers").fill("2")
    confirm(page, "Deploy")

    follow(page, "Workers")
    expect(page.locator("tbody .chips")).to_have_text(["sentiment", "sentiment", "echo"])
    look(page, "workers")
    follow(page, "Logs")
    expect(card(page, "Log").locator(".text", has_text=MARKUP)).to_have_count(2)
    look(page, "logs")
    page.get_by_label("Filter the log").fill("ONERROR")
    expect(card(page, "Log").locator(".text")).to_have_text([MARKUP, MARKUP])
    follow(page, "sentiment")
    expect(card(page, "Plan")).to_contain_text("No plan")
    call(page, "great and good")
    expect(card(page, "Try it").locator("td")).to_have_text(["3"])


def test_streams_and_states(page, shop, visit):
    shop.admin.push("shop.clicks", [["home", 1_800_000_001_000]])
    shop.admin.push("shop.sentences", [["to be or not to be to"], [MARKUP.replace(" ", "/")]])
    visit(shop)
    follow(page, "Streams")
    clicks = page.locator("tr", has_text="shop.clicks")
    expect(clicks).to_contain_text("2027-01-15T08:00:00")
    expect(clicks.locator("[data-heading='Last commit']")).to_have_text(re.compile("just now|ago"))
    shop.admin.push("shop.clicks", [["home", 5]])
    expect(clicks.locator("td").last).to_have_text("1")
    look(page, "streams")

    follow(page, "States")
    expect(page.locator("tr", has_text="shop.counts").locator("td").last).to_have_text("5")
    follow(page, "shop.counts")
    words = page.locator("td:first-child")
    expect(words).to_have_text(["to", "be", MARKUP.replace(" ", "/"), "not", "or"])
    look(page, "state")
    page.get_by_role("button", name="count").click()
    expect(words.last).to_have_text("to")
    page.get_by_label("Keys that contain").fill("t")
    page.keyboard.press("Enter")
    expect(words).to_have_text([MARKUP.replace(" ", "/"), "not", "to"])


def test_a_stream_s_lag_and_a_user_s_counter(page, drpc_server, visit, kafka, tmp_path):
    topic = kafka.topic(2)
    kafka.produce(topic, ["a", "b", "c"])
    source = {"type": "kafka", "brokers": kafka.address, "topic": topic, "format": "lines"}
    steps = [
        {"each": {"in": "line", "lua": "counter('lines_seen') return line", "out": "same"}},
        {"sink": {"type": "log"}},
    ]
    (tmp_path / "feed.yaml").write_text(json.dumps({"streams": {"lines": {"source": source, "steps": steps}}}))
    drpc_server.admin.deploy(tmp_path / "feed.yaml")
    visit(drpc_server)
    follow(page, "Streams")
    expect(page.locator("[data-heading=Read]")).to_have_text("3")
    expect(page.locator("[data-heading=Lag]")).to_have_text("0")
    follow(page, "feed.lines")
    expect(card(page, "Counters").locator("td")).to_have_text(["lines_seen", "3"])


def test_jobs(page, shop, visit):
    def start(job, arguments):
        follow(page, "Jobs")
        press(card(page, "All jobs").locator("tr", has_text=job), "Start")
        page.get_by_role("dialog").get_by_role("textbox").fill(arguments)
        confirm(page, "Start")

    state = page.locator(".heading .badge")
    visit(shop)
    start("shop.numbers", "n=0")
    expect(state).to_have_text("failed")
    expect(page.get_by_role("alert")).to_contain_text(MARKUP)
    start("shop.numbers", "n=1")
    expect(card(page, "Skipped rows")).to_contain_text(MARKUP)
    look(page, "run-skipped")

    start("shop.count", "rows=30000\nrate=200")
    expect(card(page, "Steps").locator(".progress")).to_have_text(re.compile(r"^(0\.[1-9]|[1-9][\d.]*)%$"))
    press(page, "Suspend")
    expect(state).to_have_text("suspended")
    press(page, "Resume")
    expect(state).to_have_text("running")
    follow(page, "Jobs")
    states = card(page, "History").locator(".badge")
    expect(states).to_have_text(["running", "completed", "failed"])
    look(page, "jobs")
    press(card(page, "History").locator("tr", has_text="shop.count"), "Cancel")
    confirm(page, "Cancel the run")
    expect(states).to_have_text(["cancelled", "completed", "failed"])
