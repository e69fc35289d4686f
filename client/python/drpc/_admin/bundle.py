"""Sends a topology file or a program, with its files."""

import os
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import IO

from drpc._admin.needs import Needs
from drpc._admin.rpc import Line
from drpc._endpoint import FilePath, read_file, reading
from drpc._errors import InvalidArgumentError
from drpc.v1.admin_pb2 import DeployRequest, DeployResponse, UploadPart

_MAX_TOPOLOGY_BYTES = 8 << 20
_PIECE_BYTES = 1 << 20
_ZSTD = b"\x28\xb5\x2f\xfd"


def send_topology(line: Line, request: DeployRequest, path: FilePath) -> DeployResponse:
    request.topology.path = os.fsencode(path).decode(errors="backslashreplace")
    request.topology.text = read_file(path, _MAX_TOPOLOGY_BYTES)
    needs = Needs(request.topology.text, request.arguments)
    request.topology.environment.update(needs.environment)
    request.topology.folder = os.fsencode(Path(path).absolute().parent).decode(errors="backslashreplace")
    request.topology.working_folder = os.fsencode(Path.cwd()).decode(errors="backslashreplace")
    if not needs.files:
        return line.unary("Admin/Deploy", request, DeployResponse)
    return _pack_and_upload(line, request, {_uploaded_path(each): Path(path).parent / each for each in needs.files})


def send_program(line: Line, request: DeployRequest, path: FilePath) -> DeployResponse:
    with reading(path) as program:
        if program.is_dir():
            return _pack_and_upload(line, request, {".": program})
        with program.open("rb") as file:
            start = file.read(4)
            if start.startswith((b"#!", b"\x7fELF")):
                return _pack_and_upload(line, request, {program.name: program}, executable=True)
            if start == _ZSTD or tarfile.is_tarfile(program) or zipfile.is_zipfile(program):
                return _upload(line, request, file)
    raise InvalidArgumentError(
        f"{program}: not an executable, a folder or an archive; a script begins with a line like #!/usr/bin/env python3"
    )


def _uploaded_path(listed: str) -> str:
    """Where the server looks for an entry of `files`, as trident::UploadedPath has it."""
    parts = PurePosixPath(os.path.normpath(listed)).parts
    return "/".join("(up)" if part == ".." else "(root)" if part.startswith("/") else part for part in parts) or "."


def _pack_and_upload(
    line: Line, request: DeployRequest, items: Mapping[str, Path], *, executable: bool = False
) -> DeployResponse:
    def with_mode(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.mode |= 0o100 if executable else 0
        return entry

    with tempfile.TemporaryFile() as file:
        with tarfile.open(fileobj=file, mode="w", format=tarfile.GNU_FORMAT) as archive:
            for name, source in items.items():
                # An entry that is inside another must not become a hard link to itself.
                archive.inodes.clear()  # type: ignore[attr-defined]
                with reading(source):
                    archive.add(os.path.realpath(source, strict=True), name, filter=with_mode)
        return _upload(line, request, file)


def _upload(line: Line, request: DeployRequest, archive: IO[bytes]) -> DeployResponse:
    def parts() -> Iterator[UploadPart]:
        yield UploadPart(request=request)
        while not archive.closed and (piece := archive.read(_PIECE_BYTES)):
            yield UploadPart(piece=piece)

    archive.seek(0)
    return line.upload("Admin/Upload", parts(), DeployResponse)
