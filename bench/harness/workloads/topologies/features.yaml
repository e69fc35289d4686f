# The functions of workloads/features.py. Each takes words, and gives the same reply every time.
name: features
states:
  seen: {}
  latest: {}
functions:
  write:
    - &split {map: {in: args, fn: split, out: word}}
    - group_by: word
    - persistent_aggregate: {state: seen, fn: count, out: n}
    - &count {aggregate: {fn: count, out: rows}}
  look-up:
    - *split
    - state_query: {state: seen, in: word, out: n}
    - aggregate: {in: n, fn: count, out: known}
  update:
    - *split
    - state_update: {state: latest, key: word, lua: "return (value or 0) + 1, 1", out: one}
    - *count
  join:
    - *split
    - as: words
    - group_by: word
    - aggregate: {fn: count, out: n}
    - as: counts
    - from: words
    - join: {stream: counts, keys: word}
    - aggregate: {in: n, fn: sum, out: pairs}
  sort:
    - *split
    - sort: {by: word}
  lua:
    - *split
    - map: {in: word, lua: "return word:sub(1, 4)", out: start}
    - aggregate: {in: start, fn: count_distinct, out: starts}
  letters:
    - map: {in: args, fn: length, out: letters}
  call:
    - *split
    - distinct: word
    - call: {function: letters, in: word, parse: json, out: letters}
    - aggregate: {in: letters, fn: sum, out: letters}
