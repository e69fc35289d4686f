functions:
  values: [&v {map: {in: args, fn: json_rows, out: v}}]
    # '[[null],[true],[-7],[2.0],[0.1],["é"],[[1,[]]],[{"a":{}}]]' gives [[null],[true],[-7],[2.0],[0.1],["é"],[[1,[]]],[{"a":{}}]]
    # '[[9223372036854775807],[-9223372036854775808]]' gives [[9223372036854775807],[-9223372036854775808]]
    # '[["\"\\\/\n\u0001\u20ac\ud83d\ude00"]]' gives [["\"\\/\n\u0001€😀"]]
    # '[]' gives []
    # '[[1,2]]' fails with JSON row 1 has 2 values for 1 field
    # '[[1]' fails with INVALID_ARGUMENT: function "values", step 1 (map)
    # '' fails with INVALID_ARGUMENT
    # '[1]' fails with INVALID_ARGUMENT
    # '{"a":[1]}' fails with INVALID_ARGUMENT
  pairs: [&kv {map: {in: args, fn: json_rows, out: [k, v]}}]
    # '[[1]]' fails with INVALID_ARGUMENT
  untouched: []
    # "a\u0000/" gives [["a\u0000/"]]

  split: [*v, {map: {in: v, fn: split, out: w}}]
    # '[[" a  b\tc "],[null],[""],["   "],["é·ü"]]' gives [["a"],["b\tc"],["é·ü"]]
    # '[[5]]' fails with expected string, but got the int 5
  split-at-text: [{map: {in: args, fn: split, with: {separator: "aa"}, out: w}}]
    # "xaaayaaaaz" gives [["x"],["ay"],["z"]]
  split-at-arrow: [{map: {in: args, fn: split, with: {separator: "→"}, out: w}}]
    # "→a→→←b→" gives [["a"],["←b"]]
  split-at-dot: [{map: {in: args, fn: split, with: {separator: "."}, out: w}}]
    # "a.b c" gives [["a"],["b c"]]
  split-at-class: [{map: {in: args, fn: split, with: {pattern: '\W+'}, out: w}}]
    # "café, x_1" gives [["caf"],["x_1"]]
  split-at-pattern: [{map: {in: args, fn: split, with: {pattern: '\s*,\s*'}, out: w}}]
    # "a , b c,,d" gives [["a"],["b c"],["d"]]
  split-at-nothing: [{map: {in: args, fn: split, with: {pattern: 'x*'}, out: w}}]
    # "aéxxb" gives [["a"],["é"],["b"]]
  split-at-start: [{map: {in: args, fn: split, with: {pattern: '^a'}, out: w}}]
    # "aaba" gives [["aba"]]
  words: [*v, {map: {in: v, fn: words, out: w}}]
    # '[["café—naïve, x_1 привет。世界 ٣٤ 😀!"],[null]]' gives [["café"],["naïve"],["x"],["1"],["привет"],["世界"],["٣٤"]]
    # '[["हिन्दी भाषा"]]' gives [["हिन्दी"],["भाषा"]]
  explode: [*kv, {each: {in: v, fn: explode, out: v}}]
    # '[["a",[1,null,[2]]],["b",[]],["c",null],["d",["x"]]]' gives [["a",1],["a",null],["a",[2]],["d","x"]]
    # '[["a","text"]]' fails with expected list

  lower: [*v, {map: {in: v, fn: lower, out: v}}]
    # '[["@AZ[`az{ LONGER THAN 8"],["ÉΟΔΟΣ"],[""],[null]]' gives [["@az[`az{ longer than 8"],["éοδος"],[""],[null]]
  upper: [*v, {map: {in: v, fn: upper, out: v}}]
    # '[["@AZ[`az{"],["straße ŉ"],[null]]' gives [["@AZ[`AZ{"],["STRASSE ʼN"],[null]]
  trim: [*v, {map: {in: v, fn: trim, out: v}}]
    # '[[" \t a b\r\n"],["\u3000\u00a0é\u2003"],["  "],[null]]' gives [["a b"],["é"],[""],[null]]
  length: [*v, {map: {in: v, fn: length, out: v}}]
    # '[[""],["é😀e\u0301 and more"],[null],[[1,2]],[{"a":1}]]' gives [[0],[13],[null],[2],[1]]
    # '[[12]]' fails with the int 12
  append: [*v, {map: {in: v, fn: append, with: {text: 007}, out: v}}]
    # '[["é"],[""],[null]]' gives [["é007"],["007"],[null]]

  fields: [{map: {in: args, fn: json_fields, out: [a, b]}}]
    # '{"b":[1,{"c":null}],"a":"x","z":1}' gives [["x",[1,{"c":null}]]]
    # '{}' gives [[null,null]]
    # '7' gives [[null,null]]
    # '{"a":' fails with INVALID_ARGUMENT
    # '{"a":1} x' fails with INVALID_ARGUMENT
  paths: [{map: {in: args, fn: json_fields, with: {paths: [a.b, l.1, l.9, x.y]}, out: [p, q, r, s]}}]
    # '{"a":{"b":2.5},"l":[5,6],"x.y":true}' gives [[2.5,6,null,true]]
  fields-of-values: [*v, {map: {in: v, fn: json_fields, with: {paths: a.0}, out: p}}]
    # '[[{"a":[4]}],["{\"a\":[5]}"],[null]]' gives [[4],[5],[null]]
  regex: [*v, {map: {in: v, fn: regex, with: {pattern: '(\pL+)=(\d+)?'}, out: [k, n]}}]
    # '[["- é=12 b=3"],["none"],["k="],[null]]' gives [["é","12"],["k",null]]
  regex-whole: [{map: {in: args, fn: regex, with: {pattern: '\d+'}, out: n}}]
    # "a 12 3" gives [["12"]]

  to-int: [*v, {map: {in: v, fn: to_int, out: v}}]
    # '[["-12"],[" +7 "],["010"],[3],[-2.9],[true],[null]]' gives [[-12],[7],[10],[3],[-2],[1],[null]]
    # '[["12x"]]' fails with cannot convert the string "12x"
    # '[[""]]' fails with cannot convert
    # '[["1.5"]]' fails with cannot convert
    # '[["9223372036854775808"]]' fails with cannot convert
    # '[[1e19]]' fails with cannot convert
  to-double: [*v, {map: {in: v, fn: to_double, out: v}}]
    # '[["1e3"],["+.5"],[2],["nan"],["-inf"],[null]]' gives [[1000.0],[0.5],[2.0],[null],[null],[null]]
    # '[["1,5"]]' fails with cannot convert the string "1,5"
  to-string: [*v, {map: {in: v, fn: to_string, out: v}}]
    # '[[-9223372036854775808],[2.0],[false],["x"],[[1,"a"]],[null]]' gives [["-9223372036854775808"],["2.0"],["false"],["x"],["[1,\"a\"]"],[null]]
  to-time: [*v, {map: {in: v, fn: to_time, out: v}}]
    # '[["1970-01-02"],["2024-02-29T12:00:00Z"],["2024-02-29 13:00+01:00"],[5],[null]]' gives [[86400000],[1709208000000],[1709208000000],[5],[null]]
    # '[["1969-12-31T23:59:59.9995Z"],["19700101T000001-0130"]]' gives [[-1],[5401000]]
    # '[["2023-02-29"]]' fails with cannot convert
    # '[["01/02/2024"]]' fails with give `with.format`
  to-time-as: [{map: {in: args, fn: to_time, with: {format: "%d/%b/%Y:%H:%M:%S %z"}, out: t}}]
    # "10/Oct/2000:13:55:36 -0700" gives [[971211336000]]
    # "31/Feb/2000:13:55:36 -0700" fails with cannot convert
  now: [{map: {fn: now, out: t}}, {map: {in: t, lua: "return t > 1.7e12 and t < 1e13", out: t}}]
    # "" gives [[true]]
  constants:
    - map: {fn: constant, with: {value: 1.0}, out: a}
    - each: {fn: constant, with: {value: null}, out: b}
    - each: {fn: constant, with: {value: [0x10, "1", no, {k: true}]}, out: c}
    # "" gives [[1.0,null,[16,"1","no",{"k":true}]]]

  not-null: [*kv, {filter: {in: [k, v], fn: not_null}}]
    # '[[0,""],[null,1],[1,null],[false,[]]]' gives [[0,""],[false,[]]]
  equals: [*kv, {filter: {in: [k, v], fn: equals}}]
    # '[[null,null],[null,0],[1,1.0],["1",1],[[1],[1]],[{"a":1,"b":2},{"b":2,"a":1}]]' gives [[null,null],[[1],[1]],[{"a":1,"b":2},{"b":2,"a":1}]]
  equals-three: [{map: {in: args, fn: json_rows, out: [a, b, c]}}, {filter: {in: [a, b, c], fn: equals}}]
    # '[[1,2,1],[3,3,3]]' gives [[3,3,3]]
  at-least: [*v, {filter: {in: v, fn: compare, with: {op: ">=", value: 2}}}]
    # '[[1],[2],[2.0],[1.5],[null],[3]]' gives [[2],[2.0],[3]]
    # '[["3"]]' fails with cannot order the string "3"
  not-at-least: [*v, {filter: {in: v, fn: compare, with: {op: ">=", value: 2}, negate: true}}]
    # '[[1],[2],[null]]' gives [[1],[null]]
  differs: [*v, {filter: {in: v, fn: compare, with: {op: "!=", value: a}}}]
    # '[["a"],["b"],[null],[1]]' gives [["b"],[1]]
  above-2-to-53: [*v, {filter: {in: v, fn: compare, with: {op: ">", value: 9007199254740992.0}}}]
    # '[[9007199254740992],[9007199254740993]]' gives [[9007199254740993]]
  before: [*v, {filter: {in: v, fn: compare, with: {op: "<", value: "\uFF5E"}}}]
    # '[["z"],["😀"],["é"]]' gives [["z"],["é"]]
  matches: [*v, {filter: {in: v, fn: matches, with: {pattern: "b.$"}}}]
    # '[["abé"],["abcd"],[null]]' gives [["abé"]]

  numbers:
    - *v
    - aggregate:
        - {fn: count, out: rows}
        - {in: v, fn: sum, out: sum}
        - {in: v, fn: min, out: min}
        - {in: v, fn: max, out: max}
        - {in: v, fn: avg, out: avg}
        - {in: v, fn: count_distinct, out: distinct}
        - {in: v, fn: percentile, with: {p: 0.5}, out: median}
        - {in: v, fn: collect, out: all}
        - {fn: one, out: one}
    # '[]' gives [[0,0,null,null,null,0,null,[],1]]
    # '[[null]]' gives [[1,0,null,null,null,0,null,[],1]]
    # '[[4],[null],[1],[1]]' gives [[4,6,1,4,2.0,2,1.0,[4,1,1],1]]
    # '[[1],[2.5],[1.0],[-0.5]]' gives [[4,4.0,-0.5,2.5,1.0,4,1.0,[1,2.5,1.0,-0.5],1]]
  count-values: [*v, {aggregate: {in: v, fn: count, out: n}}]
    # '[[1],[null]]' gives [[1]]
  distinct-values: [*kv, {group_by: k}, {aggregate: {in: v, fn: count_distinct, out: n}}]
    # '[["a",1],["a",1.0],["a","1"],["a",1],["b",null]]' gives in any order [["a",3],["b",0]]
  sum: [*v, {aggregate: {in: v, fn: sum, out: n}}]
    # '[[9223372036854775807],[1]]' fails with int overflow
    # '[[-9223372036854775808],[-1]]' fails with int overflow
    # '[[9223372036854775807],[1],[-2]]' gives [[9223372036854775806]]
    # '[[1.5e308],[1.5e308]]' gives [[null]]
    # '[["1"]]' fails with expected a number, but got the string "1"
  extremes: [*v, {aggregate: [{in: v, fn: min, out: a}, {in: v, fn: max, out: b}]}]
    # '[["b"],["a long string, of more than 16 bytes"],["\uff5e"],["😀"]]' gives [["a long string, of more than 16 bytes","😀"]]
  percentiles:
    - map: {lua: "for i = 1, 1000 do emit(i * 37 % 1001) end", out: v}
    - aggregate:
        - {in: v, fn: percentile, with: {p: 0.95}, out: a}
        - {in: v, fn: percentile, with: {p: 10}, out: b}
    - map: {in: [a, b], lua: "return math.abs(a - 950) <= 9.5, math.abs(b - 100) <= 1", out: [a, b]}
    # "" gives [[true,true]]
