"""The admin calls, each written once. They return the messages of admin.proto and jobs.proto."""

import json
import os
import random
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from drpc._admin.bundle import send_program, send_topology
from drpc._admin.rpc import Awaiting, Blocking, Line, Rpc, StreamingRpc
from drpc._endpoint import FilePath
from drpc._errors import UnavailableError
from drpc.v1 import admin_pb2 as pb
from drpc.v1 import jobs_pb2

Arguments = Mapping[str, str | int | float | bool] | None
Row = Mapping[str, object] | Sequence[object] | float | None
Run = jobs_pb2.JobRun | str

_SECONDS_BETWEEN_ASKS = 0.02


def _spelled(arguments: Arguments) -> dict[str, str]:
    return {key: str(item).lower() if isinstance(item, bool) else str(item) for key, item in (arguments or {}).items()}


def _request(name: str, arguments: Arguments, if_absent: bool) -> pb.DeployRequest:
    return pb.DeployRequest(name=name, arguments=_spelled(arguments), if_absent=if_absent)


def _on_run(line: Line, method: str, run: Run) -> jobs_pb2.JobRun:
    name = run.name if isinstance(run, jobs_pb2.JobRun) else run
    return line.unary(f"Jobs/{method}", jobs_pb2.JobName(name=name), jobs_pb2.JobRun)


class _Calls:
    @Rpc
    @staticmethod
    def deploy(
        line: Line, path: FilePath, *, name: str = "", arguments: Arguments = None, if_absent: bool = False
    ) -> pb.DeployResponse:
        """Deploys a topology file, with the data files that it lists. Returns once the new version serves."""
        return send_topology(line, _request(name, arguments, if_absent), path)

    @Rpc
    @staticmethod
    def deploy_program(
        line: Line,
        name: str,
        path: FilePath,
        *,
        entry: str = "",
        workers: int = 1,
        arguments: Arguments = None,
        if_absent: bool = False,
    ) -> pb.DeployResponse:
        """Uploads a script or an executable, or a folder or an archive in which `entry` is the file to run."""
        request = _request(name, arguments, if_absent)
        request.program.CopyFrom(pb.ProgramSource(entry=entry, workers=workers))
        return send_program(line, request, path)

    @Rpc
    @staticmethod
    def list(line: Line) -> pb.ListResponse:
        """The deployments, and the workers that have attached from elsewhere."""
        return line.unary("Admin/List", pb.ListRequest(), pb.ListResponse)

    @Rpc
    @staticmethod
    def status(line: Line, name: str) -> pb.Deployment:
        return line.unary("Admin/Status", pb.DeploymentName(name=name), pb.Deployment)

    @StreamingRpc
    @staticmethod
    def logs(line: Line, name: str, *, tail: int = 0, follow: bool = False) -> Iterator[pb.LogLine]:
        """The last `tail` lines, or all that are kept; with `follow`, new ones too."""
        for message in line.download("Admin/Logs", pb.LogsRequest(name=name, tail=tail, follow=follow), pb.LogLines):
            yield from message.lines

    @Rpc
    @staticmethod
    def activate(line: Line, name: str) -> pb.Deployment:
        return line.unary("Admin/Activate", pb.DeploymentName(name=name), pb.Deployment)

    @Rpc
    @staticmethod
    def deactivate(line: Line, name: str) -> pb.Deployment:
        return line.unary("Admin/Deactivate", pb.DeploymentName(name=name), pb.Deployment)

    @Rpc
    @staticmethod
    def rollback(line: Line, name: str, version: int = 0) -> pb.Deployment:
        """Goes back to that version, or by default to the one that the current one replaced."""
        return line.unary("Admin/Rollback", pb.RollbackRequest(name=name, version=version), pb.Deployment)

    @Rpc
    @staticmethod
    def undeploy(line: Line, name: str) -> None:
        line.unary("Admin/Undeploy", pb.DeploymentName(name=name), pb.Done)

    @Rpc
    @staticmethod
    def push(line: Line, stream: str, rows: Iterable[Row], *, push_id: str = "") -> int:
        """Sends rows to DEPLOYMENT.STREAM, all or none, and returns their number once they are on disk and visible.

        A row is a dict or a list of its fields, or the value of a stream's only field. Another push with the same
        `push_id` within a day is passed over. Of several servers any one takes it, and the store must be shared.
        """
        if isinstance(rows, str | bytes | Mapping):
            raise TypeError(f"push takes a list of rows, not one {type(rows).__name__}")
        deployment, _, name = stream.partition(".")
        lines = (json.dumps(row if isinstance(row, dict | list | tuple) else [row], allow_nan=False) for row in rows)
        text = "\n".join(lines).encode()
        request = pb.PushRequest(deployment=deployment, stream=name, text=text, format="jsonl", id=push_id)
        if not (members := line.members()):
            return line.unary("Admin/Push", request, pb.PushResponse).rows
        # With an id it is harmless to send again what a server that was lost may have committed.
        request.one_of_several, request.id = True, push_id or uuid.uuid4().hex
        failures = []
        for member in random.sample(members, len(members)):
            try:
                return line.unary("Admin/Push", request, pb.PushResponse, member).rows
            except UnavailableError as error:
                failures.append(str(error))
        raise UnavailableError("no server took the push: " + "; ".join(failures))

    @StreamingRpc
    @staticmethod
    def entries(line: Line, state: str) -> Iterator[dict[str, Any]]:
        """One committed moment of DEPLOYMENT.STATE, as in {"key": ["the"], "value": [3]}."""
        deployment, _, name = state.partition(".")
        unfinished = b""
        for part in line.download("Admin/ExportState", pb.StateName(deployment=deployment, name=name), pb.EntryLines):
            *lines, unfinished = (unfinished + part.text).split(b"\n")
            yield from map(json.loads, lines)

    @Rpc
    @staticmethod
    def start_job(
        line: Line, job: str, *, arguments: Arguments = None, if_absent: bool = False, again: bool = False
    ) -> jobs_pb2.JobRun:
        """Starts DEPLOYMENT.JOB, or resumes its unfinished run with these arguments, and does not wait."""
        request = jobs_pb2.StartJobRequest(job=job, arguments=_spelled(arguments), if_absent=if_absent, again=again)
        request.working_folder = os.fsencode(Path.cwd())
        return line.unary("Jobs/Start", request, jobs_pb2.JobRun)

    @Rpc
    @staticmethod
    def wait_for_job(line: Line, run: Run) -> jobs_pb2.JobRun:
        """Returns the run once it is not running, however long that takes. Its `state` says whether it completed."""
        while (now := _on_run(line, "Await", run)).state == "running":
            run = now.name
            time.sleep(_SECONDS_BETWEEN_ASKS)
        return now

    @Rpc
    @staticmethod
    def job_status(line: Line, run: Run) -> jobs_pb2.JobRun:
        return _on_run(line, "Status", run)

    @Rpc
    @staticmethod
    def suspend_job(line: Line, run: Run) -> jobs_pb2.JobRun:
        return _on_run(line, "Suspend", run)

    @Rpc
    @staticmethod
    def resume_job(line: Line, run: Run) -> jobs_pb2.JobRun:
        return _on_run(line, "Resume", run)

    @Rpc
    @staticmethod
    def cancel_job(line: Line, run: Run) -> jobs_pb2.JobRun:
        return _on_run(line, "Cancel", run)


class Admin(_Calls, Blocking):
    """Deploys to one server, and manages what it runs. Needs the admin token. Safe to share between threads."""


class AsyncAdmin(_Calls, Awaiting):
    """Admin, for asyncio."""
