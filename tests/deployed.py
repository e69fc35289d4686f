"""One deployment on one server."""

import json

from checkout import command, succeed


class Deployed:
    def __init__(self, server, name="app"):
        self.server, self.admin, self.name = server, server.admin, name

    def ask(self, function, args="", **options):
        return json.loads(self.server.client.execute(function, args, **options))

    def stream(self, name=None):
        """The status of that stream, or of the first."""
        return next(one for one in self.admin.status(self.name).streams if name in (None, one.name))

    def attempt(self, *args, stdin=""):
        """Gives the finished `drpc ARGS...`."""
        return command(*args, stdin=stdin, env=self.server.environment())

    def command(self, *args, stdin=""):
        """Gives what `drpc ARGS...` printed, which must succeed."""
        return succeed(*args, stdin=stdin, env=self.server.environment())
