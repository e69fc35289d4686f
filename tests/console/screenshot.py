"""screenshot.py FILE: calls examples/top-words for a minute, and saves the console's view of that function."""

import math
import random
import sys
import tempfile
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

from chromium import chromium
from playwright.sync_api import expect

from drpc import DrpcError
from drpc.testing import Server

TEXT = Path("LICENSE").read_text()


def keep_calling(server, stopped):
    """At a rate that swells and ebbs. A few calls have a long text and too little time for it."""
    seeded = random.Random(1)
    while not stopped.wait(0.05):
        now = time.monotonic()
        for _ in range(round(14 + 6 * math.sin(now / 7) + 3 * math.sin(now / 2.3))):
            hurried = seeded.random() < 0.002
            with suppress(DrpcError):
                text = TEXT * 100 if hurried else TEXT[: seeded.randrange(4000)]
                server.client.execute("top-words", text, timeout=0.005 if hurried else 10)


def photograph(server, path):
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 962}, device_scale_factor=1.5)
        page.goto(f"http://{server.addresses['http']}/#/functions/top-words")
        page.get_by_label("Admin token").fill(server.environment()["DRPC_TOKEN"])
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("button", name="1 min").click()
        page.get_by_label("Argument").fill(
            "It was the best of times, it was the worst of times, it was the age of wisdom"
        )
        page.get_by_role("button", name="Call").click()
        expect(page.get_by_role("cell", name="times")).to_be_visible()
        page.mouse.move(0, 0)
        page.screenshot(path=path)


def main(path):
    with tempfile.TemporaryDirectory() as folder, closing(Server(Path(folder))) as server:
        server.admin.deploy("examples/top-words/topology.yaml", name="books", arguments={"n": "8"})
        stopped = threading.Event()
        caller = threading.Thread(target=keep_calling, args=(server, stopped))
        caller.start()
        try:
            time.sleep(60)
            photograph(server, path)
        finally:
            stopped.set()
            caller.join()


if __name__ == "__main__":
    main(sys.argv[1])
