arguments: {keys: 10000000}
states:
  counts: {}
streams:
  numbers:
    source: {type: sequence, count: "${count}"}
    steps:
      # Scatters the numbers over the keys.
      - map: {in: n, with: {keys: "${keys}"}, lua: "return n * 7654321 % with.keys", out: key}
      - map: {in: key, fn: to_string, out: key}
      - group_by: key
      - persistent_aggregate: {state: counts, fn: count, out: n}
functions:
  seen:
    - state_query: {state: counts, in: args, out: n}
  check:
    - state_scan: {state: counts, out: [key, n]}
    - aggregate: [{fn: count, out: distinct}, {in: n, fn: sum, out: total}]
