"""Every workload, in the order of the report. A workload's docstring is its line in --help."""

from collections.abc import Callable, Iterator

from harness.bench import Bench
from harness.results import Comparison
from harness.workloads import (
    doors,
    jobs,
    kafka,
    lambdas,
    large_calls,
    metrics,
    operators,
    overload,
    python,
    reach,
    small_calls,
    start_up,
    store_costs,
    streams,
    workers,
)

WORKLOADS: dict[str, Callable[[Bench], Iterator[Comparison]]] = {
    "throughput": small_calls.throughput,
    "latency": small_calls.latency,
    "in-process": small_calls.in_process,
    "overload": overload.tenfold,
    "metrics": metrics.cost,
    "cpp-worker": workers.cpp_worker,
    "python-worker": python.worker,
    "python-clients": python.clients,
    "thrift": doors.thrift,
    "http": doors.http,
    "storm-topology": doors.storm_topology,
    "large-by-door": doors.large_text,
    "large-text": large_calls.large_text,
    "other-texts": large_calls.other_texts,
    "lambdas": lambdas.beside_built_ins,
    "reach": reach.million_followers,
    "lua": operators.lua_steps,
    "operators-small": operators.on_few_rows,
    "operators-large": operators.on_many_rows,
    "job-words": jobs.word_count,
    "job-keys": jobs.many_keys,
    "job-csv": jobs.csv_groups,
    "job-chunks": jobs.chunks,
    "job-windows": jobs.windows,
    "stream": streams.word_count,
    "stream-keys": streams.many_keys,
    "kafka": kafka.word_count,
    "store-costs": store_costs.store_costs,
    "push": streams.push,
    "deploy": streams.deploy,
    "start-up": start_up.start_and_idle,
}
