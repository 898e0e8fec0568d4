"""`python -m benchmarks [NAME...]`: run benchmarks, and print each figure beside its target."""

import argparse
import sys
import tempfile
import traceback
from pathlib import Path

import pytest

from benchmarks import commands, comparisons, judging, limiter, lists, polling, reading, volume
from benchmarks.rig import Bench, Stopwatch
from benchmarks.rows import table

BENCHMARKS = {
    run.__name__: run
    for run in (
        judging.instant,
        judging.inspect,
        judging.slots,
        judging.workers,
        limiter.limiter,
        judging.stop_early,
        comparisons.comparison,
        comparisons.stream,
        polling.polling,
        polling.dashboards,
        volume.upload,
        volume.million,
        commands.cold,
        commands.commands,
        reading.reading,
        reading.slices,
        reading.client,
        lists.lists,
        lists.history,
        lists.ranking,
    )
}


def main() -> int:
    """The status is 1 if some work was not really done. A missed target is only reported."""
    listing = (f"  {name:<12}{run.__doc__.splitlines()[0]}" for name, run in BENCHMARKS.items())
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        epilog="\n".join(("benchmarks:", *listing)),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all")
    parser.add_argument("--quick", action="store_true", help="small sizes, to try the benchmarks")
    parser.add_argument("--postgres", action="store_true", help="serve on PostgreSQL, not SQLite")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in BENCHMARKS]:
        parser.error(f"{unknown[0]} is no benchmark. Choose from: {', '.join(BENCHMARKS)}.")
    if options.quick:
        print("The targets are for full sizes, so these figures say little about them.\n")
    missed, failed = [], []
    for name in options.names or BENCHMARKS:
        try:
            with tempfile.TemporaryDirectory(prefix="bw-bench-") as folder, Stopwatch() as watch:
                rows = list(BENCHMARKS[name](Bench(Path(folder), options.quick, options.postgres)))
        except (Exception, pytest.skip.Exception):
            traceback.print_exc()
            failed.append(name)
            continue
        print(f"{name} (took {watch.seconds:.0f} s)\n\n{table(rows)}\n", flush=True)
        missed += [f"{name}: {row.work}" for row in rows if row.verdict == "missed"]
    for heading, names in (("Missed", missed), ("Failed", failed)):
        if names:
            print(f"{heading}:", *names, sep="\n  ")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
