name: soak
arguments: {release: 0, run: 0}
states:
  pushed: {}
  deposited: {}
  tallied: {}
streams:
  amounts:
    source: {type: push, fields: {key: int, amount: int}}
    steps:
      - group_by: key
      - persistent_aggregate: {state: pushed, in: amount, fn: sum, out: total}
functions:
  word-count:
    - each: {in: args, fn: split, out: word}
    - distinct: word
    - aggregate: {fn: count, out: n}
  doubled-sum:
    - map: {in: args, fn: split, out: number}
    - call: {function: double, in: number, parse: json, out: doubled}
    - aggregate: {in: doubled, fn: sum, out: sum}
  release:
    - map: {fn: constant, with: {value: "${release}"}, out: release}
  deposit:
    - aggregate: {fn: count, out: one}
    - persistent_aggregate: {state: deposited, in: one, fn: sum, out: n}
  deposits:
    - state_scan: {state: deposited, out: [n]}
    - project: [n]
  pushed:
    - state_scan: {state: pushed, out: [key, total]}
    - project: [key, total]
  tallied:
    - state_scan: {state: tallied, out: [run, total]}
    - project: [run, total]
jobs:
  tally:
    source: {type: sequence, count: 200000}
    chunk: 500
    steps:
      - each: {fn: constant, with: {value: "${run}"}, out: run}
      - group_by: run
      - persistent_aggregate: {state: tallied, in: n, fn: sum, out: total}
