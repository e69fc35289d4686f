"""The command line of bench/run."""

import argparse
import signal
import sys
from contextlib import ExitStack
from time import monotonic

from harness.bench import Bench
from harness.processes import BenchError
from harness.report import as_chart, as_json, as_markdown
from harness.workloads import WORKLOADS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Measures drpc beside its peers. Exits with 1 if a program fails or answers differ.",
        epilog="workloads:\n" + "\n".join(f"  {name:16}{run.__doc__}" for name, run in WORKLOADS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help="all, if none is named")
    parser.add_argument("--quick", action="store_true", help="one short repetition, without the peers that need Java")
    parser.add_argument("--json", action="store_true", help="print JSON, with every repetition's figure")
    arguments = parser.parse_args()
    for name in arguments.workloads:
        if name not in WORKLOADS:
            parser.error(f"no workload {name}; there are {', '.join(WORKLOADS)}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    report = {}
    status = 0
    with ExitStack() as stack:
        seconds, repetitions = (1, 1) if arguments.quick else (2, 3)
        bench = Bench(stack, seconds=seconds, repetitions=repetitions, with_java=not arguments.quick)
        for name in arguments.workloads or WORKLOADS:
            start = monotonic()
            try:
                report[name] = list(WORKLOADS[name](bench))
                print(f"{name} took {monotonic() - start:.0f} s", file=sys.stderr)
            except (BenchError, OSError) as error:
                print(f"{name} failed: {error}", file=sys.stderr)
                status = 1
    print(as_json(report) if arguments.json else f"{as_markdown(report)}\n\n{as_chart(report)}")
    return status


if __name__ == "__main__":
    sys.exit(main())
