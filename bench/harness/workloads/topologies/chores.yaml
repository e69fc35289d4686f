# The jobs of workloads/chores.py, which has the same in SQL.
name: chores
arguments: {input: , output: , shops: , url: }
jobs:
  convert:
    source: &orders
      type: file
      path: "${input}"
      fields: {id: int, shop: string, item: string, note: string, cents: int, weight: double}
    steps:
      - &write {sink: {type: file, path: "${output}"}}
  filter:
    source: {type: file, path: "${input}", fields: {id: int, shop: string, note: string, cents: int}}
    steps:
      - filter: {in: cents, fn: compare, with: {op: ">", value: 5000}}
      - *write
  sort:
    source: *orders
    steps:
      - sort: {by: [item, id]}
      - *write
  top:
    source: *orders
    steps:
      - first_n: {n: 100, by: [cents, id], descending: true}
      - *write
  summarise:
    source: *orders
    steps:
      - group_by: item
      - aggregate:
          - {fn: count, out: orders}
          - {in: cents, fn: sum, out: total}
          - {in: weight, fn: max, out: heaviest}
          - {in: shop, fn: count_distinct, out: shops}
      - *write
  join:
    source: {type: file, path: "${shops}"}
    steps:
      - as: shops
      - read: {source: *orders}
      - join: {stream: shops, keys: shop}
      - project: [id, town, cents]
      - *write
  log:
    source: {type: file, path: "${input}", format: lines}
    steps:
      - map: {in: line, fn: regex, with: {pattern: '"(\w+) ([^ ?]+)\S* HTTP/1.1" (\d+)'}, out: [method, path, status]}
      - group_by: [method, path, status]
      - aggregate: {fn: count, out: hits}
      - *write
  load:
    source: *orders
    steps:
      - sink: {type: sql, url: "${url}", table: orders}
  dump:
    source: {type: sql, url: "${url}", query: SELECT * FROM orders}
    steps:
      - *write
