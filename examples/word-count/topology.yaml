name: words
functions:
  exclamation:  # "china" gives china!
    - each: {in: [args], fn: append, with: {text: "!"}, out: [result]}
    - reply: {text: result}
  word-count:  # "a b b" gives [[2]]
    - each: {in: [args], fn: split, out: [word]}
    - group_by: [word]
    - aggregate: {fn: one, out: [one]}
    - aggregate: {in: [one], fn: sum, out: [word-count]}  # the number of distinct words
