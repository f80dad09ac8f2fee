#!/usr/bin/env python3
"""Prints where a trace's time went, writes it for Perfetto, and draws it if StarVZ is installed.

An exchange lasts from the start of a rank's first pack until its last ghost is in place. It is
hidden for as long as an interior task of that rank runs.

  build/bin/halograph bench apply --self-halo --policy basic --form split --trace DIR
  tools/draw_trace.py DIR --zoom 3
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

import trace_perfetto
import trace_starvz
import trace_summary
import traces


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, metavar="DIR", help="what --trace was given")
    parser.add_argument("--out", type=Path, help="a .pdf or .png; by default DIR/starvz.pdf")
    parser.add_argument("--zoom", type=int, metavar="N", help="draw only N applications")
    parser.add_argument(
        "--perfetto", type=Path, metavar="FILE", help="by default DIR/perfetto.json"
    )
    parser.add_argument("--no-picture", action="store_true", help="write neither file by default")
    parser.add_argument("--json", action="store_true", help="print the figures as one JSON object")
    options = parser.parse_args()
    if options.zoom is not None and options.zoom < 1:
        parser.error("--zoom must be positive")
    return options


def show(options: argparse.Namespace, work: Path) -> None:
    tasks = traces.read(options.folder, work)
    found = list(traces.exchanges(tasks))
    summary = trace_summary.summarise(tasks, found)
    print(json.dumps(summary) if options.json else "\n".join(trace_summary.lines(summary)))
    sys.stdout.flush()
    if options.perfetto or not options.no_picture:
        out = options.perfetto or options.folder / "perfetto.json"
        trace_perfetto.write(tasks, out)
        print(f"wrote {out}, for https://ui.perfetto.dev", file=sys.stderr)
    if not options.no_picture:
        out = options.out or options.folder / "starvz.pdf"
        limits = trace_starvz.zoom_limits(tasks, found, options.zoom) if options.zoom else None
        shutil.copyfile(trace_starvz.draw(options.folder, work, tasks, out.suffix, limits), out)
        print(f"wrote {out}", file=sys.stderr)


def main() -> int:
    options = parse()
    try:
        with tempfile.TemporaryDirectory() as work:
            show(options, Path(work))
    except (traces.TraceError, OSError) as error:
        print(f"draw_trace.py: {error}", file=sys.stderr)
        wants_picture = options.out or options.zoom
        return 0 if isinstance(error, trace_starvz.NoStarvzError) and not wants_picture else 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
