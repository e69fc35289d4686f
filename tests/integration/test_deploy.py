"""drpc deploy and the commands that look after deployments."""

import io
import json
import stat
import subprocess
import tarfile
import zipfile

import pytest

GREETER = """\
name: greeter
arguments: {mark: "!"}
functions:
  greet:
    - each: {in: args, fn: append, with: {text: "${mark}"}, out: text}
    - reply: {text: text}
"""


@pytest.fixture
def greeter(tmp_path):
    path = tmp_path / "greeter.yaml"
    path.write_text(GREETER)
    return path


def test_the_life_of_a_deployment(serve, drpc, run, greeter):
    serve()
    assert drpc("deploy", greeter) == "deployed greeter version 1: greet"
    assert drpc("deploy", greeter, "--set", "mark=?") == "deployed greeter version 2: greet"
    assert drpc("deploy", greeter, "--if-absent") == "greeter is already deployed, at version 2"
    assert drpc("execute", "greet", "hi") == "hi?"
    assert drpc("list").splitlines()[1].split() == ["greeter", "topology", "2", "active", "greet"]
    assert "mark=?" in drpc("status", "greeter")

    assert drpc("rollback", "greeter") == "greeter version 1 is active"
    assert drpc("execute", "greet", "hi") == "hi!"
    assert "no earlier version" in run("drpc", "rollback", "greeter").stderr
    assert json.loads(drpc("rollback", "greeter", "--to", "2", "--json"))["version"] == "2"

    drpc("deactivate", "greeter")
    assert 'UNAVAILABLE: deployment "greeter" is deactivated' in run("drpc", "execute", "greet").stderr
    drpc("activate", "greeter")
    assert drpc("logs", "greeter", "--tail", "1").endswith("[server] activate")
    drpc("undeploy", "greeter")
    assert json.loads(drpc("list", "--json"))["deployments"] == []
    assert "NOT_FOUND" in run("drpc", "execute", "greet").stderr


def test_versions_and_logs_survive_a_kill(serve, drpc, greeter):
    server = serve()
    for mark in "12":
        drpc("deploy", greeter, "--set", f"mark={mark}")
    greeter.unlink()
    server.kill()
    serve()
    assert drpc("execute", "greet") == "2"
    drpc("rollback", "greeter")
    assert drpc("execute", "greet") == "1"
    assert "deploy of version 1" in drpc("logs", "greeter")


def test_the_deploy_flag_stores_a_file_once(serve, drpc, greeter):
    for flags in (["--deploy", greeter], ["--deploy", greeter], []):
        server = serve(*flags)
        assert json.loads(drpc("status", "greeter", "--json"))["version"] == "1"
        server.kill()
    greeter.write_text(GREETER.replace("!", "."))
    serve("--deploy", greeter)
    assert drpc("execute", "greet") == "."


def test_a_bad_file_changes_nothing(serve, drpc, run, greeter):
    serve("--deploy", greeter)
    greeter.write_text(GREETER.replace("in: args", "in: arg"))
    refused = run("drpc", "deploy", greeter)
    assert refused.returncode == 2
    assert refused.stderr.startswith(f"{greeter}:5: ")
    assert drpc("execute", "greet") == "!"
    assert len(json.loads(drpc("status", "greeter", "--json"))["versions"]) == 1


def test_the_environment_is_the_deployers_and_is_never_shown(serve, drpc, greeter, monkeypatch):
    server = serve()
    monkeypatch.setenv("MARK", "-hush-")
    greeter.write_text(GREETER.replace("${mark}", "${env:MARK}"))
    drpc("deploy", greeter)
    monkeypatch.delenv("MARK")
    server.kill()
    serve()
    assert drpc("execute", "greet") == "-hush-"
    assert "hush" not in drpc("status", "greeter", "--json") + drpc("logs", "greeter")


def test_data_files_go_with_a_topology(serve, drpc, run, tmp_path, data_dir):
    serve()
    (tmp_path / "app/tables").mkdir(parents=True)
    (tmp_path / "app/tables/länder.csv").write_text("inside")
    topology = tmp_path / "app/app.yaml"
    topology.write_text(GREETER + "files: [tables, ../above.csv]\n")
    assert "above.csv: No such file" in run("drpc", "deploy", topology).stderr
    (tmp_path / "above.csv").write_text("above")
    drpc("deploy", topology)
    stored = {path.name: path.read_text() for path in data_dir.glob("versions/*/files/**/*.csv")}
    assert stored == {"länder.csv": "inside", "above.csv": "above"}


def test_following_logs_ends_with_the_deployment(serve, drpc, greeter, bin_dir):
    serve("--deploy", greeter)
    with subprocess.Popen([bin_dir / "drpc", "logs", "-f", "greeter"], stdout=subprocess.PIPE, text=True) as follower:
        assert "deploy of version 1" in follower.stdout.readline()
        drpc("deactivate", "greeter")
        assert "deactivate" in follower.stdout.readline()
        drpc("undeploy", "greeter")
    assert follower.returncode == 0


def test_a_data_folder_has_one_server_and_a_format(serve, run, data_dir):
    server = serve()
    assert stat.S_IMODE((data_dir / "admin.token").stat().st_mode) == 0o600
    assert "another server is using it" in run("drpc-server", "--grpc-port", "0").stderr
    server.kill()
    (data_dir / "format").write_text("drpc 99\n")
    assert 'its format is "drpc 99"' in run("drpc-server", "--grpc-port", "0").stderr
    (data_dir / "format").unlink()
    assert "it is not a server's" in run("drpc-server", "--grpc-port", "0").stderr


def test_a_damaged_version_fails_alone(serve, drpc, run, greeter, words, data_dir):
    server = serve("--deploy", greeter)
    [request] = data_dir.glob("versions/*/request.pb")
    drpc("deploy", words)
    server.kill()
    request.write_bytes(b"\xff")
    serve()
    assert drpc("execute", "exclamation", "a") == "a!"
    assert "request.pb: the file is damaged" in drpc("status", "greeter")
    assert "UNAVAILABLE" in run("drpc", "execute", "greet").stderr
    drpc("deploy", greeter)
    assert drpc("execute", "greet") == "!"


def test_a_local_run_calls_a_servers_functions(serve, drpc, greeter, tmp_path):
    server = serve("--deploy", greeter)
    local = tmp_path / "local.yaml"
    local.write_text(
        "functions:\n"
        "  outer: [{call: {function: inner, in: args, out: r}}, {reply: {text: r}}]\n"
        "  inner: [{call: {function: greet, in: args, out: r}}, {reply: {text: r}}]\n"
    )
    assert drpc("run", local, "outer", "hi", "--server", server.address) == "hi!"


def member(name, kind=tarfile.REGTYPE, link="", size=0):
    info = tarfile.TarInfo(name)
    info.type, info.linkname, info.size = kind, link, size
    return info


@pytest.mark.parametrize(
    "members",
    [
        lambda outside: [member("../../../../../outside/planted")],
        lambda outside: [member(f"{outside}/planted")],
        lambda outside: [member("door", tarfile.SYMTYPE, str(outside)), member("door/planted")],
        lambda outside: [member("twin", tarfile.LNKTYPE, f"{outside}/kept")],
        lambda outside: [member("door", tarfile.SYMTYPE, str(outside)), member("twin", tarfile.LNKTYPE, "door/kept")],
        lambda outside: [member("pipe", tarfile.FIFOTYPE)],
    ],
)
def test_nothing_lands_outside_a_programs_folder(serve, run, tmp_path, members):
    serve()
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "kept").write_text("kept")
    with tarfile.open(tmp_path / "program.tgz", "w:gz") as archive:
        for info in members(outside):
            archive.addfile(info, io.BytesIO())
    refused = run("drpc", "deploy", "--name", "p", "--program", tmp_path / "program.tgz")
    assert "cannot unpack the archive" in refused.stderr
    assert [(path.name, path.stat().st_nlink) for path in outside.iterdir()] == [("kept", 1)]


def test_an_upload_is_limited_as_sent_and_as_unpacked(serve, run, tmp_path):
    serve("--max-upload-bytes", "100KB")
    for compression in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile(tmp_path / "program.zip", "w", compression) as archive:
            archive.writestr("run", bytes(5_000_000))
        assert "max-upload-bytes" in run("drpc", "deploy", "--name", "p", "--program", tmp_path / "program.zip").stderr


def test_a_program_is_found_in_its_folder_and_its_failure_is_quoted(serve, drpc, run, tmp_path):
    serve()
    (tmp_path / "program").mkdir()
    for name in ("one", "two"):
        script = tmp_path / "program" / name
        script.write_text(f"#!/bin/sh\necho {name} has no model >&2\nexit 3\n")
        script.chmod(0o755)
    deploy = ["deploy", "--name", "p", "--program", tmp_path / "program"]
    assert 'the executables "one", "two"' in run("drpc", *deploy).stderr
    assert "two has no model" in run("drpc", *deploy, "--entry", "two").stderr
    assert "not inside" in run("drpc", *deploy, "--entry", "../one").stderr
    assert json.loads(drpc("list", "--json"))["deployments"] == []


def test_a_server_that_is_down_is_named(serve, run):
    server = serve()
    server.kill()
    assert f"cannot reach {server.address}: Connection refused" in run("drpc", "list").stderr
