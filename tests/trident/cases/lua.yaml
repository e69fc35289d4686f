functions:
  round-trip: [&v {map: {in: args, fn: json_rows, out: v}}, {map: {in: v, lua: "return v", out: v}}]
    # '[[null],[false],[1],[1.0],["é\u0000"],[[1,null,[2]]],[{"a":{"b":1}}],[[]]]' gives [[null],[false],[1],[1.0],["é\u0000"],[[1,null,[2]]],[{"a":{"b":1}}],[[]]]
    # '[[{}],[[1,null]],[{"a":null}]]' gives [[[]],[[1]],[[]]]
  emits: [*v, {each: {in: v, lua: "for i = 1, v do emit(i, -i) end", out: [a, b]}}]
    # '[[2],[0],[1]]' gives [[2,1,-1],[2,2,-2],[1,1,-1]]
  too-few: [{map: {lua: "return 1", out: [a, b]}}]
    # "" fails with the script gave 1 value for 2 fields
  names:
    - map: {lua: "return 1, 2, 3, 4", out: [word-count, é, end, 2nd]}
    - map: {in: [word-count, é, end, 2nd], lua: "return word_count .. _ .. end_ .. _nd -- done", out: r}
    # "" gives [["1234"]]
  truth: [*v, {filter: {in: v, lua: "return v"}}]
    # '[[0],[""],[false],[null]]' gives [[0],[""]]
  negated: [*v, {filter: {in: v, lua: "return v", negate: true}}]
    # '[[0],[false],[null]]' gives [[false],[null]]
  settings:
    - map:
        lua: "emit('${n}'); emit(#with.l); emit(with.l); for k in pairs(with.m) do emit(k) end; emit(table.concat(with.l))"
        with: {l: [1, 2], m: {k: 0}}
        out: r
    # "" gives [["${n}"],[2],[[1,2]],["k"],["12"]]
  error: [{filter: {in: args, lua: "\nerror('no ' .. args)"}}]
    # "luck" fails with INVALID_ARGUMENT: function "error", step 1 (filter): lua:2: no luck
  key-twice: [{map: {lua: "return {[1] = 'a', ['1'] = 'b'}", out: r}}]
    # "" fails with the key 1 both as text and not
  error-table: [{filter: {lua: "error({})"}}]
    # "" fails with INVALID_ARGUMENT
  caught: [{map: {lua: "return xpcall(error, function(e) return e .. '!' end, 'x')", out: [ok, e]}}]
    # "" gives [[false,"x!"]]
  filter-emits: [{filter: {lua: "emit(1)"}}]
    # "" fails with only `each` and `map` can emit
  function-value: [{map: {lua: "return pcall", out: r}}]
    # "" fails with a field cannot hold a Lua function
  cyclic: [{map: {lua: "local t = {}; t[1] = t; return t", out: r}}]
    # "" fails with a table holds itself
  recursion: [{filter: {lua: "local function f() return 1 + f() end; return f()"}}]
    # "" fails with stack overflow
  bytes: [{map: {lua: 'return "\xff\0"', out: r}}]
    # "" gives [["/wA="]]
  move: [{map: {lua: "return table.move({1, 2, 3}, 1, 3, 2), table.move({1, 2, 3}, 2, 3, 1), table.move({1}, 1, 1, 2, {7})", out: [a, b, c]}}]
    # "" gives [[[1,1,2,3],[2,3,3],[7,1]]]
  rep-error: [{filter: {lua: "\nlocal text = string.rep('a')"}}]
    # "" fails with lua:2: bad argument #2 to 'rep'
  move-error: [{filter: {lua: "\ntable.move({}, 1, 2)"}}]
    # "" fails with lua:2: bad argument #4 to 'move'
  many-long-arguments: [{filter: {lua: "local t, s = {}, ('a'):rep(1e6) for i = 1, 1e5 do t[i] = s end math.max(table.unpack(t))"}}]
    # "" fails with lua:1: the arguments are over the limit of 2 GiB
  long-move:
    - map:
        in: args
        lua: |
          local t = {}
          for i = 1, 9000 do t[i] = i end
          table.move(t, 10, 8000, args)
          return t[9], t[10], t[11], t[7999], t[8001]
        out: [a, b, c, d, e]
    # "11" gives [[9,10,10,7998,8000]]
    # "9" gives [[10,11,12,8000,8001]]

  fold:
    - map: {in: args, fn: json_rows, out: [k, v]}
    - group_by: k
    - aggregate:
        - {in: v, lua: {init: "return with.start", reduce: "return acc .. (v or '-')"}, with: {start: ">"}, out: text}
        - {in: v, lua: {init: "return {n = 0}", reduce: "acc.n = acc.n + 1; acc.last = v; return acc"}, out: [n, last]}
    # '[["a",1],["b",2],["a",null],["a",3]]' gives in any order [["a",">1-3",3,3],["b",">2",1,2]]
  fold-nothing: [*v, {aggregate: {lua: {init: return 7, reduce: acc = 1}, out: r}}]
    # '[]' gives [[7]]
    # '[[1]]' fails with `reduce` must return `acc`

  absent:
    - map: {in: args, fn: split, out: name}
    - filter: {in: name, lua: "return _G[name] ~= nil or string[name] ~= nil or ('')[name] ~= nil"}
    # "io os require debug package load loadstring loadfile dofile dump collectgarbage coroutine rawset pairs" gives [["pairs"]]
  finalizer: [{filter: {lua: "setmetatable({}, {__gc = function() end})"}}]
    # "" fails with __gc is not allowed
  globals: [*v, {map: {lua: "n = (n or 0) + 1; local old = type(1); type = nil; tostring = 5; return n, old", out: [n, t]}}]
    # '[[0],[0],[0]]' gives [[1,"number"],[1,"number"],[1,"number"]]
  shared-tables:
    - map:
        lua: |
          for _, change in ipairs {
            function() string.upper = nil end,
            function() math.kept = 1 end,
            function() with.l[1] = 2 end,
            function() table.insert(with.l, 2) end,
            function() table.move({5}, 1, 1, 1, with.l) end,
            function() setmetatable(with, {}) end,
            function() setmetatable(_G, {}) end,
            function() getmetatable("").__index.kept = 1 end,
            function() select(2, pairs(with.l))[1] = 2 end,
            function() select(2, next(with))[1] = 2 end,
          } do emit((pcall(change))) end
        with: {l: [1]}
        out: changed
    - distinct: changed
    # "" gives [[false]]

  re-match: [{map: {in: args, lua: 'return re.match(args, [[(\pL+)=(\d+)]])', out: [k, v]}}]
    # "1 é=2" gives [["é","2"]]
    # "none" gives [[null,null]]
  re-find: [{map: {in: args, lua: "return re.find(args, 'b+')", out: [first, last]}}]
    # "abbc" gives [[2,3]]
  re-gmatch: [{map: {in: args, lua: "for w in re.gmatch(args, 'a*') do emit(w) end", out: w}}]
    # "aaéa" gives [["aa"],["a"]]
    # "é" gives [[""],[""]]
  re-gsub: [{map: {in: args, lua: 'return re.gsub(args, [[(\d)]], [[<\1>]])', out: [text, n]}}]
    # "a1b2" gives [["a<1>b<2>",2]]
  re-bad: [{filter: {in: args, lua: "return re.match('', args)"}}]
    # "(" fails with is not an RE2 pattern
