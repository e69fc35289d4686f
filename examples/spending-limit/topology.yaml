# Checks a payment against its account's limit and records it, as one act. Calls for one account take turns, and an
# answer comes once it is on disk.
#
#   drpc deploy examples/spending-limit/topology.yaml
#   drpc execute spend '{"account": "a-1", "cents": 7500}'
name: spending
arguments: {limit: 10000}
states:
  spent: {}
functions:
  spend:
    - map: {in: args, fn: json_fields, out: [account, cents]}
    - state_update:
        state: spent
        key: account
        in: [account, cents]
        with: {limit: "${limit}"}
        lua: |
          if not account or math.type(cents) ~= "integer" or cents <= 0 then
            error("give an account and a positive whole number of cents")
          end
          local spent = value or 0
          local allowed = cents <= with.limit - spent
          if allowed then spent = spent + cents end
          return spent, allowed, with.limit - spent
        out: [allowed, left]
    - project: [allowed, left]
    - reply: {json: object}
