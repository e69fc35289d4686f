# Something of everything that the console shows.
name: shop
arguments: {n: 5, rows: 1000, rate: 1e9}
states:
  counts: {}
  per-minute: {}
  seen: {}
  stop-words:
    load:
      source: {type: fixed, fields: [word, stop], batches: [[[the, true], [of, true], [or, true], [and, true], [to, true]]]}
streams:
  sentences:
    source: {type: push, fields: [line]}
    steps:
      - map: {in: line, fn: split, out: word}
      - group_by: word
      - persistent_aggregate: {state: counts, fn: count, out: count}
  clicks:
    source: {type: push, fields: {page: string, at: int}}
    steps:
      - group_by: page
      - window: {size: 1m, time: at, lateness: 1s, aggregate: {fn: count, out: n}}
      - sink: {type: state, state: per-minute, keys: [page, window_start]}
functions:
  top-words:
    - map: {in: args, fn: words, out: word}
    - map: {in: word, fn: lower, out: word}
    - group_by: word
    - aggregate: {fn: count, out: count}
    - first_n: {n: "${n}", by: count, descending: true}
  parse:
    - map: {in: args, fn: json_rows, out: [a, b]}
    - project: [a, b]
  refuse:
    - each: {in: args, lua: "error(args)", out: never}
  spin:
    - each: {in: args, lua: "while true do end", out: never}
  stopped:
    - as: call
    - state_scan: {state: stop-words, out: [word, stop]}
    - project: [word, stop]
    - as: list
    - from: call
    - map: {in: args, fn: words, out: word}
    - join: {stream: list, keys: word}
    - aggregate: {fn: count, out: stopped}
jobs:
  count:
    source: {type: sequence, count: "${rows}", rate: "${rate}"}
    chunk: 10
    steps:
      - group_by: n
      - persistent_aggregate: {state: seen, fn: count, out: times}
  numbers:
    source: {type: fixed, fields: text, batches: [[["1"], ["<img src=x onerror=alert(1)>"], ["3"]]]}
    skip_limit: "${n}"
    steps:
      - map: {in: text, fn: to_int, out: n}
