"""The installed CMake package."""

import subprocess


def test_an_outside_project_builds_against_it(root, bin_dir, tmp_path):
    prefix, build = tmp_path / "prefix", tmp_path / "build"
    for command in (
        ["cmake", "--install", bin_dir.parent, "--prefix", prefix],
        ["cmake", "-S", root / "tests/integration/outside_project", "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}"],
        ["cmake", "--build", build],
        [prefix / "bin/drpc", "--version"],
        [prefix / "bin/drpc-server", "--version"],
    ):
        subprocess.run(command, check=True)
    assert "[  PASSED  ] 1 test" in subprocess.check_output([build / "outside_test"], text=True)
