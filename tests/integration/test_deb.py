"""The .deb, unpacked rather than installed."""

import os
import re
import subprocess
import sysconfig

import pytest
from packages import output, serving


@pytest.fixture(scope="module")
def deb(bin_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    output("cpack", "--config", bin_dir.parent / "CPackConfig.cmake", "-B", folder)
    (package,) = folder.glob("drpc_*.deb")
    return package


@pytest.fixture(scope="module")
def unpacked(deb):
    output("dpkg-deb", "--raw-extract", deb, deb.with_name("root"))
    return deb.with_name("root")


def test_the_service_s_command_serves_word_count_on_loopback(unpacked, tmp_path):
    unit = (unpacked / "usr/lib/systemd/system/drpc.service").read_text()
    command = re.search(r"^ExecStart=(.*)", unit, re.M)[1].split()
    moved = [f"{unpacked}{word}" if word.startswith("/") else word for word in command]
    ports = ["--grpc-port", "0", "--thrift-port", "0", "--http-port", "0"]
    with serving(*moved, *ports, cwd=tmp_path, env={}) as doors:
        assert {address.rpartition(":")[0] for address in doors.values()} == {"127.0.0.1"}
        token = (unpacked / "var/lib/drpc/admin.token").read_text().strip()
        user = {"cwd": tmp_path, "env": {"DRPC_SERVER": doors["grpc"], "DRPC_TOKEN": token}}
        drpc = unpacked / "usr/bin/drpc"
        output(drpc, "deploy", unpacked / "usr/share/drpc/examples/word-count/topology.yaml", **user)
        assert output(drpc, "execute", "word-count", "a b b", **user) == "[[2]]\n"


def test_it_depends_on_every_library_that_is_linked_or_loaded(deb, unpacked):
    depends = {each.split()[0] for each in output("dpkg-deb", "--field", deb, "Depends").split(",")}
    programs = b"".join(path.read_bytes() for path in (unpacked / "usr/bin").iterdir())
    names = {name.decode() for name in re.findall(rb"(?<=\0)lib[\w+.-]+\.so\.[\d.]+(?=\0)", programs)}
    assert {"libc.so.6", "libpq.so.5"} <= names
    patterns = [f"*/lib/{sysconfig.get_config_var('MULTIARCH')}/{name}" for name in names]
    owners = {line.split(":")[0] for line in output("dpkg", "--search", *patterns).splitlines()}
    for owner in owners:
        provided = output("dpkg-query", "--show", "--showformat=${Provides}", owner).replace(",", " ").split()
        assert depends & {owner, *provided}, owner


def test_what_it_holds(deb, unpacked):
    listing = [line.split() for line in output("dpkg-deb", "--contents", deb).splitlines()]
    assert {(mode, owner) for mode, owner, *_ in listing} == {
        (mode, "root/root") for mode in ("drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--")
    }
    paths = {entry[-1][1:] for entry in listing}
    for program in ("drpc", "drpc-server"):
        scripts = [f"bash-completion/completions/{program}", f"zsh/vendor-completions/_{program}"]
        assert {f"/usr/share/{each}" for each in [*scripts, f"fish/vendor_completions.d/{program}.fish"]} <= paths
    assert {"/usr/share/drpc/topology.schema.json", "/usr/share/doc/drpc/copyright"} <= paths
    assert {path for path in paths if re.match("/etc/.*[^/]$", path)} == {
        (unpacked / "DEBIAN/conffiles").read_text().strip()
    }


def test_it_holds_the_files_that_it_points_to(unpacked):
    pages = (unpacked / "usr/share/drpc/docs").glob("*.md")
    linked = [page.parent / link for page in pages for link in re.findall(r"\]\((\.\./[^)#]+)", page.read_text())]
    settings = [unpacked / "usr/lib/systemd/system/drpc.service", unpacked / "etc/drpc/server.yaml"]
    named = [unpacked / path for file in settings for path in re.findall(r"usr/share/[\w/-]+\.\w+", file.read_text())]
    assert linked
    assert named
    assert [path for path in linked + named if not path.exists()] == []


def test_installing_makes_the_unit_s_user_and_starts_nothing(unpacked, tmp_path):
    for name in ("adduser", "systemctl"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@"\n')
        (tmp_path / name).chmod(0o755)
    calls = subprocess.check_output(
        [unpacked / "DEBIAN/postinst", "configure"], env={"PATH": os.fspath(tmp_path)}, text=True
    )
    user = re.search(r"^User=(.*)", (unpacked / "usr/lib/systemd/system/drpc.service").read_text(), re.M)[1]
    assert re.match(rf"adduser .*--system .* {user}\n", calls)
    assert not re.search(r"systemctl (start|enable)", calls)
