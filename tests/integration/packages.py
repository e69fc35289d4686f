"""What the tests of the packages share."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager

from checkout import ROOT

JOBS = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count()))


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=1800, check=False, **options)
    assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]
    return done.stdout


def project_of_the_manual(heading, example, folder):
    """Fills `folder` with the CMake file under that heading of install.md, and the example's sources."""
    manual = (ROOT / "docs/install.md").read_text()
    shutil.copytree(ROOT / "examples" / example, folder)
    (folder / "CMakeLists.txt").write_text(re.search(rf"^## {heading}\n.*?```cmake\n(.*?)```", manual, re.M | re.S)[1])
    return folder


@contextmanager
def serving(*command, **options):
    """Gives the addresses of the ready line."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            ready, *doors = process.stdout.readline().split()
            assert ready == "ready"
            yield dict(door.split("=") for door in doors)
        finally:
            process.terminate()
