"""Runs clang-tidy on the named sources, from the root of a checkout, unless the same contents have passed before.

A pass is recorded under a digest of the tool, its settings, the flags and the source, as the digest of each file that
the source includes. Paths are kept relative to the checkout, so that every checkout shares the records.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

TIDY = "clang-tidy-22"
CLANG = "clang++-22"
ROOT = Path.cwd()
RECORDS = Path(os.environ["DRPC_CACHE"]) / "tidy"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@cache
def file_digest(path: str) -> str | None:
    try:
        return digest(Path(path).read_bytes())
    except FileNotFoundError:
        return None


def portable(text: str) -> str:
    return text.replace(str(ROOT), ".")


@cache
def tool_version() -> str:
    return subprocess.check_output([TIDY, "--version"], text=True)


@dataclass(frozen=True)
class Source:
    path: str
    compiler: str
    flags: list[str]
    precompiled: str | None  # The header that the build includes first.

    def records(self) -> Path:
        settings = [file_digest(str(folder / ".clang-tidy")) for folder in Path(self.path).parents]
        flags = [portable(flag) for flag in self.flags]
        key = [tool_version(), file_digest(__file__), settings, flags, self.path, file_digest(self.path)]
        return RECORDS / digest(json.dumps(key).encode())

    def has_passed(self) -> bool:
        return any(
            all(file_digest(path) == known for path, known in json.loads(record.read_bytes()).items())
            for record in self.records().glob("*.json")
        )

    def check(self, parsed: dict[str, str]) -> bool:
        rule = subprocess.run(
            [self.compiler, *self.flags, "-M", self.path], capture_output=True, text=True, check=False
        )
        # The digests come first, so that an edit made while clang-tidy runs is not recorded as checked.
        included = [portable(path) for path in shlex.split(rule.stdout.replace("\\\n", " "))[1:]]
        record = json.dumps({path: file_digest(path) for path in included}).encode()

        flags = [*self.flags, "-include-pch", parsed[self.precompiled]] if self.precompiled else self.flags
        tidy = subprocess.run([TIDY, "--quiet", self.path, "--", *flags], capture_output=True, text=True, check=False)
        if tidy.returncode or rule.returncode:
            print(f"FAILED {self.path}\n{tidy.stdout or tidy.stderr}{rule.stderr}", flush=True)
            return False
        self.records().mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self.records(), delete=False) as partial:
            partial.write(record)
        Path(partial.name).replace(self.records() / f"{digest(record)}.json")
        return True


def compiled_sources() -> dict[str, Source]:
    sources = {}
    for entry in json.loads(Path("build/compile_commands.json").read_bytes()):
        compiler, *arguments = shlex.split(entry["command"])
        flags = [flag for flag in arguments[: arguments.index("-o")] if flag != "-Werror"]
        precompiled = None
        if "-include" in flags:
            _, precompiled = flags[flags.index("-include") :]
            del flags[-2:]
        path = os.path.relpath(entry["file"])
        sources[path] = Source(path, compiler, flags, precompiled)
    return sources


def precompile(header: str, compiled: dict[str, Source], folder: str) -> str:
    """Clang cannot read what the build's compiler has precompiled, so it parses the same header with the same flags."""
    flags = compiled[os.path.relpath(f"{header}.cxx")].flags
    parsed = f"{folder}/{digest(header.encode())}.pch"
    subprocess.run([CLANG, *flags, "-w", "-fpch-instantiate-templates", header, "-o", parsed], check=True)
    return parsed


def main(paths: list[str]) -> bool:
    compiled = compiled_sources()
    unknown = [path for path in paths if path not in compiled]
    for path in unknown:
        print(f"{path}: no CMake target compiles this file, so it cannot be checked")
    stale = [compiled[path] for path in paths if path in compiled and not compiled[path].has_passed()]
    print(f"{len(stale)} to check, {len(paths) - len(unknown) - len(stale)} unchanged", flush=True)
    jobs = int(os.environ["CMAKE_BUILD_PARALLEL_LEVEL"])
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(jobs) as pool:
        headers = {source.precompiled for source in stale if source.precompiled}
        parsed = dict(pool.map(lambda header: (header, precompile(header, compiled, folder)), headers))
        return all(list(pool.map(lambda source: source.check(parsed), stale))) and not unknown


if __name__ == "__main__":
    sys.exit(0 if main(sys.argv[1:]) else 1)
