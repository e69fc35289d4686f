"""FetchContent from a git URL, and builds that leave parts out.

The fetched tree is compiled with the flags and relative paths of the checkout's build, so ccache has its objects.
"""

import os
import re
import shutil
import subprocess
import urllib.request

import pytest
from checkout import ROOT
from packages import JOBS, output, project_of_the_manual, serving

PARTS = re.findall(r"^drpc_option\((\w+)", (ROOT / "cmake/Parts.cmake").read_text(), re.M)

# No two compiles of a precompiled header give the same bytes, and ccache hashes them, so those are borrowed.
LAUNCHER = """
cd '{fetched}/build'
if [[ $* == *c++-header* ]]; then
  header=${{!#}} && header=${{header%.cxx}}.gch
  ln -sf '{built}'/"${{header#'{fetched}/build/'}}" "$header"
  echo "$header:" >"$header.d"
else
  CCACHE_BASEDIR='{fetched}' exec ccache "$@"
fi
"""


class Outside:
    def __init__(self, folder, bin_dir):
        origin, fetched, self.build = folder / "origin", folder / "drpc", folder / "build"
        self.bin = fetched / "build/bin"
        shutil.copytree(ROOT, origin, ignore=shutil.ignore_patterns(".*", "build", "build-*", "node_modules"))
        # FetchContent enters the binary folder after the clone has replaced it.
        (origin / "build").mkdir()
        (origin / "build/empty").touch()
        git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@localhost"]
        for command in (["init", "-b", "main"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
            output(*git, *command)

        self.project = project_of_the_manual("FetchContent", "engine", folder / "words")
        lists = self.project / "CMakeLists.txt"
        folders = f"SOURCE_DIR {fetched} BINARY_DIR {fetched}/build"
        embedding = f"if(DRPC_WITH_SERVER)\n  add_subdirectory({fetched}/examples/word-count embedded)\nendif()\n"
        lists.write_text(lists.read_text().replace("GIT_TAG main", f"GIT_TAG main {folders}") + embedding)
        launcher, choice = folder / "launcher", folder / "launcher.cmake"
        launcher.write_text(LAUNCHER.format(fetched=fetched, built=bin_dir.parent))
        choice.write_text(f"set(CMAKE_CXX_COMPILER_LAUNCHER bash {launcher})")
        werror = re.search(r"^DRPC_WERROR:BOOL=(.*)", (bin_dir.parent / "CMakeCache.txt").read_text(), re.M)[1]
        self.options = [
            f"-DDRPC_URL=file://{origin}",
            f"-DDRPC_WERROR={werror}",
            f"-DCMAKE_PROJECT_drpc_INCLUDE={choice}",
            "-DCMAKE_BUILD_TYPE=Release",
            "-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=mold",
            "-GNinja",
        ]

    def make(self, *options, targets=("all",)):
        output("cmake", "-S", self.project, "-B", self.build, *self.options, *options)
        output("cmake", "--build", self.build, "--parallel", JOBS, "--target", *targets)

    def make_programs(self, door, *targets):
        options = [f"-DDRPC_WITH_{part}={'ON' if part in ('SERVER', door) else 'OFF'}" for part in PARTS]
        self.make("-UCMAKE_DISABLE_FIND_PACKAGE_*", *options, targets=("drpc-server", *targets))

    def refusal(self, program, *args):
        done = subprocess.run([self.bin / program, *args], capture_output=True, text=True, timeout=120, check=False)
        assert done.returncode != 0
        return done.stderr


@pytest.fixture(scope="module")
def outside(bin_dir, tmp_path_factory):
    return Outside(tmp_path_factory.mktemp("fetching"), bin_dir)


def left_out(part):
    return f" was left out of this build; build with -DDRPC_WITH_{part}=ON"


def test_the_engine_alone_runs_word_count(outside):
    outside.make(*(f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("gRPC", "Protobuf", "Boost", "yaml-cpp")))
    assert output(outside.build / "words", "a b c b") == "[[3]]\n"
    cache = (outside.build / "CMakeCache.txt").read_text()
    assert set(re.findall(r"^(\w+)_MODULE_NAME:INTERNAL=.", cache, re.M)) == {"RE2"}
    assert not re.search("rocksdb|sqlite|thrift|hiredis", re.sub(r"^(//|DRPC_).*", "", cache, flags=re.M), re.I)


ASKING = [
    ("LUA", "functions: {f: [{filter: {in: args, lua: return true}}]}"),
    ("FILES", "streams: {s: {source: {type: file, path: a.txt}}}"),
    ("FILES", "streams: {s: {source: {type: push}, steps: [{sink: {type: stdout}}]}}"),
    ("SQL", "streams: {s: {source: {type: sql, url: 'sqlite:a.db', query: select 1}}}"),
    ("SQL", "streams: {s: {source: {type: push}, steps: [{sink: {type: sql, url: 'sqlite:a.db', table: t}}]}}"),
    ("KAFKA", "streams: {s: {source: {type: kafka, brokers: '127.0.0.1:1', topic: t}}}"),
    ("KAFKA", "streams: {s: {source: {type: push}, steps: [{sink: {type: kafka, brokers: '127.0.0.1:1', topic: t}}]}}"),
    ("REDIS", "states: {s: {store: {type: redis, url: 'redis://127.0.0.1:1'}}}"),
    ("POSTGRES", "states: {s: {store: {type: postgres, url: 'postgresql://127.0.0.1:1/a'}}}"),
]

COUNTING = """
states: {counts: {store: STORE}}
streams: {s: {source: {type: push}, steps: [{persistent_aggregate: {state: counts, fn: count, out: n}}]}}
functions: {count: [{state_query: {state: counts, out: n}}, {project: n}]}
"""


def test_a_server_with_only_grpc(outside, words, tmp_path):
    outside.make_programs("GRPC", "drpc", "word-count")
    assert output(outside.build / "embedded/word-count") == "china!\n[[5]]\n"
    assert not re.search("lua|thrift", output("ldd", outside.bin / "drpc-server"))
    file = tmp_path / "t.yaml"
    for part, text in ASKING:
        file.write_text(f"name: t\n{text}")
        assert re.fullmatch(f"{file}:2: .*{left_out(part)}\n", outside.refusal("drpc", "explain", file))
    for part, port in [("THRIFT", "--thrift-port"), ("THRIFT", "--invocations-port"), ("HTTP", "--http-port")]:
        assert left_out(part) in outside.refusal("drpc-server", "--grpc-port", "-1", port, "0")

    with serving(outside.bin / "drpc-server", "--grpc-port", "0", "--deploy", words) as doors:
        assert list(doors) == ["grpc"]
        drpc, user = outside.bin / "drpc", {**os.environ, "DRPC_SERVER": doors["grpc"]}
        assert output(drpc, "execute", "word-count", "a b b", env=user) == "[[2]]\n"
        file.write_text(COUNTING.replace("STORE", "embedded"))
        assert left_out("ROCKS") in outside.refusal("drpc", "deploy", file, "--server", doors["grpc"])
        file.write_text(COUNTING.replace("STORE", "memory"))
        output(drpc, "deploy", file, env=user)
        output(drpc, "push", "t.s", input="a\nb\n", env=user)
        assert output(drpc, "execute", "count", env=user) == "[[2]]\n"


def test_a_server_with_only_http(outside, words):
    outside.make_programs("HTTP")
    assert left_out("GRPC") in outside.refusal("drpc-server", "--grpc-port", "0", "--http-port", "-1")
    with serving(outside.bin / "drpc-server", "--http-port", "0", "--deploy", words) as doors:
        assert list(doors) == ["http"]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{doors['http']}/drpc/word-count", b"a b b") as reply:
            assert reply.read() == b"[[2]]"
