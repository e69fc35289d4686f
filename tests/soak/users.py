"""The users of the soak test. Each checks every answer, and at the end that the totals are exact."""

import json
import random
from collections import Counter
from pathlib import Path

from checkout import command

import drpc

TOPOLOGY = Path(__file__).with_name("topology.yaml")


class User:
    """`step` makes one attempt at a piece of work. A deadline that passes is a hung call, and fails the test."""

    def __init__(self, client, admin, environment, seed):
        self.client, self.admin, self.environment = client, admin, environment
        self.random = random.Random(seed)
        self.attempts = self.done = 0
        self.last_failure = None

    def __call__(self):
        try:
            self.step()
            self.done += 1
        except drpc.DrpcError as error:
            if error.code.name not in ("UNAVAILABLE", "UNKNOWN") and "No space left" not in str(error):
                raise
            self.last_failure = error
        self.attempts += 1

    def ask(self, function, text=""):
        return json.loads(self.client.execute(function, text))

    def check_totals(self):
        assert self.done > 0


class WordCounter(User):
    def step(self):
        sizes = [self.random.choice([1, 10, 100]) for _ in range(20)] + [self.random.randrange(20_000)]
        texts = [self.random.choices(range(5000), k=size) for size in sizes]
        replies = self.client.execute_many("word-count", [" ".join(map(str, text)) for text in texts])
        assert replies == [f"[[{len(set(text))}]]" for text in texts]


class WorkerCaller(User):
    def step(self):
        numbers = self.random.choices(range(1000), k=10)
        assert self.ask("doubled-sum", " ".join(map(str, numbers))) == [[2 * sum(numbers)]]


class Depositor(User):
    """A call that failed may have been applied, but only once, and none that was answered is lost."""

    known = unsure = 0

    def step(self):
        self.unsure += 1
        [[count]] = self.ask("deposit")
        assert self.known < count <= self.known + self.unsure
        self.known, self.unsure = count, 0

    def check_totals(self):
        self.step()
        assert self.ask("deposits") == [[self.known]]


class Pusher(User):
    """Sends a push again, under its id, until it is acknowledged."""

    pending = None

    def __init__(self, *args):
        super().__init__(*args)
        self.totals = Counter()
        self.acknowledged = 0

    def step(self):
        self.pending = self.pending or [[self.random.randrange(300), self.random.randrange(1, 99)] for _ in range(200)]
        self.admin.push("soak.amounts", self.pending, push_id=f"push-{self.acknowledged}")
        for key, amount in self.pending:
            self.totals[key] += amount
        self.pending = None
        self.acknowledged += 1
        assert dict(self.ask("pushed")) == self.totals

    def check_totals(self):
        self.step()


class JobStarter(User):
    """Gives the same command until the run has completed."""

    def step(self):
        flags = ["--set", f"run={self.done}", "--if-absent", "--wait"]
        ended = command("job", "start", "soak.tally", *flags, env=self.environment)
        # A run that completed while its command was cut off is refused, as it would count again.
        if ended.returncode and "--again" not in ended.stderr:
            raise drpc.UnavailableError(ended.stderr)

    def check_totals(self):
        self.step()
        totals = {int(run): total for run, total in self.ask("tallied")}
        assert totals == dict.fromkeys(range(self.done + 1), sum(range(200_000)))


class Deployer(User):
    releases = 0

    def step(self):
        self.releases += 1
        self.admin.deploy(TOPOLOGY, arguments={"release": str(self.releases)})
        for _ in range(50):
            assert int(self.ask("release")[0][0]) == self.releases


USERS = [WordCounter, WorkerCaller, Depositor, Pusher, JobStarter, Deployer]
