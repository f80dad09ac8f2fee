"""Has StarVZ draw a trace, with the stages of CUDA graphs as rows of their own."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import traces
from traces import Exchange, Interval, Task, TraceError

# StarVZ's own command draws a narrow picture and misses StarPU's flops, so this replaces phase 2.
PLOT = """
words <- commandArgs(trailingOnly = TRUE)
trace <- starvz::starvz_read(".", "config.yaml", selective = FALSE)
span <- if (length(words) > 1) as.numeric(words[2:3]) else c(0, max(trace$Application$End))
shown <- function(rows) rows[rows$End >= span[1] & rows$Start <= span[2], ]
trace$Application <- shown(trace$Application)
trace$Variable <- shown(trace$Variable)
trace$Variable$Start <- pmax(trace$Variable$Start, span[1] - diff(span) / 10)
trace$Variable$End <- pmin(trace$Variable$End, span[2] + diff(span) / 10)
trace$Variable$Type[trace$Variable$Type == "GFlop/s"] <- "GFlops"
steps <- any(trace$Application$Iteration > 0, na.rm = TRUE)
rows <- 1 + length(unique(trace$Application$ResourceId)) / 3
trace$config <- modifyList(trace$config, list(
  limits = list(start = span[1], end = span[2]), expand = 0, base_size = 11,
  guided = list(active = FALSE), st = list(height = rows),
  kiteration = list(active = steps, legend = FALSE, height = 1.2),
  gflops = list(active = TRUE, legend = FALSE, height = 1.2, step = diff(span) / 300)))
inches <- 1.5 + rows + 1.2 * (1 + steps)
ggplot2::ggsave(words[1], starvz::starvz_plot(trace), width = 12, height = inches, dpi = 90)
"""


class NoStarvzError(TraceError):
    """StarVZ is not installed."""


def find_starvz() -> str:
    found = shutil.which("starvz")
    if not found and shutil.which("Rscript"):
        ask = ["Rscript", "-e", 'cat(system.file("tools", "starvz", package = "starvz"))']
        found = subprocess.run(ask, capture_output=True, text=True, check=False).stdout
    if not found:
        raise NoStarvzError(
            'StarVZ was not found: in R, run install.packages(c("starvz", "arrow")), and install '
            "pajeng and recutils"
        )
    return found


def stage_events(tasks: list[Task], several_ranks: bool) -> Iterator[str]:
    """Paje lines that add rows for the stages, as many for each GPU as ran at once."""
    rows = set()
    stages = (task for task in tasks if task.gpu is not None)
    for number, (stage, name) in enumerate(traces.in_rows(stages)):
        prefix = f"{stage.rank}_" if several_ranks else ""
        if (row := prefix + name) not in rows:
            rows.add(row)
            yield f"7\t{stage.start:.9f}\tt{row}\tT\t{prefix}mn1\tt{row}"
            yield f"7\t{stage.start:.9f}\t{row}\tW\tt{row}\t{row}"
        start, end = f"{stage.start:.9f}\t{row}", f"{stage.end:.9f}\t{row}"
        job = f'0\t"-"\t0\t0\t{prefix}s{number}\t{number}\t{stage.flops / 1e9:f}'
        yield f'20\t{start}\tWS\t"{stage.name}"\t{job}\t0\t0\t{stage.iteration}\t-1\t"-1"'
        yield f'10\t{end}\tWS\t"I"'
        yield f"13\t{start}\tgf\t{stage.flops / 1e6 / max(stage.end - stage.start, 1e-6):f}"
        yield f"13\t{end}\tgf\t0"


def with_unique_name(line: str) -> str:
    """StarPU can give two threads one name, and StarVZ then draws their workers twice."""
    fields = line.split("\t")
    if fields[0] == "7" and fields[3:4] == ["T"]:
        fields[5] = fields[2].upper()
    return "\t".join(fields)


def draw(folder: Path, work: Path, tasks: list[Task], kind: str, limits: Interval | None) -> Path:
    """`work` holds the converted trace."""
    starvz = find_starvz()
    shutil.copyfile(folder / "config.yaml", work / "config.yaml")
    paje = work / "paje.trace"
    # The end of a container ends its rows, and those of the stages are not among StarPU's.
    lines = [line for line in paje.read_text(errors="replace").splitlines() if line[:2] != "8\t"]
    lines = [with_unique_name(line) for line in lines]
    lines += stage_events(tasks, len(traces.rank_files(folder)) > 1)
    paje.write_text("\n".join([*lines, ""]))
    traces.call(["bash", starvz, "--phase1", "--use-paje-trace", str(work)], work)
    (work / "plot.R").write_text(PLOT)
    traces.call(["Rscript", "plot.R", f"picture{kind}", *map(str, limits or ())], work)
    return work / f"picture{kind}"


def zoom_limits(tasks: list[Task], found: list[Exchange], count: int) -> Interval:
    """Around `count` applications from the middle of the first rank's, on StarVZ's clock."""
    if not found:
        raise TraceError("--zoom: the trace has no halo exchange")
    own = found[: max(1, len(found) // (tasks[-1].rank + 1))]
    shown = own[max(0, (len(own) - count) // 2) :][:count]
    zero = min(task.start for task in tasks if task.name != "message")
    start, end = shown[0].span[0] - zero, shown[-1].end_of_application - zero
    return start - (end - start) / 50, end + (end - start) / 50
