functions:
  f:
    - each: {in: args, fn: split, out: word}
    - project: wrod
# refused with t.yaml:4: function "f", step 2 (project): no field "wrod"; the stream has [args, word]; did you mean "word"?
---
functions:
  f:
    - eahc: {}
# refused with t.yaml:3: function "f", step 1: no step "eahc"; did you mean "each"?
---
functions:
  f:
    - each: {in: args, fn: spilt, out: w}
# refused with t.yaml:3: function "f", step 1 (each): no function "spilt"; did you mean "split"?
---
functions:
  f:
    - each: {in: args, fn: split, ot: w}
# refused with no key "ot"; did you mean "out"?
---
functions:
  f:
    - each: {in: args, fn: split, with: {seperator: x}, out: w}
# refused with did you mean "separator"?
---
functions:
  f:
    - each: {in: args, in: args}
# refused with t.yaml:3: the key "in" is repeated
---
functions:
  f:
    - as: words
    - from: word
# refused with t.yaml:4: function "f", step 2 (from): no label "word"; did you mean "words"?
---
functions:
  f:
    - as: a
    - as: a
# refused with the label "a" is taken
---
states: {counts: {}}
functions:
  f:
    - state_query: {state: count, in: args, out: n}
# refused with t.yaml:4: function "f", step 1 (state_query): no state "count"
---
functions:
  f:
    - state_query: {state: counts, in: args, out: n}
# refused with t.yaml:3: function "f", step 1 (state_query): no state "counts"; declare it under `states`
---
states: {counts: {}}
functions:
  f:
    - state_query: {state: counts, in: args, out: n}
    - persistent_aggregate: {state: counts, fn: count, out: n}
# refused with t.yaml:4: function "f", step 1 (state_query): the state "counts" is written with 0 key fields
---
functions:
  f:
    - each:
      in: args
# refused with a step is a map with one key
---
functions:
  f:
    - each: {in: args, out: w}
# refused with give either `fn` or `lua`
---
functions:
  f:
    - each: {in: args, fn: split, out: [a, b]}
# refused with the function makes 1 field, but `out` is [a, b]
---
functions:
  f:
    - each: {in: args, fn: json_rows, out: [a, a]}
# refused with the field "a" is named twice
---
functions:
  f:
    - aggregate: {in: args, fn: sum, out: n}
# refused with the function takes a number, but the field "args" holds string
---
functions:
  f:
    - aggregate: [{fn: count, out: n}, {fn: one, out: n}]
# refused with the field "n" is named twice
---
functions:
  f:
    - group_by: args
    - max_by: args
# refused with t.yaml:4: function "f", step 2 (max_by): `group_by` groups only
---
functions:
  f:
    - group_by: args
# refused with none follows it
---
functions:
  f:
    - first_n: {n: -1}
# refused with `n` must be a whole number from 0, but is "-1"
---
functions:
  f:
    - sort: {by: args, descending: maybe}
# refused with must be true or false
---
functions:
  f:
    - as: a
    - each: {in: args, fn: split, out: word}
    - merge: {streams: a}
# refused with the streams differ in their number of fields
---
functions:
  f:
    - each: {in: args, fn: split, out: word}
    - as: a
    - join: {stream: a, keys: word}
# refused with both streams have a field "args"
---
functions:
  f:
    - as: a
    - join: {stream: a, keys: args, type: outer}
# refused with no join "outer"
---
functions:
  f:
    - filter: {in: args, fn: matches, with: {pattern: (}}
# refused with "(" is not an RE2 pattern
---
functions:
  f:
    - filter: {in: args, fn: compare, with: {op: =, value: a}}
# refused with no operator "="
---
functions:
  f:
    - filter: {in: args, fn: compare, with: {op: ==, value: 1}}
# refused with holds string, which does not compare with int
---
functions:
  f:
    - filter: {in: args, fn: compare, with: {op: >=, value: a}}
# refused with YAML needs quotes around "${n}", ">="
---
functions:
  f:
    - filter: {in: args, fn: compare, with: {op: !=, value: a}}
# refused with quotes
---
arguments: {n: 1}
functions:
  f:
    - first_n: {n: ${n}}
# refused with YAML needs quotes around "${n}"
---
arguments: {limit: 1}
functions:
  f:
    - first_n: {n: "${limt}"}
# refused with t.yaml:4: the argument "limt" has no value
---
arguments: {a: "${b}", b: "${a}"}
functions:
  f:
    - first_n: {n: "${a}"}
# refused with is defined by itself
---
functions:
  f:
    - first_n: {n: "${env:DRPC_UNSET}"}
# refused with the environment variable "DRPC_UNSET" is not set
---
functions:
  f:
    - filter: {lua: "return ("}
# refused with t.yaml:3: function "f", step 1 (filter): lua:1:
---
functions:
  f:
    - filter: {lua: "end, function()"}
# refused with lua:1:
---
functions:
  f:
    - filter: {lua: "\eLua"}
# refused with binary chunk
---
functions:
  f:
    - call: {function: f, timeout: 5}
# refused with `timeout` must be a duration
---
functions:
  f:
    - reply: {text: args}
    - reply: {json: object}
# refused with a function has one reply
---
states: {counts: {}}
functions:
  f:
    - sink: {type: state, state: counts}
# refused with only a stream has sinks
---
function: {}
# refused with t.yaml:1: the file has no key "function"; did you mean "functions"?
---
functions:
  f: []
  f: []
# refused with t.yaml:3: the key "f" is repeated
---
functions:
	f: []
# refused with indent with spaces, not tabs
---
functions: &all {f: *all}
# refused with an alias is inside the value that it names
---
streams:
  s:
    source: {type: fixed, fields: [a, b], batches: [[[1]]]}
# refused with t.yaml:3: `batches` is a list of batches
---
# refused with t.yaml:1: a topology file is a map
