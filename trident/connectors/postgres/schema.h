// What the store keeps and runs inside PostgreSQL.
#pragma once

namespace trident::postgres {

// Leases and their queues matter only for seconds, so they skip the log: a crash that empties them fences every writer.
// Undos do not, as calls go on after a crash. Each act is one statement, so a process that freezes holds no lock.
inline constexpr const char* kSchema = R"sql(
SELECT pg_advisory_xact_lock(hashtext('drpc_schema'));
CREATE OR REPLACE FUNCTION drpc_format() RETURNS text LANGUAGE sql AS $$ SELECT '1' $$;
CREATE TABLE IF NOT EXISTS drpc_heads (store text PRIMARY KEY, version bigint NOT NULL, stamp bigint NOT NULL);
CREATE TABLE IF NOT EXISTS drpc_states (
  id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, store text NOT NULL, name text NOT NULL, UNIQUE (store, name));
CREATE TABLE IF NOT EXISTS drpc_entries (
  state int, key bytea, long_key bytea, value bytea NOT NULL, PRIMARY KEY (state, key)) WITH (fillfactor = 70);
CREATE TABLE IF NOT EXISTS drpc_writers (
  store text, writer bigint, stamp bigint NOT NULL, at timestamptz NOT NULL, PRIMARY KEY (store, writer));
CREATE TABLE IF NOT EXISTS drpc_undos (
  store text, version bigint, at timestamptz NOT NULL, undo bytea NOT NULL, PRIMARY KEY (store, version));
ALTER TABLE drpc_undos ALTER undo SET STORAGE EXTERNAL;
CREATE INDEX IF NOT EXISTS drpc_undos_at ON drpc_undos (store, at);
CREATE UNLOGGED TABLE IF NOT EXISTS drpc_leases (
  store text, name text, token bigint NOT NULL, ends timestamptz NOT NULL, PRIMARY KEY (store, name));
CREATE UNLOGGED TABLE IF NOT EXISTS drpc_askers (
  store text, name text, token bigint, since timestamptz NOT NULL, at timestamptz NOT NULL,
  PRIMARY KEY (store, name, token));

-- An index cannot hold a long key.
CREATE OR REPLACE FUNCTION drpc_key(key bytea) RETURNS bytea IMMUTABLE LANGUAGE sql AS $$
  SELECT CASE WHEN length(key) > 512 THEN substr(key, 1, 512) || sha256(key) ELSE key END $$;

CREATE OR REPLACE FUNCTION drpc_in(millis bigint) RETURNS timestamptz LANGUAGE sql AS $$
  SELECT clock_timestamp() + millis * interval '1 ms' $$;

CREATE OR REPLACE FUNCTION drpc_first_asker(_store text, _name text, _asker_time bigint) RETURNS bigint
LANGUAGE plpgsql AS $$ BEGIN
  RETURN (SELECT token FROM drpc_askers WHERE store = _store AND name = _name AND at >= drpc_in(-_asker_time)
          ORDER BY since LIMIT 1);
END $$;

CREATE OR REPLACE FUNCTION drpc_take(_store text, _name text, _token bigint, _time bigint, _asker_time bigint,
    _place_time bigint, _queue bigint, OUT held bool, OUT wanted bool, OUT _version bigint, OUT _stamp bigint)
LANGUAGE plpgsql AS $$
DECLARE lease drpc_leases;
BEGIN
  INSERT INTO drpc_leases VALUES (_store, _name, 0, '-infinity') ON CONFLICT DO NOTHING;
  SELECT * INTO lease FROM drpc_leases WHERE store = _store AND name = _name FOR UPDATE;
  held := FOUND AND (lease.token = _token OR
    lease.ends <= clock_timestamp() AND coalesce(drpc_first_asker(_store, _name, _asker_time), _token) = _token);
  IF held THEN
    UPDATE drpc_leases SET token = _token, ends = drpc_in(_time) WHERE store = _store AND name = _name;
    DELETE FROM drpc_askers WHERE store = _store AND name = _name AND (token = _token OR at < drpc_in(-_place_time));
  ELSIF _queue = 1 THEN
    INSERT INTO drpc_askers VALUES (_store, _name, _token, drpc_in(0), drpc_in(0))
      ON CONFLICT (store, name, token) DO UPDATE SET at = excluded.at;
  END IF;
  wanted := drpc_first_asker(_store, _name, _asker_time) IS NOT NULL;
  SELECT version, stamp INTO _version, _stamp FROM drpc_heads WHERE store = _store;
END $$;

CREATE OR REPLACE FUNCTION drpc_keep(_store text, _name text, _token bigint, _time bigint, _asker_time bigint,
    OUT held bool, OUT wanted bool)
LANGUAGE plpgsql AS $$ BEGIN
  IF _time = 0 AND _name <> 'writing' THEN
    DELETE FROM drpc_leases WHERE store = _store AND name = _name AND token = _token;
  ELSIF _time = 0 THEN
    UPDATE drpc_leases SET token = 0, ends = '-infinity' WHERE store = _store AND name = _name AND token = _token;
  ELSE
    -- A commit that has the row renews the lease itself.
    PERFORM FROM drpc_leases WHERE store = _store AND name = _name AND token = _token FOR UPDATE SKIP LOCKED;
    IF FOUND THEN UPDATE drpc_leases SET ends = drpc_in(_time) WHERE store = _store AND name = _name; END IF;
  END IF;
  held := EXISTS (SELECT FROM drpc_leases WHERE store = _store AND name = _name AND token = _token);
  wanted := drpc_first_asker(_store, _name, _asker_time) IS NOT NULL;
END $$;

-- Each entry has the number of its table among _tables, from 1. An empty value deletes.
CREATE OR REPLACE FUNCTION drpc_commit(_store text, _name text, _token bigint, _time bigint, _asker_time bigint,
    _writer bigint, _version bigint, _stamp_before bigint, _stamp bigint, _undo bytea, _undo_time bigint,
    _writer_time bigint, _tables text[], _cleared bigint[], _of bigint[], _keys bytea[], _values bytea[],
    OUT held bool, OUT wanted bool)
LANGUAGE plpgsql AS $$
DECLARE holder bigint; ids int[]; undone timestamptz := drpc_in(-_undo_time);
BEGIN
  -- This waits for an earlier attempt that is still at work.
  SELECT token INTO holder FROM drpc_leases WHERE store = _store AND name = _name FOR UPDATE;
  held := EXISTS (SELECT FROM drpc_writers WHERE store = _store AND writer = _writer AND stamp = _stamp);
  wanted := true;
  IF held OR holder IS DISTINCT FROM _token THEN RETURN; END IF;
  INSERT INTO drpc_heads VALUES (_store, 0, 0) ON CONFLICT DO NOTHING;
  UPDATE drpc_heads SET version = version + 1, stamp = _stamp
    WHERE store = _store AND version = _version AND stamp = _stamp_before;
  held := FOUND;
  IF NOT held THEN RETURN; END IF;

  INSERT INTO drpc_states (store, name) SELECT _store, t FROM unnest(_tables) t
    WHERE NOT EXISTS (SELECT FROM drpc_states WHERE store = _store AND name = t);
  ids := array(SELECT (SELECT id FROM drpc_states WHERE store = _store AND name = t) FROM unnest(_tables) t);
  DELETE FROM drpc_entries WHERE state = ANY (array(SELECT ids[t] FROM unnest(_cleared) t));
  DELETE FROM drpc_entries WHERE ctid = ANY (array(
    SELECT (SELECT ctid FROM drpc_entries WHERE state = ids[t] AND key = drpc_key(k))
    FROM unnest(_of, _keys, _values) u (t, k, v) WHERE v = ''));
  INSERT INTO drpc_entries SELECT ids[t], drpc_key(k), nullif(k, drpc_key(k)), v
    FROM unnest(_of, _keys, _values) u (t, k, v) WHERE v <> ''
    ON CONFLICT (state, key) DO UPDATE SET value = excluded.value;

  DELETE FROM drpc_writers WHERE store = _store AND at < drpc_in(-_writer_time);
  INSERT INTO drpc_writers VALUES (_store, _writer, _stamp, drpc_in(0))
    ON CONFLICT (store, writer) DO UPDATE SET stamp = excluded.stamp, at = excluded.at;
  DELETE FROM drpc_undos WHERE store = _store AND at < undone;
  INSERT INTO drpc_undos VALUES (_store, _version + 1, drpc_in(0), _undo)
    ON CONFLICT (store, version) DO UPDATE SET at = excluded.at, undo = excluded.undo;
  SELECT k.wanted INTO wanted FROM drpc_keep(_store, _name, _token, _time, _asker_time) k;
END $$;
)sql";

// A plan that was made while a table was small must still be good once it is large.
inline constexpr const char* kSession = R"sql(
SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off; SET plan_cache_mode = force_generic_plan;
SET default_transaction_isolation = 'read committed';
PREPARE drpc_read (text, text[], bigint[], bytea[]) AS
  WITH tables AS MATERIALIZED (
    SELECT array(SELECT (SELECT id FROM drpc_states WHERE store = $1 AND name = t) FROM unnest($2) t) ids)
  SELECT version, stamp, array(
    SELECT (SELECT value FROM drpc_entries WHERE state = ids[t] AND key = drpc_key(k)) FROM unnest($3, $4) u (t, k))
  FROM tables LEFT JOIN drpc_heads ON store = $1;
PREPARE drpc_scan (text, text, bytea, bigint) AS
  WITH page AS (
    SELECT * FROM drpc_entries WHERE state = (SELECT id FROM drpc_states WHERE store = $1 AND name = $2) AND key >= $3
    ORDER BY key LIMIT $4)
  SELECT version, stamp, array(SELECT unnest(ARRAY[coalesce(long_key, key), value]) FROM page),
         (SELECT key FROM page ORDER BY key DESC LIMIT 1)
  FROM (SELECT) one LEFT JOIN drpc_heads ON store = $1;
PREPARE drpc_undos (text, bigint, bigint) AS
  SELECT undo FROM drpc_undos WHERE store = $1 AND version > $2 AND version <= $3 ORDER BY version;
PREPARE drpc_take AS SELECT * FROM drpc_take($1, $2, $3, $4, $5, $6, $7);
PREPARE drpc_keep AS SELECT * FROM drpc_keep($1, $2, $3, $4, $5);
PREPARE drpc_commit AS
  SELECT * FROM drpc_commit($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17);
)sql";

}  // namespace trident::postgres
