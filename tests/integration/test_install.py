"""The installed CMake package, and the wheel."""

import subprocess
import sys
import sysconfig

import pytest
from packages import JOBS, output, project_of_the_manual


@pytest.fixture(scope="module")
def prefix(bin_dir, tmp_path_factory):
    """Moved once it is installed, so that nothing can depend on where that was."""
    folder = tmp_path_factory.mktemp("installed")
    output("cmake", "--install", bin_dir.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "prefix")


def test_the_programs_run_word_count(prefix, tmp_path):
    example = prefix / "share/drpc/examples/word-count/topology.yaml"
    assert output(prefix / "bin/drpc", "run", example, "word-count", "a b b", cwd=tmp_path) == "[[2]]\n"


def test_an_outside_project_runs_word_count_and_a_test_of_its_own(root, prefix, tmp_path):
    project, build = project_of_the_manual("The CMake package", "word-count", tmp_path / "words"), tmp_path / "build"
    with (project / "CMakeLists.txt").open("a") as file:
        file.write(f"add_subdirectory({root}/tests/integration/outside_project outside)\n")
    output("cmake", "-S", project, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", build, "--parallel", JOBS)
    assert output(build / "words", cwd=tmp_path) == "china!\n[[5]]\n"
    assert "[  PASSED  ] 1 test" in output(build / "outside/outside_test")


def test_the_engine_is_found_without_grpc(prefix, tmp_path):
    project, build = project_of_the_manual("The CMake package", "engine", tmp_path / "words"), tmp_path / "build"
    lists = project / "CMakeLists.txt"
    text = lists.read_text().replace("drpc::client drpc::server", "drpc::trident")
    lists.write_text(text.replace("REQUIRED", "REQUIRED COMPONENTS trident"))
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("gRPC", "Protobuf", "OpenSSL", "yaml-cpp")]
    output("cmake", "-S", project, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}", *hidden)
    output("cmake", "--build", build)
    assert output(build / "words", "a b c b") == "[[3]]\n"

    lists.write_text(text.replace("REQUIRED", "REQUIRED COMPONENTS tridnet"))
    refused = subprocess.run(["cmake", build], capture_output=True, text=True, check=False)
    assert "has no component tridnet" in refused.stderr


def test_the_wheel_runs_word_count(root, server, drpc, tmp_path):
    output("hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=root / "client/python")
    (wheel,) = tmp_path.glob(f"drpc-{drpc('--version').split()[1]}-py3-none-any.whl")
    # The new environment borrows this one's packages, among which pip must find what the wheel asks for.
    output(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    (site,) = tmp_path.glob("venv/lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = [tmp_path / "venv/bin/python", "-I"]
    output(*python, "-m", "pip", "install", "--no-index", wheel)
    script = f"import drpc; print(drpc.__file__); print(drpc.Client({server.address!r}).execute('word-count', 'a b b'))"
    assert output(*python, "-c", script, cwd=tmp_path) == f"{site}/drpc/__init__.py\n[[2]]\n"
