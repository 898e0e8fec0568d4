"""`python -m bothways_workers`: one worker, as `bothways serve` and `bothways worker` start it."""

import argparse
import logging
import os
import sys

from bothways import logs, tuning
from bothways.errors import Refusal


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bothways_workers")
    parser.add_argument(
        "--with-parent",
        action="store_true",
        help="start work at the first byte on standard input, and end when that closes",
    )
    parser.add_argument("--preload", help="the one provider whose SDK to load ahead (default: all)")
    options = parser.parse_args()
    logs.configure()
    if options.preload is not None:
        # It serves one command, whose own output is all that its user wants to see.
        logging.disable(logging.INFO)
    with tuning.loading():
        import uvloop

        from bothways_workers import jobs, providers
        from bothways_workers.process import work
    tuning.share_threads()
    preload = None if options.preload is None else [options.preload]
    try:
        if wanted := jobs.set_up()[1].get(options.preload):
            # The parent is still starting, on another core.
            providers.load(wanted)
        if options.with_parent and not os.read(0, 1):
            return 0
        uvloop.run(work(preload=preload, with_parent=options.with_parent))
    except Refusal as refusal:
        logging.getLogger(__package__).error("%s", str(refusal))
        return 1
    return 0


if __name__ == "__main__":
    status = main()
    sys.stderr.flush()
    # All is stored by now; a thread that is still importing an SDK need not be waited for.
    os._exit(status)
