"""examples/reach, for a URL that 1,000 people have posted, each with 1,000 followers."""

from collections.abc import Iterator
from contextlib import ExitStack

from harness.bench import Bench
from harness.callers import stock_caller
from harness.processes import ROOT
from harness.results import MILLISECONDS, Comparison, Sample
from harness.servers import drpc_server
from harness.storm import WARM_UP_SECONDS, Storm

# peers/storm/Reach.java makes the same tables.
STATES = """
name: reach
states:
  posters:
    load:
      source: &url {type: fixed, fields: [url], batches: [[[example.com/news]]]}
      steps:
        - each:
            lua: local all = {} for poster = 0, 999 do all[#all + 1] = "user" .. poster end return all
            out: posters
  followers:
    load:
      source: *url
      steps:
        - map:
            lua: |
              for poster = 0, 999 do
                local all = {}
                for row = poster * 1000, poster * 1000 + 999 do
                  all[#all + 1] = "user" .. row * row % 1000003 % 500000
                end
                emit("user" .. poster, all)
              end
            out: [user, followers]
"""


def million_followers(bench: Bench) -> Iterator[Comparison]:
    """The distinct followers among 1 million, from two states in one call, beside Storm."""
    example = (ROOT / "examples" / "reach" / "topology.yaml").read_text()
    folder = bench.new_folder()
    topology, url = folder / "reach.yaml", folder / "url"
    topology.write_text(STATES + example[example.index("\nfunctions:") :])
    url.write_text("example.com/news")

    with drpc_server(bench, "--deploy", topology) as server, ExitStack() as stack:
        storm = Storm(bench, stack) if bench.with_java else None

        def theirs(seconds: float = bench.seconds) -> Sample:
            assert storm
            with storm.awake():
                return storm.load(url, callers=1, seconds=seconds, function="reach")

        if storm:
            storm.start_servers("reach")
            theirs(WARM_UP_SECONDS)
        samples = bench.measure({"drpc": stock_caller(bench, server, "reach", url), "Storm": theirs if storm else None})
    yield samples.compare("reach over 1 million follower rows", MILLISECONDS, "drpc", "Storm", goal=20)
