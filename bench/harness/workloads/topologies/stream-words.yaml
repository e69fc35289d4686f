states:
  counts: {}
streams:
  lines:
    source: {type: file, path: "${path}"}
    steps:
      - map: {in: line, fn: lower, out: line}
      - map: {in: line, fn: split, with: {pattern: '\W+'}, out: word}
      - group_by: word
      - persistent_aggregate: {state: counts, fn: count, out: n}
functions:
  check:
    - state_scan: {state: counts, out: [word, n]}
    - aggregate: [{fn: count, out: distinct}, {in: n, fn: sum, out: total}]
