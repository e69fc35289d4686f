states:
  counts: {}
  total: {}
  stock:
  mean:
  seen:
  log:
  people:
    load:
      source: {type: fixed, fields: [name, age, town], batches: [[[ann, 30, Oslo], [bo, 4, null]], [[ann, 31, Rome]]]}
  distances:
    load:
      source: {type: fixed, fields: [km, a, b], batches: [[[5, X, Y], [7, Y, X]]]}
      steps: [{each: {in: a, fn: lower, out: a}}]
      keys: [a, b]
streams:
  sentences:
    source: {type: fixed, fields: [line], batches: [[[a b a]], [], [[b a], [c]]]}
    steps:
      - &words {each: {in: line, fn: split, out: word}}
      - as: words
      - persistent_aggregate: {state: total, fn: count, out: n}
      - from: words
      - group_by: word
      - &count {persistent_aggregate: {state: counts, fn: count, out: n}}
functions:
  query:
    - &split {map: {in: args, fn: split, out: word}}
    - &query {state_query: {state: counts, in: word, out: n}}
    # "c z a" gives [["c",1],["z",null],["a",3]]
  sum-over-misses: [*split, {group_by: word}, *query, {aggregate: {in: n, fn: sum, out: n}}]
    # "a z b a" gives [[8]]
    # "z" gives [[0]]
  total: [{state_query: {state: total, out: n}}]
    # "x" gives [["x",6]]
  scan: [{state_scan: {state: counts, out: [word, n]}}]
    # "x" gives in any order [["x","a",3],["x","b",2],["x","c",1]]
  person: [{state_query: {state: people, in: args, out: [age, town]}}]
    # "ann" gives [["ann",31,"Rome"]]
    # "bo" gives [["bo",4,null]]
    # "cy" gives [["cy",null,null]]
  distance:
    - map: {in: args, fn: json_rows, out: [a, b]}
    - state_query: {state: distances, in: [a, b], out: km}
    # '[["y","X"],["Y","X"]]' gives [["y","X",7],["Y","X",null]]

  add: [*split, {group_by: word}, *count]
    # "c d c" gives in any order [["c",3],["d",1]]
    # "" gives []
    # query "a c d" gives [["a",3],["c",3],["d",1]]
  add-and-fail: [*split, {group_by: word}, *count, {each: {in: word, fn: to_int, out: x}}]
    # "a e" fails with cannot convert
    # query "a e" gives [["a",3],["e",null]]
  add-and-read: [*split, {group_by: word}, *count, {project: word}, *query]
    # "a" gives [["a",4]]
  clear: [*split, {state_clear: {state: counts}}]
    # "" gives []
    # query "a" gives [["a",4]]
    # "x y" gives [["x"],["y"]]
    # scan "" gives []
    # add "a" gives [["a",1]]
  replace: [{state_clear: {state: counts}}, *split, {group_by: word}, *count]
    # "a b b" gives in any order [["a",1],["b",2]]
    # "b" gives [["b",1]]
    # scan "" gives [["","b",1]]

  move:
    - &kv {map: {in: args, fn: json_rows, out: [k, v]}}
    - state_update:
        state: stock
        key: k
        in: v
        lua: |
          local left = (value or 0) + v
          if left < 0 then error("out of " .. with.what) end
          return left > 0 and left or nil, left
        with: {what: stock}
        out: left
    # '[["a",2],[null,1],["a",3],[1,1],[1.0,4]]' gives [["a",2,2],[null,1,1],["a",3,5],[1,1,1],[1.0,4,4]]
    # '[["a",-5],[null,-2]]' fails with out of stock
    # '[[null,-1],[1,-1],[1,2]]' gives [[null,-1,0],[1,-1,0],[1,2,2]]
  stock: [{state_scan: {state: stock, out: [k, n]}}, {project: [k, n]}]
    # "" gives in any order [["a",5],[1,2],[1.0,4]]

  mean: [*kv, {group_by: k}, {persistent_aggregate: {state: mean, in: v, fn: avg, out: v}}]
    # '[["a",null]]' gives [["a",null]]
    # '[["a",1],["a",2],["a",3]]' gives [["a",2.0]]
    # '[["a",10]]' gives [["a",4.0]]
  read-mean: [{state_query: {state: mean, in: args, out: v}}]
    # "a" gives [["a",4.0]]
  seen: [*split, {persistent_aggregate: {state: seen, in: word, fn: count_distinct, out: n}}]
    # "" gives [[0]]
    # "a b a" gives [[2]]
    # "b c" gives [[3]]
    # "" gives [[3]]
  log:
    - *split
    - persistent_aggregate: {state: log, in: word, lua: {init: return ">", reduce: return acc .. word}, out: all}
    # "" gives []
    # "a b" gives [[">ab"]]
    # "c" gives [[">abc"]]

  call-then-write: [{call: {function: add, in: args}}, *split, {group_by: word}, *count]
    # "n" gives [["n",2]]
  write-then-call: [*split, {group_by: word}, *count, {call: {function: add, in: word}}]
    # "n" fails with FAILED_PRECONDITION
    # query "n" gives [["n",2]]
