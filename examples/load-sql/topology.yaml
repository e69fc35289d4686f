# Joins orders with their customers, and puts the result in place of a table's rows.
#   sqlite3 shop.db < examples/load-sql/table.sql
#   drpc run examples/load-sql/topology.yaml --job load --set url=sqlite:shop.db
# A postgresql:// URL works as well.
name: load-sql
arguments: {url: }
files: [customers.csv, orders.csv]
jobs:
  load:
    source: {type: file, path: customers.csv}
    steps:
      - as: customers
      - read:
          source: {type: file, path: orders.csv, fields: {id: int, account: string, cents: int}}
      - join: {stream: customers, keys: account, type: left}
      - project: [id, customer, city, cents]
      - sink: {type: sql, url: "${url}", table: sales, mode: replace}
