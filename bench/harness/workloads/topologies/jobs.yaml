# The jobs of workloads/jobs.py. Each ends in one row, which its peers must give too.
name: bench
arguments: {input: , cores: 1}
states:
  tally: {}
jobs:
  word-count:
    source: &lines {type: file, path: "${input}", format: lines}
    steps:
      - map: {in: line, fn: lower, out: line}
      - map: {in: line, fn: split, with: {pattern: '\W+'}, out: word}
      - group_by: word
      - aggregate: {fn: count, out: n}
      - &the {each: {in: [word, n], lua: "return word == 'the' and n or 0", out: the}}
      - &words {aggregate: [{fn: count, out: distinct}, {in: the, fn: sum, out: the}, {in: n, fn: sum, out: total}]}
      - &print {sink: {type: stdout, format: jsonl}}
  word-count-by-words:
    source: *lines
    steps:
      - map: {in: line, fn: lower, out: line}
      - map: {in: line, fn: words, out: word}
      - group_by: word
      - aggregate: {fn: count, out: n}
      - *the
      - *words
      - *print
  count-keys:
    source: *lines
    steps:
      - group_by: line
      - aggregate: {fn: count, out: n}
      - aggregate: [{fn: count, out: distinct}, {in: n, fn: max, out: max}, {in: n, fn: sum, out: total}]
      - *print
  votes:
    source: {type: file, path: "${input}"}
    steps:
      - group_by: [state, candidate]
      - aggregate: {fn: count, out: n}
      - &groups {aggregate: [{fn: count, out: groups}, {in: n, fn: max, out: max}, {in: n, fn: sum, out: total}]}
      - *print
  votes-in-chunks:
    flow:
      - name: tally
        source: {type: file, path: "${input}", fields: {voter_id: int, state: string, candidate: string, cast_at: string}}
        chunk: 1000
        partitions: "${cores}"  # as its peer has a step for each core
        steps:
          - filter: {in: voter_id, fn: compare, with: {op: ">", value: 0}}
          - each: {in: state, fn: length, out: letters}
          - filter: {in: letters, fn: compare, with: {op: "==", value: 2}}
          - filter: {in: candidate, fn: compare, with: {op: "!=", value: ""}}
          - filter: {in: cast_at, fn: compare, with: {op: "!=", value: ""}}
          - group_by: [state, candidate]
          - persistent_aggregate: {state: tally, fn: count, out: n}
      - {name: report, source: {type: state, state: tally}, steps: [*groups, *print]}
  windows:
    source: {type: file, path: "${input}", fields: {auction: int, price: int, ts: int}}
    steps:
      - group_by: auction
      - window: {size: 10s, slide: 1s, time: ts, aggregate: {fn: count, out: n}}
      - aggregate: [{fn: count, out: rows}, {in: n, fn: max, out: max}, {in: n, fn: sum, out: total}]
      - *print
