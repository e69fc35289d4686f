functions:
  each-replaces:
    - &kv {map: {in: args, fn: json_rows, out: [k, v]}}
    - each: {in: k, fn: split, out: k}
    # '[["a b",1],["",2],["c",3]]' gives [["a",1],["b",1],["c",3]]
  project: [*kv, {project: [v, k]}]
    # '[[1,2]]' gives [[2,1]]
  project-nothing: [*kv, {project: []}]
    # '[[1,2],[3,4]]' gives [[],[]]
  unread-failure: [*kv, {each: {in: k, fn: to_int, out: n}}, {project: v}]
    # '[["x",2]]' fails with step 2 (each): cannot convert
  keys: [*kv, {group_by: k}, &count {aggregate: {fn: count, out: n}}]
    # '[[1,0],[1.0,0],["1",0],[true,0],[null,0],[null,0],[[1],0],[[1],0],["",0]]' gives in any order [[1,1],[1.0,1],["1",1],[true,1],[null,2],[[1],2],["",1]]
    # '[[{"a":1,"b":2},0],[{"b":2,"a":1},0]]' gives [[{"a":1,"b":2},2]]
    # '[["a",0],["a\u0000",0],["a\u0000\u0000",0]]' gives in any order [["a",1],["a\u0000",1],["a\u0000\u0000",1]]
    # '[]' gives []
  two-keys: [*kv, {group_by: [k, v]}, *count]
    # '[["ab","c"],["a","bc"],["ab","c"],[null,"a"],["a",null]]' gives in any order [["ab","c",2],["a","bc",1],[null,"a",1],["a",null,1]]
  grouping-lasts-one-aggregate: [*kv, {group_by: k}, {filter: {in: v, fn: not_null}}, *count, *count]
    # '[["a",1],["a",2],["b",1],["c",null]]' gives [[2]]
  out-replaces-key: [*kv, {group_by: k}, {aggregate: {fn: count, out: k}}]
    # '[["a",1],["a",2]]' gives [[2]]

  min-by: [*kv, {min_by: v}]
    # '[["a",2],["b",1],["c",null],["d",1.0],["e",3]]' gives [["d",1.0]]
    # '[["a",null]]' gives []
    # '[]' gives []
  max-by: [*kv, {max_by: v}]
    # '[["a",3],["b",3],["c",null],["d",1]]' gives [["b",3]]
  first: [*kv, {first_n: {n: 2}}]
    # '[[3,0],[1,0],[2,0]]' gives [[3,0],[1,0]]
    # '[[3,0]]' gives [[3,0]]
  first-none: [*kv, {first_n: {n: 0, by: v}}]
    # '[[3,0]]' gives []
  first-all: [*kv, {first_n: {n: 9223372036854775807, by: v}}]
    # '[[3,1],[4,0]]' gives [[4,0],[3,1]]
  top: [*kv, {first_n: {n: 3, by: v, descending: true}}]
    # '[["a",null],["b",1],["c",2],["d",1],["e",1]]' gives [["c",2],["b",1],["d",1]]
    # '[["a",null],["b",1]]' gives [["b",1],["a",null]]
  sort: [*kv, {sort: {by: v}}]
    # '[["a",null],["b",2],["c",1.5],["d",2.0],["e",2],["f",-1]]' gives [["f",-1],["c",1.5],["b",2],["d",2.0],["e",2],["a",null]]
    # '[[1,"😀"],[2,"\uff5e"],[3,"a\u0000"],[4,"a"],[5,"Z"],[6,""]]' gives [[6,""],[5,"Z"],[4,"a"],[3,"a\u0000"],[2,"～"],[1,"😀"]]
    # '[[1,9007199254740993],[2,9007199254740992.0],[3,9007199254740992]]' gives [[2,9007199254740992.0],[3,9007199254740992],[1,9007199254740993]]
    # '[[1,0.0],[2,-0.0],[3,0]]' gives [[1,0.0],[2,-0.0],[3,0]]
    # '[[1,{}],[2,[]],[3,"a"],[4,1],[5,true]]' gives [[5,true],[4,1],[3,"a"],[2,[]],[1,{}]]
  sort-down: [*kv, {sort: {by: [k, v], descending: true}}]
    # '[[null,9],[1,null],[1,2],[2,0],[1,3]]' gives [[2,0],[1,3],[1,2],[1,null],[null,9]]
  distinct: [*kv, {distinct: v}]
    # '[[1,1],[2,1],[3,null],[4,null],[5,1.0]]' gives in any order [[1],[null],[1.0]]

  merge: [*kv, {as: all}, {project: [v, k]}, {merge: {streams: [all, all]}}, {project: v}]
    # '[[1,"a"]]' gives in any order [["a"],[1],[1]]
  merge-types:
    - as: text
    - map: {in: args, fn: length, out: n}
    - merge: {streams: text, out: x}
    - reply: {json: objects}
    # "abc" gives in any order [{"x":3},{"x":"abc"}]
  other-leaves-run: [{as: start}, {map: {in: args, fn: to_int, out: n}}, {from: start}]
    # "1" gives [["1"]]
    # "x" fails with step 2 (map)

  inner:
    - &start {as: start}
    - &right {map: {in: args, fn: json_fields, out: right}}
    - &right-list {map: {in: right, fn: to_string, out: right}}
    - &right-rows {map: {in: right, fn: json_rows, out: [r, id]}}
    - &name {as: right}
    - &back {from: start}
    - &left {map: {in: args, fn: json_fields, out: left}}
    - &left-list {map: {in: left, fn: to_string, out: left}}
    - &left-rows {map: {in: left, fn: json_rows, out: [l, k]}}
    - join: {stream: right, keys: k, other_keys: id}
    # '{"left":[["a",1],["b",1],["c",null],["d",2]],"right":[["x",1],["y",1],["z",null],["w",2.0]]}' gives in any order [[1,"a","x"],[1,"a","y"],[1,"b","x"],[1,"b","y"],[null,"c","z"]]
  left: [*start, *right, *right-list, *right-rows, *name, *back, *left, *left-list, *left-rows,
         {join: {stream: right, keys: k, other_keys: id, type: left}}]
    # '{"left":[["a",1],["b",2]],"right":[["x",1],["y",3]]}' gives in any order [[1,"a","x"],[2,"b",null]]
    # '{"left":[["a",1]],"right":[]}' gives [[1,"a",null]]
  right: [*start, *right, *right-list, *right-rows, *name, *back, *left, *left-list, *left-rows,
          {join: {stream: right, keys: k, other_keys: id, type: right}}]
    # '{"left":[["a",1],["b",2]],"right":[["x",1],["y",3]]}' gives in any order [[1,"a","x"],[3,null,"y"]]
    # '{"left":[],"right":[["x",1]]}' gives [[1,null,"x"]]
  full: [*start, *right, *right-list, *right-rows, *name, *back, *left, *left-list, *left-rows,
         {join: {stream: right, keys: k, other_keys: id, type: full, out: [a, b, c]}}, {reply: {json: objects}}]
    # '{"left":[["a",1]],"right":[["y",3]]}' gives in any order [{"a":1,"b":"a","c":null},{"a":3,"b":null,"c":"y"}]
    # '{}' gives []
  cross: [{map: {in: args, fn: split, out: w}}, {as: w}, {join: {stream: w, keys: [], out: [a, b]}}]
    # "a b" gives in any order [["a","a"],["a","b"],["b","a"],["b","b"]]

  text: [*kv, {reply: {text: v}}]
    # '[[1,"a \"b\""]]' gives a "b"
    # '[[1,2.0]]' gives 2.0
    # '[[1,null]]' gives null
    # '[]' fails with exactly one row, but there is none
    # '[[1,1],[2,2]]' fails with exactly one row, but there are several
  object: [*kv, {reply: {json: object}}]
    # '[[1,["a"]]]' gives {"k":1,"v":["a"]}
    # '[]' fails with exactly one row
  objects: [*kv, {reply: {json: objects}}]
    # '[]' gives []

  echo: [{reply: {text: args}}]
  number: [{map: {in: args, fn: to_int, out: n}}]
  spin: [{filter: {lua: "while true do end"}}]
  call-text: [*kv, {call: {function: echo, in: v, out: r}}, {project: r}]
    # '[[0,"a"],[0,"b"],[0,3],[0,null]]' gives [["a"],["b"],["{\"v\":3}"],["{\"v\":null}"]]
  call-members: [*kv, {call: {function: echo, in: [k, v], parse: json, out: [v, absent]}}]
    # '[["a",[1]]]' gives [["a",[1],null]]
  call-row: [*kv, {call: {function: number, in: v, parse: json, out: n}}]
    # '[[0,"12"]]' gives [[0,"12",12]]
    # '[[0,"x"]]' fails with step 2 (call): calling "number": function "number", step 1 (map): cannot convert
  call-default: [*kv, {call: {function: number, in: v, parse: json, default: -1, out: v}}]
    # '[[0,"x"],[1,"2"]]' gives [[0,-1],[1,2]]
  call-missing: [{call: {function: ecco, in: args, out: r}}]
    # "" fails with no function "ecco"; did you mean "echo"?
  call-timeout: [{call: {function: spin, in: args, timeout: 5ms, default: late, out: args}}]
    # "" gives [["late"]]
  cycle: [{call: {function: cycle, in: args, out: r}}]
    # "" fails with RESOURCE_EXHAUSTED
  cycle-with-default: [{call: {function: cycle-with-default, in: args, default: 0, out: r}}]
    # "" fails with RESOURCE_EXHAUSTED
  countdown:
    - map: {in: args, lua: "if args ~= '0' then emit(tostring(args - 1)) end", out: args}
    - call: {function: countdown, in: args, parse: json, out: n}
    - aggregate: {in: n, lua: {init: return 0, reduce: return n + 1}, out: n}
    # "10" gives [[10]]
  peek: [{peek: {label: seen}}]
    # "a" gives [["a"]]
    # pek "" fails with NOT_FOUND: no function "pek"; did you mean "peek"?
---
functions:
  label-after-group-by:  # "b a b" gives in any order [["a",1,1],["b",2,1]]
    - map: {in: args, fn: split, out: word}
    - group_by: word
    - as: words
    - aggregate: {fn: one, out: one}
    - as: ones
    - from: words
    - aggregate: {fn: count, out: n}
    - join: {stream: ones, keys: word}
