# Each endpoint's error rate and 95th-percentile latency over the last 5 minutes, from nginx's combined log format with
# $request_time added at the end.
#
#   drpc deploy examples/nginx-log/topology.yaml --set log=/var/log/nginx/access.log
#   drpc execute endpoints --format table
name: nginx
arguments: {log: /var/log/nginx/access.log}
states:
  recent: {}
streams:
  requests:
    source: {type: file, path: "${log}", format: lines, follow: true}
    on_error: {then: skip}
    steps:
      - map:
          in: line
          fn: regex
          with: {pattern: '\[([^\]]+)\] "\w+ ([^ ?"]+)[^"]*" (\d{3}) .* ([\d.]+)$'}
          out: [time, endpoint, status, seconds]
      - each: {in: time, fn: to_time, with: {format: "%d/%b/%Y:%H:%M:%S %z"}, out: time}
      - each: {in: seconds, fn: to_double, out: seconds}
      - each: {in: status, lua: "return status >= '500' and 1 or 0", out: failed}
      - group_by: endpoint
      - window:
          size: 5m
          slide: 10s
          time: time
          lateness: 2s
          idle: 5s
          state: recent
          aggregate:
            - {fn: count, out: requests}
            - {in: failed, fn: avg, out: error-rate}
            - {in: seconds, fn: percentile, with: {p: 95}, out: p95-seconds}
functions:
  endpoints:
    - state_scan: {state: recent, out: [endpoint, from, until, requests, error-rate, p95-seconds]}
    - sort: {by: endpoint}
    - project: [endpoint, requests, error-rate, p95-seconds]
