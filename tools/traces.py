"""Reads what --trace wrote, and finds the halo exchanges in it."""

import csv
import os
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks import halograph_home

Interval = tuple[float, float]  # in milliseconds

TRANSIT = {"pack", "copy", "send", "receive", "communicate", "message"}
# A CUDA graph's waits for MPI: for a halo, and for an all-reduce.
AWAITS_MPI = {"communicate", "gather"}


class TraceError(Exception):
    """What the user has to mend."""


@dataclass(frozen=True)
class Task:
    """A task, or the way of a message to this rank. Jobs are numbered in program order."""

    rank: int
    job: int
    name: str
    start: float
    end: float
    # Only for a stage, which is a node inside a CUDA graph:
    gpu: int | None = None
    flops: float = 0
    iteration: int = 0
    # Only for a task of StarPU's:
    worker: int | None = None


@dataclass(frozen=True)
class Exchange:
    rank: int
    fused: bool
    span: Interval
    hidden: float
    end_of_application: float


def find_converter() -> Path:
    """starpu_fxt_tool, from the PATH, from beside the library, or from the newest StarPU built."""
    if found := shutil.which("starpu_fxt_tool"):
        return Path(found)
    if own := list(halograph_home().glob("lib*/**/halograph/starpu/bin/starpu_fxt_tool")):
        return own[0]
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(os.environ.get("HALOGRAPH_CACHE") or user_cache / "halograph")
    if built := list(cache.glob("starpu-*/bin/starpu_fxt_tool")):
        return max(built, key=lambda path: path.stat().st_mtime)
    raise TraceError("starpu_fxt_tool was not found: put StarPU's bin folder on the PATH")


def rank_files(folder: Path) -> list[Path]:
    if files := sorted(folder.resolve().glob("prof_file_*"), key=lambda p: (len(p.name), p.name)):
        return files
    raise TraceError(f"{folder} holds no trace: record one with --trace")


def call(command: list[str], folder: Path) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace", check=False)
    if done.returncode != 0:
        raise TraceError(f"{Path(command[0]).name} failed:\n{(done.stdout + done.stderr)[-2000:]}")


def convert(folder: Path, into: Path) -> None:
    """Leaves paje.trace, tasks.rec and comms.rec in `into`."""
    inputs = [word for file in rank_files(folder) for word in ("-i", str(file))]
    call([str(find_converter()), *inputs], into)


def records(path: Path) -> Iterator[dict[str, str]]:
    """Of a file with lines of 'Key: value', and a blank one after each record."""
    record: dict[str, str] = {}
    for line in [*(path.read_text(errors="replace").splitlines() if path.exists() else []), ""]:
        key, _, value = line.partition(": ")
        if line:
            record.setdefault(key, value)
        elif record:
            yield record
            record = {}


def read_tasks(converted: Path) -> list[Task]:
    def task(job: str, name: str, start: str, end: str, worker: int | None = None) -> Task:
        rank, _, number = job.rpartition("_")
        return Task(int(rank or 0), int(number), name, float(start), float(end), worker=worker)

    tasks = [
        task(r["JobId"], r["Name"], r["StartTime"], r["EndTime"], int(r["WorkerId"]))
        for r in records(converted / "tasks.rec")
        if {"Name", "WorkerId", "StartTime", "EndTime"} <= r.keys()
    ]
    tasks += [
        task(r["RecvJobId"], "message", r["RecvTime"], r["RecvTime"])
        for r in records(converted / "comms.rec")
        if "RecvJobId" in r
    ]
    return tasks


def read_stages(folder: Path, converted: Path) -> list[Task]:
    """The GPUs time these themselves, from an event in each rank's trace."""
    files = list(folder.glob("halograph_stages_*.csv"))
    paje = (converted / "paje.trace").read_text(errors="replace") if files else ""
    events = re.findall(r'(?m)^9\s+(\S+)\s+prog_event\s+(\d*)_?p\s+"halograph_epoch"', paje)
    epochs = {int(rank or 0): float(time) for time, rank in events}
    stages = []
    for path in files:
        rank = int(path.stem.rpartition("_")[2])
        if rank not in epochs:
            raise TraceError(f"{path} does not belong to the trace beside it")
        with path.open(errors="replace", newline="") as file:
            for row in csv.DictReader(file):
                job = int(row["stretch"]) << 32 | int(row["node"])
                start, end = (epochs[rank] + float(row[k]) / 1000 for k in ("start_us", "end_us"))
                more = (int(row["gpu"]), float(row["flops"]), int(row["iteration"]))
                stages.append(Task(rank, job, row["name"], start, end, *more))
    return stages


def read(folder: Path, converted: Path) -> list[Task]:
    """Tasks and stages by rank and job. StarPU's own files are left in `converted`."""
    convert(folder, converted)
    tasks = read_tasks(converted) + read_stages(folder, converted)
    if not tasks:
        raise TraceError(f"the trace in {folder} holds no task")
    return sorted(tasks, key=lambda task: (task.rank, task.job))


def in_rows(tasks: Iterable[Task]) -> Iterator[tuple[Task, str]]:
    """Each by its start, with the name of a row of its rank in which nothing overlaps it."""
    free_from: dict[tuple[int, str], list[float]] = defaultdict(list)
    for task in sorted(tasks, key=lambda task: task.start):
        if task.gpu is not None:
            group = f"CUDA{task.gpu}_{'mpi' if task.name in AWAITS_MPI else 'graph'}"
        else:
            group = "mpi" if task.worker is None else f"worker{task.worker}_"
        rows = free_from[task.rank, group]
        place = next((i for i, time in enumerate(rows) if time <= task.start), len(rows))
        rows[place : place + 1] = [task.end]
        yield task, f"{group}{place}"


def covered(span: Interval, intervals: Iterable[Interval]) -> float:
    """How much of `span` lies in at least one of `intervals`."""
    total, reached = 0.0, span[0]
    for start, end in sorted(intervals):
        total += max(0.0, min(end, span[1]) - max(start, reached))
        reached = max(reached, end)
    return total


def reads_ghosts(task: Task) -> bool:
    return task.name.startswith(("exterior", "fused"))


def applications(tasks: list[Task]) -> Iterator[list[Task]]:
    """The runs of one rank's tasks from a first pack to the last kernel that reads its ghosts."""
    run: list[Task] = []
    for task in tasks:
        awaits_more = task.name in ("receive", "communicate") and run and reads_ghosts(run[-1])
        goes_on = reads_ghosts(task) or awaits_more
        if run and (task.rank != run[0].rank or (any(map(reads_ghosts, run)) and not goes_on)):
            if any(map(reads_ghosts, run)):
                yield run
            run = []
        if run or task.name == "pack":
            run.append(task)
    if any(map(reads_ghosts, run)):
        yield run


def exchanges(tasks: list[Task]) -> Iterator[Exchange]:
    for run in applications(tasks):
        transit = [task for task in run if task.name in TRANSIT]
        start = min(task.start for task in run if task.name == "pack")
        span = (start, max(task.end for task in transit))
        interior = [(task.start, task.end) for task in run if task.name == "interior"]
        fused = any(task.name == "fused" for task in run)
        end = max(task.end for task in run)
        yield Exchange(run[0].rank, fused, span, covered(span, interior), end)
