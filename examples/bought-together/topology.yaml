# "Bought together": counts the pairs of items in a stream of orders, and suggests what to add to a basket.
#
#   drpc deploy examples/bought-together/topology.yaml
#   echo '{"customer": "ada", "items": ["tea", "milk", "jam"]}' | drpc push shop.orders
#   drpc execute suggest '{"basket": ["tea"]}' --format table
#   python3 examples/bought-together/shop.py
name: shop
states:
  pairs: {}       # item, other: the number of orders that had both
  companions: {}  # item: its ten commonest others, so that a call reads one entry an item and scans nothing
streams:
  orders:
    source: {type: push, fields: [customer, items]}
    on_error: skip
    steps:
      - map:
          in: items
          lua: |
            assert(type(items) == "table", "items is not a list")
            local set = {}
            for _, item in ipairs(items) do set[tostring(item)] = true end
            for item in pairs(set) do
              for other in pairs(set) do
                if item ~= other then emit(item, other) end
              end
            end
          out: [item, other]
      - group_by: [item, other]
      - persistent_aggregate: {state: pairs, fn: count, out: n}
      # Counts only rise, so an item can enter the ten only when its own count changes: they stay exact.
      - state_update:
          state: companions
          key: item
          in: [other, n]
          lua: |
            local best = {{other, n}}
            for _, old in ipairs(value or {}) do
              if old[1] ~= other then best[#best + 1] = old end
            end
            table.sort(best, function(a, b) return a[2] > b[2] or a[2] == b[2] and a[1] < b[1] end)
            best[11] = nil
            return best
functions:
  suggest:
    - map: {in: args, fn: json_fields, out: basket}
    - each: {in: basket, fn: explode, out: item}
    - state_query: {state: companions, in: item, out: best}
    - map:
        in: [basket, best]
        lua: |
          local has = {}
          for _, item in ipairs(basket) do has[item] = true end
          for _, pair in ipairs(best or {}) do
            if not has[pair[1]] then emit(pair[1], pair[2]) end
          end
        out: [item, n]
    - group_by: item
    - aggregate: {in: n, fn: sum, out: score}
    - sort: {by: item}  # first_n is stable, so this settles ties
    - first_n: {n: 3, by: score, descending: true}
