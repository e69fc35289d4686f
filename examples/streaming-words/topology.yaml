# Counts the words that are pushed, and answers from the counts as they stand.
#
#   drpc deploy examples/streaming-words/topology.yaml
#   echo "To be, or not to be" | drpc push words.sentences
#   drpc execute seen "to be"
#   drpc execute top-100 --format table
name: words
states:
  counts: {}
streams:
  sentences:
    source: {type: push, fields: [line]}
    steps:
      - map: {in: line, fn: lower, out: line}
      - map: {in: line, fn: words, out: word}
      - group_by: word
      - persistent_aggregate: {state: counts, fn: count, out: count}
functions:
  seen:  # How often the given words have come, in all.
    - map: {in: args, fn: lower, out: line}
    - map: {in: line, fn: words, out: word}
    - state_query: {state: counts, in: word, out: count}
    - aggregate: {in: count, fn: sum, out: total}
  top-100:
    - state_scan: {state: counts, out: [word, count]}
    - first_n: {n: 100, by: count, descending: true}
    - project: [word, count]
