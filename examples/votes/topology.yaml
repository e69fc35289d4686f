# Tallies 16 votes in four flows that run side by side, two votes to a commit, and prints the result.
#   drpc run examples/votes/topology.yaml --job tally
# With --data-dir the tally is kept, and the same command resumes a run that was killed.
name: votes
files: [north.csv, east.csv, south.csv, west.csv]
states:
  votes: {}
jobs:
  tally:
    flow:
      - split:
          - name: north
            source: {type: file, path: north.csv}
            chunk: 2
            steps: &count
              - group_by: candidate
              - persistent_aggregate: {state: votes, fn: count, out: votes}
          - {name: east, source: {type: file, path: east.csv}, chunk: 2, steps: *count}
          - {name: south, source: {type: file, path: south.csv}, chunk: 2, steps: *count}
          - {name: west, source: {type: file, path: west.csv}, chunk: 2, steps: *count}
      - name: report
        source: {type: state, state: votes}
        steps:
          - sort: {by: votes, descending: true}
          - sink: {type: stdout, format: csv}
