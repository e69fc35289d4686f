"""Messages as rows and rows as messages, through jobs that need no server."""

import ctypes
import json
import random

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import ScramCredentialInfo, ScramMechanism, UserScramCredentialUpsertion


@pytest.fixture
def read(run, at, tmp_path):
    """The rows of a topic, and those that were set aside."""

    def read_topic(topic, step=None, **more):
        rejected = tmp_path / "rejected.jsonl"
        rejected.unlink(missing_ok=True)
        job = {
            "source": at(topic, follow=False, **more),
            "steps": [{"sink": {"type": "stdout", "format": "jsonl"}}],
            "on_error": {"then": "skip", "dead_letters": {"type": "file", "path": str(rejected)}},
            **(step or {}),
        }
        done = run("run", {"jobs": {"j": job}}, "--job", "j")
        assert done.returncode == 0, done.stderr
        bad = rejected.read_text().splitlines() if rejected.exists() else []
        return [list(json.loads(row).values()) for row in done.stdout.split("\n")[:-1]], list(map(json.loads, bad))

    return read_topic


@pytest.fixture
def send(run):
    def send_rows(fields, rows, sink, **options):
        source = {"type": "fixed", "fields": fields, "batches": [rows]}
        return run("run", {"jobs": {"j": {"source": source, "steps": [{"sink": sink}], **options}}}, "--job", "j")

    return send_rows


def test_a_message_is_one_row_with_its_key_time_and_place(kafka, read):
    topic = kafka.topic(2)
    values = ["two\nlines\n", "", None, b"\xff"]
    kafka.produce(topic, values, ["k", "", b"\xfe", None], partition=1, timestamps=[5, 6, 7, 8])
    rows, bad = read(topic, key="key", timestamp="time", partition="partition", offset="offset")
    assert rows == [["two\nlines\n", "k", 5, 1, 0], ["", "", 6, 1, 1], [None, "/g==", 7, 1, 2]]
    assert [(row["place"], row["row"]) for row in bad] == [(f"{topic}[1]@3", "/w==")]
    assert read(topic, fields={"value": "any"}) == ([["two\nlines\n"], [""], ["/w=="]], [])


def test_json_may_be_spread_over_lines_and_be_picked_by_path(kafka, read):
    topic = kafka.topic()
    kafka.produce(
        topic, ['{\n "n": 1,\n "user": {"name": "é"}\n}\n', '[2, "b"]', "{}", '{"n": "x"}', "{} {}", '"a\nb"']
    )
    rows, bad = read(topic, fields={"n": "int", "user.name": "string"}, offset="offset")
    assert rows == [[1, "é", 0], [2, "b", 1], [None, None, 2]]
    assert [row["place"][-1] for row in bad] == ["3", "4", "5"]


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_bad_messages_never_shift_the_keys_of_others(kafka, read, form):
    chance = random.Random(11)
    spoilt = {"csv": ['1,"open', '2,shut"x,y', "1,a\n2,b", "x,y", "1"], "jsonl": ["{", '{"n": 1}\n{"n": 2}', "7"]}[form]
    values, expected, rejected = [], [], []
    for n in range(9000):
        # The first messages are all sound, and so are parsed many at once.
        kind = chance.choice(["good"] * 20 + ["quoted", "bad", "blank", "tombstone"]) if n > 5000 else "good"
        text = "a,\nb" if kind == "quoted" else f"t{n}"
        good = f'{n},"{text}"' if form == "csv" else json.dumps({"n": n, "text": text})
        values.append({"bad": chance.choice(spoilt), "blank": " ", "tombstone": None}.get(kind, good))
        if kind == "bad":
            rejected.append(n)
        elif kind != "blank":
            expected.append([None, None, str(n)] if kind == "tombstone" else [n, text, str(n)])
    topic = kafka.topic()
    kafka.produce(topic, values, map(str, range(len(values))))
    rows, bad = read(topic, format=form, fields={"n": "int", "text": "string"}, key="key")
    assert rows == expected
    assert [int(row["place"].partition("@")[2]) for row in bad] == rejected


@pytest.mark.parametrize("step", [{}, {"chunk": 7}, {"chunk": 50, "partitions": 2}])
def test_a_job_reads_each_message_once(kafka, read, step):
    topic = kafka.topic(3)
    kafka.produce(topic, map(str, range(200)))
    assert sorted(read(topic, step, fields={"n": "int"})[0]) == [[n] for n in range(200)]


def test_start_names_a_time(kafka, read):
    topic = kafka.topic(2)
    kafka.produce(topic, "abc", partition=0, timestamps=[1000, 2000, 3000])
    kafka.produce(topic, "d", partition=1, timestamps=[1000])
    assert read(topic, start=2000)[0] == [["b"], ["c"]]
    assert read(topic, start="1970-01-01T00:00:03Z")[0] == [["c"]]
    assert read(topic, start="latest")[0] == []


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_only_committed_messages_are_read(kafka, read, codec):
    topic = kafka.topic()
    producer = Producer(kafka.client_settings({"transactional.id": topic, "compression.type": codec}))
    producer.list_topics(topic, timeout=60)
    producer.init_transactions()
    for value, end in [("a", producer.commit_transaction), ("b", producer.abort_transaction), ("c", lambda: None)]:
        producer.begin_transaction()
        producer.produce(topic, value * 999)
        producer.flush()
        end()
    assert read(topic)[0] == [["a" * 999]]
    producer.abort_transaction()


ROWS = [["a", 1, 1000], ['"x",\ny', None, 2000], [None, 3, 3000]]


@pytest.mark.parametrize(
    ("keys", "values"),
    [
        ({}, ['{"k":"a","n":1,"t":1000}', r'{"k":"\"x\",\ny","n":null,"t":2000}', '{"k":null,"n":3,"t":3000}']),
        ({"format": "csv", "fields": ["n", "k"]}, ["1,a", ',"""x"",\ny"', "3,"]),
        ({"format": "lines"}, ["1", None, "3"]),
    ],
)
def test_a_row_is_one_message(kafka, at, send, keys, values):
    topic = kafka.topic()
    done = send(["k", "n", "t"], ROWS, at(topic, key="k", timestamp="t", **keys))
    assert done.returncode == 0, done.stderr
    assert kafka.read(topic) == values
    assert [(one.key(), one.timestamp()[1]) for one in kafka.messages(topic)] == [
        (b"a", 1000),
        (b'"x",\ny', 2000),
        (None, 3000),
    ]


def test_a_key_goes_to_the_partition_that_java_would_choose(kafka, at, send):
    ours, theirs = kafka.topic(5), kafka.topic(5)
    keys = [f"key-{n}" for n in range(30)]
    kafka.produce(theirs, keys, keys)
    assert send(["k"], [[key] for key in keys], at(ours, key="k"), guarantee="at_least_once").returncode == 0
    assert kafka.read(ours) == kafka.read(theirs)


def test_a_row_that_is_too_long_is_a_bad_row(kafka, at, send):
    topic, rejected = kafka.topic(), kafka.topic()
    sink = at(topic, properties={"message.max.bytes": 1000})
    rows = [["a"], ["b" * 1000], ["c"]]
    assert "a message of 1000 bytes is over the limit" in send(["v"], rows, sink).stderr
    done = send(["v"], rows, sink, on_error={"then": "skip", "dead_letters": at(rejected)})
    assert done.returncode == 0, done.stderr
    assert kafka.read(topic) == ["a", "c"]
    assert [json.loads(letter)["row"] for letter in kafka.read(rejected)] == [{"v": "b" * 1000}]


def test_sasl_and_tls_settings_are_passed_on(kafka, at, read, send):
    topic = kafka.topic()
    secure = {"brokers": kafka.secure_address, "properties": kafka.secure_properties}
    done = send(["v"], [["a"]], at(topic, **secure))
    assert done.returncode == 0, done.stderr
    assert read(topic, **secure)[0] == [["a"]]

    wrong = send(
        ["v"], [["b"]], at(topic, **secure) | {"properties": secure["properties"] | {"sasl.password": "guess"}}
    )
    assert "Authentication failed" in wrong.stderr
    assert "guess" not in wrong.stderr
    untrusted = {name: value for name, value in kafka.secure_properties.items() if name != "ssl.ca.location"}
    assert "certificate" in send(["v"], [["c"]], at(topic, **secure) | {"properties": untrusted}).stderr
    assert kafka.read(topic) == ["a"]


def test_scram_works_or_says_that_the_library_is_too_old(kafka, at, send):
    topic = kafka.topic()
    user = UserScramCredentialUpsertion("scrambler", ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096), b"a-word")
    kafka.admin.alter_user_scram_credentials([user])["scrambler"].result()
    login = {"sasl.mechanism": "SCRAM-SHA-256", "sasl.username": "scrambler", "sasl.password": "a-word"}
    done = send(["v"], [["a"]], at(topic, brokers=kafka.secure_address, properties=kafka.secure_properties | login))
    if ctypes.CDLL("librdkafka.so.1").rd_kafka_version() >= 0x02060100:
        assert kafka.read(topic) == ["a"], done.stderr
    else:
        assert "SCRAM needs librdkafka 2.6.1" in done.stderr


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"topic": "^logs.*"}, "a topic's name is 1 to 249"),
        ({"format": "jsonl"}, "give the `fields` of its messages"),
        ({"format": "lines", "fields": ["a", "b"]}, "has one field, not 2"),
        ({"key": "line"}, 'two fields are named "line"'),
        ({"start": "oldest"}, "earliest, latest, or a time"),
        ({"properties": {"sasl.pasword": "hunter22"}}, 'No such configuration property: "sasl.pasword"'),
        ({"properties": {"topic.auto.offset.reset": "latest"}}, "positions are kept with the state"),
        ({"properties": {"plugin.library.paths": "x"}}, "it would run code in the server"),
        ({"properties": {"sasl.kerberos.principal": "a b"}}, "must be a plain name"),
    ],
)
def test_what_cannot_work_is_refused_with_its_line(run, at, counting, keys, complaint):
    done = run("explain", counting(at("t") | keys))
    assert done.returncode == 2
    assert "app.yaml:" in done.stderr
    assert complaint in done.stderr
    assert "hunter22" not in done.stderr
