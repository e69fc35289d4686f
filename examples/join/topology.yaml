# Joins the orders in a call's argument to a price list, and totals them for each customer.
#   drpc run examples/join/topology.yaml bill '[["ada","tea",2],["ben","bun",1]]' --format table
name: bills
states:
  prices:
    load:
      source: {type: fixed, fields: [item, cents], batches: [[[tea, 250], [bun, 180], [jam, 420]]]}
functions:
  bill:
    # '[["ben","bun",1],["ada","tea",2],["ada","jam",1]]' gives [["ada",920,[]],["ben",180,[]]]
    # '[["cho","pie",1],["cho","tea",1]]' gives [["cho",250,["pie"]]]
    - as: call
    - state_scan: {state: prices, out: [item, cents]}
    - project: [item, cents]
    - as: prices
    - from: call
    - map: {in: args, fn: json_rows, out: [customer, item, quantity]}
    - join: {stream: prices, keys: item, type: left}
    - each:
        in: [item, quantity, cents]
        lua: if cents then return quantity * cents, nil else return nil, item end
        out: [cost, unknown]
    - group_by: customer
    - aggregate:
        - {in: cost, fn: sum, out: total}
        - {in: unknown, fn: collect, out: unknown-items}
    - sort: {by: customer}
