"""Where the time of a trace went, by task and by rank."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import traces
from benchmarks import Report
from traces import Exchange, Task


def halo_time(exchanges: Iterable[Exchange]) -> float:
    return sum(exchange.span[1] - exchange.span[0] for exchange in exchanges)


def hidden_share(exchanges: list[Exchange]) -> float | None:
    total = halo_time(exchanges)
    return sum(exchange.hidden for exchange in exchanges) / total if total > 0 else None


def of_rank(tasks: list[Task], exchanges: list[Exchange]) -> Report:
    """At each moment a rank computes, or else only moves halos, or else waits."""
    span = (min(task.start for task in tasks), max(task.end for task in tasks))
    by_task: dict[str, float] = defaultdict(float)
    for task in tasks:
        by_task[task.name] += task.end - task.start
    # The one lasts as long as its stages, and the other waits for an all-reduce.
    work = [task for task in tasks if task.name not in ("graph", "gather")]
    busy = traces.covered(span, ((task.start, task.end) for task in work))
    computing = traces.covered(
        span, ((task.start, task.end) for task in work if task.name not in traces.TRANSIT)
    )
    return {
        "rank": tasks[0].rank,
        "task_ms": by_task,
        "computing_ms": computing,
        "moving_ms": max(0.0, busy - computing),
        "waiting_ms": max(0.0, span[1] - span[0] - busy),
        "hidden_share": hidden_share(exchanges),
    }


def summarise(tasks: list[Task], exchanges: list[Exchange]) -> Report:
    """Both lists are in the order of the ranks."""
    by_rank = {rank: list(own) for rank, own in groupby(exchanges, lambda each: each.rank)}
    return {
        "tasks": Counter(task.name for task in tasks),
        "exchanges": len(exchanges),
        "hidden_share": hidden_share(exchanges),
        "fused_exchanges": sum(exchange.fused for exchange in exchanges),
        "halo_ms": halo_time(exchanges),
        "ranks": [
            of_rank(list(own), by_rank.get(rank, []))
            for rank, own in groupby(tasks, lambda task: task.rank)
        ],
    }


def table(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    cells = [[f"{c:.3f}" if isinstance(c, float) else str(c) for c in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for name, *numbers in cells:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:])])
    yield ""


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def lines(summary: Report) -> Iterator[str]:
    by_task = []
    for name, count in summary["tasks"].items():
        times = [rank["task_ms"].get(name, 0.0) for rank in summary["ranks"]]
        total = sum(times)
        by_task.append((name, count, total, 1000 * total / count, min(times), max(times)))
    heading = ("task", "count", "ms in all", "us each", "least ms a rank", "most")
    yield from table([heading, *sorted(by_task, key=lambda row: -row[2])])
    by_rank = [
        (r["rank"], r["computing_ms"], r["moving_ms"], r["waiting_ms"], percent(r["hidden_share"]))
        for r in summary["ranks"]
    ]
    yield from table([("rank", "ms computing", "only moving halos", "waiting", "hidden"), *by_rank])

    count, share = summary["exchanges"], summary["hidden_share"]
    if share is None:
        yield "the trace has no halo exchange"
        return
    mean = 1000 * summary["halo_ms"] / count
    yield f"{count} exchanges of {mean:.0f} us on average, {percent(share)} hidden"
    if fused := summary["fused_exchanges"]:
        yield (
            f"{fused} of them hide nothing, because the form is fused: one kernel waits for the "
            "halo and then does all sites. That saves a kernel, and is often faster on a small "
            "domain. With --form split, the interior runs during the exchange."
        )
