"""drpc init."""

import json
import os
import re
import subprocess

import jsonschema
import pytest
import yaml


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "new").mkdir()
    monkeypatch.chdir(tmp_path / "new")
    return tmp_path / "new"


def test_the_starter_does_what_its_comments_say(drpc, serve, bin_dir, folder):
    serve()
    assert drpc("init") == "wrote topology.yaml"
    text = (folder / "topology.yaml").read_text()
    script = "\n".join(re.findall(r"^#   (.*)", text, re.M))
    environment = {**os.environ, "PATH": f"{bin_dir}:{os.environ['PATH']}"}
    printed = subprocess.check_output(["sh", "-ec", script], env=environment, text=True).splitlines()
    assert (printed[0], printed[-1]) == ("[[2]]", '[["to",2],["be",2]]')
    assert drpc("execute", "exclamation", "china") == "china!"

    (folder / "book.txt").write_text("to do\n")
    drpc("job", "start", "words.load", "--wait")
    assert drpc("execute", "seen", "to") == '[["to",3]]'


@pytest.mark.parametrize(("place", "file"), [("a/b", "a/b/topology.yaml"), ("a/orders.yml", "a/orders.yml")])
def test_the_starter_passes_the_schema_that_it_names(drpc, folder, place, file):
    drpc("init", place)
    text = (folder / file).read_text()
    assert f"drpc deploy {(folder / file).name}\n" in text
    schema = (folder / file).with_name(re.match(r"# yaml-language-server: \$schema=(.*)", text)[1])
    jsonschema.validate(yaml.safe_load(text), json.loads(schema.read_text()))


def test_nothing_is_replaced(run, drpc, folder):
    for name in ("topology.yaml", "topology.schema.json"):
        (folder / name).write_text("mine")
    (folder / "link.yaml").symlink_to("nowhere")
    for place in (".", "link.yaml", "topology.schema.json"):
        done = run("drpc", "init", place)
        assert (done.returncode, done.stdout) == (2, "")
        assert place in done.stderr
    drpc("init", "other.yaml")
    assert [(folder / name).read_text() for name in ("topology.yaml", "topology.schema.json")] == ["mine", "mine"]
    assert not (folder / "nowhere").exists()
