"""Writes a trace in Chrome's Trace Event Format, which Perfetto opens."""

import json
from collections.abc import Iterator
from pathlib import Path

import traces
from traces import Task


def events(tasks: list[Task]) -> Iterator[dict[str, object]]:
    """A rank is a process, and a row is a thread. Perfetto drops slices that overlap in one."""
    zero = min(task.start for task in tasks)

    def nanoseconds(time: float) -> int:
        return round(1e6 * (time - zero))

    # To Perfetto, process 0 is the idle one, and a thread with its process's number is the main.
    ranks = max(task.rank for task in tasks) + 1
    for rank in range(ranks):
        yield {"ph": "M", "pid": rank + 1, "name": "process_name", "args": {"name": f"rank {rank}"}}
    threads: dict[tuple[int, str], int] = {}
    for task, row in traces.in_rows(tasks):
        is_new = (task.rank, row) not in threads
        thread = threads.setdefault((task.rank, row), ranks + 1 + len(threads))
        place = {"pid": task.rank + 1, "tid": thread}
        if is_new:
            yield {"ph": "M", **place, "name": "thread_name", "args": {"name": row}}
        start, end = nanoseconds(task.start), nanoseconds(task.end)
        event = {
            "ph": "X",
            **place,
            "name": task.name,
            "ts": start / 1e3,
            "dur": (end - start) / 1e3,
        }
        if task.gpu is not None:
            event["args"] = {"flops": task.flops, "iteration": task.iteration}
        yield event


def write(tasks: list[Task], path: Path) -> None:
    path.write_text(json.dumps({"displayTimeUnit": "ns", "traceEvents": list(events(tasks))}))
