# Application logs from Kafka, counted by service and level in windows, with an alert for each burst of errors.
# A line starts with its time, level and service: `2027-03-01T09:30:00Z ERROR checkout card declined`.
#
#   drpc deploy examples/log-analysis/topology.yaml --set brokers=localhost:9092
#   drpc execute log-counts checkout --format table
#   drpc logs log-analysis
#   echo clear | kcat -P -b localhost:9092 -t log-signals
name: log-analysis
arguments:
  {brokers: "localhost:9092", logs: logs, signals: log-signals, window: 1m, most-errors: 10, alert: log-alert}
states:
  counts: {ttl: 24h}
streams:
  lines:
    source: {type: kafka, brokers: "${brokers}", topic: "${logs}", group: log-analysis}
    on_error: {then: skip}
    steps:
      - map:
          in: line
          fn: regex
          with: {pattern: '^(\S+) +(TRACE|DEBUG|INFO|WARN|ERROR|FATAL) +(\S+)'}
          out: [time, level, service]
      - each: {in: time, fn: to_time, out: time}
      - group_by: [service, level]
      - window: {size: "${window}", time: time, lateness: 5s, idle: 1m, aggregate: {fn: count, out: lines}}
      - sink: {type: state, state: counts, keys: [service, level, window_start]}
      - filter: {in: level, fn: matches, with: {pattern: ERROR|FATAL}}
      - filter: {in: lines, fn: compare, with: {op: ">", value: "${most-errors}"}}
      - call: {function: "${alert}", in: [service, level, window_start, lines], out: reply}
  # A topic reaches every replica, as a push would not.
  signals:
    source: {type: kafka, brokers: "${brokers}", topic: "${signals}", start: latest}
    steps:
      - filter: {in: line, fn: matches, with: {pattern: ^clear$}}
      - state_clear: {state: counts}
functions:
  # Set `alert` to a worker's function to page somebody. After a crash a window's alert may come twice.
  log-alert:
    - peek: {label: alert}
  # The closed windows of one service, or of all.
  log-counts:
    - state_scan: {state: counts, out: [service, level, from, until, lines]}
    - filter: {in: [args, service], lua: "return args == '' or args == service"}
    - sort: {by: [from, service, level]}
    - project: [service, level, from, lines]
