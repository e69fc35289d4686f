"""What the databases hold.

If one of these fails, data from an earlier release will be misread: SharedDatabase::kFormat needs a new number, and
docs/shared-stores.md the change.
"""

import hashlib
import re

import pytest

import drpc

COUNTS = """
name: app
states: {counts: {}}
functions:
  count: [{group_by: args}, {persistent_aggregate: {state: counts, fn: count, out: n}}, {project: n}]
"""
LISTING = (
    b"\0\0\7\14\4\2id\2\0\4\4keys\2\2\4\6values\2\2\4\11key_names\6\1\4\4args"
    b"\4\7kept_by\6\1\4\14count or sum\4\13value_names\6\1\4\1n"
)
ONE = b"\0\0\2\2"


def test_what_redis_holds(redis, node):
    node(COUNTS, redis.spec).ask("count", "a")

    def entries(key):
        script = "return (table.concat(redis.call('HGETALL', KEYS[1])):gsub('.', function(c) return "
        script += "string.format('%02x', c:byte()) end))"
        return bytes.fromhex(redis.run("EVAL", script, "1", "drpc:{app}:" + key))

    keys = {key.removeprefix("drpc:{app}:") for key in redis.run("KEYS", "*").split()}
    lasting = {"head", "stamps", "stamp-times", "state:(catalog):1:1", "state:counts:1:1"}
    assert keys - {"lease:writing"} == lasting | {"undos", "undo-times"}
    assert re.fullmatch(rb"stamp\d+format1version1", entries("head"))
    assert entries("state:(catalog):1:1") == b"\4\6counts" + LISTING
    assert entries("state:counts:1:1") == b"\4\1a" + ONE


def test_what_postgres_holds(postgres, node):
    server = node(COUNTS, postgres.spec)
    server.ask("count", "a")
    server.ask("count", "b" * 600)
    long_key = b"\4\xd8\4" + b"b" * 600
    entries = "SELECT store, name, key, long_key, value FROM drpc_entries JOIN drpc_states ON id = state ORDER BY 2, 3"
    assert [[*row[:2], *(cell and bytes.fromhex(cell[2:]) for cell in row[2:])] for row in postgres.rows(entries)] == [
        ["app", "(catalog):1:1", b"\4\6counts", None, LISTING],
        ["app", "counts:1:1", b"\4\1a", None, ONE],
        ["app", "counts:1:1", long_key[:512] + hashlib.sha256(long_key).digest(), long_key, ONE],
    ]
    columns = """SELECT table_name, string_agg(column_name || ' ' || udt_name, ', ' ORDER BY ordinal_position)
        FROM information_schema.columns WHERE table_schema = 'public' GROUP BY 1"""
    assert dict(postgres.rows(columns)) == {
        "drpc_askers": "store text, name text, token int8, since timestamptz, at timestamptz",
        "drpc_entries": "state int4, key bytea, long_key bytea, value bytea",
        "drpc_heads": "store text, version int8, stamp int8",
        "drpc_leases": "store text, name text, token int8, ends timestamptz",
        "drpc_states": "id int4, store text, name text",
        "drpc_undos": "store text, version int8, at timestamptz, undo bytea",
        "drpc_writers": "store text, writer int8, stamp int8, at timestamptz",
    }
    # A database keeps the functions that it was first given.
    functions = """SELECT drpc_format(), md5(string_agg(pg_get_function_arguments(oid) || prosrc, '' ORDER BY proname))
        FROM pg_proc WHERE proname LIKE 'drpc%'"""
    assert postgres.rows(functions) == [["1", "dc83a1e30e43531cae91cc50bc1cf221"]]


def test_another_format_is_refused(store, node):
    node(COUNTS, store.spec).ask("count", "a")
    if store.type == "redis":
        store.run("HSET", "drpc:{app}:head", "format", "2")
    else:
        store.run("CREATE OR REPLACE FUNCTION drpc_format() RETURNS text LANGUAGE sql AS $$ SELECT '2' $$")
    with pytest.raises(drpc.DrpcError, match="the shared store has format 2, and this drpc knows only format 1"):
        node(COUNTS, store.spec)
