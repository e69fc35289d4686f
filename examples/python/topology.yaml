name: reviews
functions:
  review:  # The number of lines, and the sum of their scores.
    - each: {in: [args], fn: split, with: {separator: "\n"}, out: [sentence]}
    - call: {function: sentiment, in: sentence, parse: json, out: score}  # worker.py serves it
    - aggregate: [{fn: count, out: lines}, {in: score, fn: sum, out: total}]
