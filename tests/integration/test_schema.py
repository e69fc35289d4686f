"""The JSON Schema of topology files, against a stock validator and against the reader."""

import copy
import json
import random
import re
import subprocess

import jsonschema
import pytest
import yaml


class Yaml12(yaml.SafeLoader):
    """As the reader and editors do, takes `on`, `no` and `=` for text."""


Yaml12.add_constructor("tag:yaml.org,2002:value", Yaml12.construct_yaml_str)
Yaml12.add_constructor("tag:yaml.org,2002:timestamp", Yaml12.construct_yaml_str)
Yaml12.add_constructor(
    "tag:yaml.org,2002:bool", lambda _, node: {"true": True, "false": False}.get(node.value.lower(), node.value)
)


@pytest.fixture(scope="module")
def validator(bin_dir):
    schema = json.loads(subprocess.check_output([bin_dir / "drpc", "schema"]))
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


@pytest.fixture(scope="module")
def topologies(root):
    """Those of the examples, the manual and the conformance cases, by where they are."""
    paths = [*root.glob("examples/**/*.yaml"), *root.glob("tests/trident/conformance/*.yaml")]
    texts = {str(path): path.read_text() for path in paths if "node_modules" not in path.parts}
    for page in [root / "README.md", *root.glob("docs/*.md")]:
        for number, block in enumerate(re.findall(r"^```yaml.*?\n(.*?)^```$", page.read_text(), re.M | re.S)):
            texts[f"{page.name}, block {number + 1}"] = block
    sections = re.compile(r"^(functions|jobs|states|streams):", re.M)
    settings = re.compile(r"^(tokens):", re.M)
    return {
        place: yaml.load(text, Yaml12)
        for place, text in texts.items()
        if sections.search(text) and not settings.search(text)
    }


def test_every_example_and_every_file_in_the_manual_passes(validator, topologies):
    assert len(topologies) > 30
    errors = {
        place: jsonschema.exceptions.best_match(validator.iter_errors(each)) for place, each in topologies.items()
    }
    assert {place: f"{error.json_path}: {error.message}" for place, error in errors.items() if error} == {}


def step(text):
    return f"functions: {{f: [{text}]}}"


@pytest.mark.parametrize(
    "text",
    [
        "function: {}",
        "functions: [a]",
        step("{eahc: {}}"),
        step("{}"),
        step("{project: args, distinct: args}"),
        step("{each: {in: args, fn: spilt, out: w}}"),
        step("{each: {in: args, fn: split, ot: w}}"),
        step("{each: {in: args, fn: split, with: {text: x}, out: w}}"),
        step("{each: {in: args, fn: append, out: w}}"),
        step("{each: {in: args, out: w}}"),
        step("{each: {in: args, fn: split, lua: return 1, out: w}}"),
        step("{filter: {in: args, fn: count}}"),
        step("{filter: {in: args, fn: compare, with: {op: '=<', value: 1}}}"),
        step("{aggregate: {lua: {init: return 0}, out: n}}"),
        step("{first_n: {n: -1}}"),
        step("{sort: {by: args, descending: maybe}}"),
        step("{call: {function: g, in: args, out: x, timeout: 5}}"),
        step("{reply: {json: rows}}"),
        "states: {s: {ttl: soon}}",
        "states: {s: {store: disk}}",
        "streams: {s: {steps: []}}",
        "streams: {s: {source: {type: pipe}}}",
        "streams: {s: {source: {type: ticks, every: 1s, path: x}}}",
        "streams: {s: {source: {type: file}}}",
        "streams: {s: {source: {type: push, fields: {a: integer}}}}",
        "streams: {s: {source: {type: push}, steps: [{sink: {type: stdout, format: xml}}]}}",
        "jobs: {j: {flow: [{split: [[{name: a, source: {type: sequence, count: 1}, steps: [], chunks: 1}]]}]}}",
    ],
)
def test_a_wrong_file_fails_both_the_schema_and_the_reader(validator, run, tmp_path, text):
    assert not validator.is_valid(yaml.load(text, Yaml12))
    (tmp_path / "t.yaml").write_text(text)
    assert run("drpc", "explain", tmp_path / "t.yaml").returncode == 2


def test_an_argument_or_a_quoted_number_stands_for_a_value(validator, drpc, tmp_path):
    text = """
arguments: {n: 2, kind: ticks, more: [{first_n: {n: "3"}}]}
streams: {s: {source: {type: "${kind}", every: "${n}s"}, steps: }}
functions: {f: [{first_n: {n: "${n}"}}, {sort: {by: args, descending: "true"}}], g: "${more}"}
"""
    validator.validate(yaml.load(text, Yaml12))
    (tmp_path / "t.yaml").write_text(text)
    drpc("explain", tmp_path / "t.yaml")


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def test_the_schema_never_refuses_what_the_reader_takes(validator, topologies, run, tmp_path):
    chance = random.Random(1)
    # `explain` may ask a source for its fields, so those that name a server are left alone.
    local = [each for _, each in sorted(topologies.items()) if not re.search(r"'(url|brokers)'", str(each))]
    refused = 0
    for _ in range(150):
        changed = copy.deepcopy(chance.choice(local))
        parent, key = chance.choice(list(places(changed)))
        parent[key] = chance.choice([None, "x", "5s", 0, 7, 1.5, True, [], {}, [parent[key]], {"x": 1}])
        if chance.random() < 0.3:
            del parent[key]
        if not validator.is_valid(changed):
            refused += 1
            (tmp_path / "t.yaml").write_text(json.dumps(changed))
            done = run("drpc", "explain", tmp_path / "t.yaml")
            # A job that lacks an argument is not read until it is given one.
            assert done.returncode == 2 or "has no value" in done.stdout, changed
    assert refused > 50
