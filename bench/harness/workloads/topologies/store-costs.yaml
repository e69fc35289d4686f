states:
  counts: {}
streams:
  keys:
    source: {type: push, fields: [key]}
    steps:
      - group_by: key
      - persistent_aggregate: {state: counts, fn: count, out: n}
functions:
  seen:
    - state_query: {state: counts, in: args, out: n}
    - project: n
