# Keeps a state in step with a database table, from Debezium's change events in JSON, with or without schemas.
# The table's primary key is `id`.
#
#   drpc deploy examples/debezium/topology.yaml --set brokers=localhost:9092 --set topic=shop.public.customers
#   drpc execute customer 1001
name: customers
arguments: {brokers: "localhost:9092", topic: shop.public.customers}
states:
  customers: {}
streams:
  changes:
    # With schemas, the event is in `payload`. All three are null in a tombstone.
    source:
      {type: kafka, brokers: "${brokers}", topic: "${topic}", group: customers, fields: [op, after, payload], key: key}
    steps:
      - map:
          in: [key, op, after, payload]
          lua: |
            if payload then op, after = payload.op, payload.after end
            if op == "t" then error("the table was truncated; drop the state, and `start` after this event") end
            if key == nil then error("the event has no key; the table needs a primary key") end
            if op == "d" or op == nil then after = nil end
            emit(key, after)
          out: [key, row]
      - each: {in: key, fn: json_fields, with: {paths: [id, payload.id]}, out: [id, wrapped]}
      - map: {in: [id, wrapped, row], lua: "emit(assert(wrapped or id, 'the key has no id'), row)", out: [id, row]}
      - state_update:
          state: customers
          key: id
          in: row
          # PostgreSQL leaves a large value out of an update that did not change it.
          lua: |
            for column, new in pairs(row or {}) do
              if new == "__debezium_unavailable_value" then row[column] = value and value[column] end
            end
            return row
functions:
  customer:
    - each: {in: args, fn: to_int, out: id}
    - state_query: {state: customers, in: id, out: row}
    - reply: {text: row}
  customers:
    - state_scan: {state: customers, out: [id, row]}
    - sort: {by: id}
    - project: [id, row]
