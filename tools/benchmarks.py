"""What the benchmark scripts share: running the command, cutting lattices, and output."""

import argparse
import csv
import json
import math
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

Extents = tuple[int, ...]  # x, y, z, t
Report = dict[str, Any]

NOT_CONVERGED = 3  # the command's exit status


class BenchError(Exception):
    """A run that failed, or a wrong result."""


class NoPlotError(BenchError):
    """matplotlib is missing."""


def positive_numbers(text: str) -> tuple[int, ...]:
    words = text.split(",")
    if not all(word.strip().isdecimal() and int(word) > 0 for word in words):
        raise argparse.ArgumentTypeError(f"'{text}' is not a list of positive whole numbers")
    return tuple(map(int, words))


def extents(text: str) -> Extents:
    if len(numbers := positive_numbers(text)) != 4:
        raise argparse.ArgumentTypeError(f"'{text}' is not four numbers, as in 8,8,8,16")
    return numbers


def text_of(numbers: Extents) -> str:
    return ",".join(map(str, numbers))


def halograph_home() -> Path:
    """The folder with bin and lib: a checkout's build, or the prefix that these scripts lie in."""
    above = Path(__file__).resolve().parents
    return above[1] / "build" if (above[1] / "CMakeLists.txt").exists() else above[3]


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    own = halograph_home() / "bin" / "halograph"
    parser.add_argument("--command", default=str(own), help=f"by default {own}")
    return parser


def make_plotting_parser(description: str | None, out: str) -> argparse.ArgumentParser:
    """With the options of `measure_and_draw`."""
    parser = make_parser(description)
    parser.add_argument("--out", default=out, help="writes OUT.jsonl and OUT.png")
    parser.add_argument("--draw-only", action="store_true", help="reads OUT.jsonl instead")
    return parser


def measure_and_draw(
    options: argparse.Namespace,
    measure: Callable[[Path], None],
    draw: Callable[[list[Report], Path], None],
) -> int:
    """`measure` writes a line of JSON for each run, and `draw` gets them. Gives the exit status."""
    reports = Path(f"{options.out}.jsonl")
    try:
        if not options.draw_only:
            measure(reports)
        try:
            rows = [json.loads(line) for line in reports.read_text().splitlines()]
            draw(rows, Path(f"{options.out}.png"))
        except (ValueError, LookupError, TypeError) as error:
            raise BenchError(f"{reports} holds no results of this script") from error
    except (BenchError, OSError) as error:
        print(f"{Path(sys.argv[0]).name}: {error}", file=sys.stderr)
        return 1
    return 0


def split_arguments(arguments: list[str]) -> tuple[list[str], list[str]]:
    """The script's own, and those after '--', which are the command's."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return arguments[:end], arguments[end + 1 :]


def run_bench(words: Sequence[str], *, may_fail: bool = False) -> Report:
    """The command checks its own result against the plain reference, and fails if it is wrong."""
    done = subprocess.run([*words, "--json"], capture_output=True, text=True, check=False)
    if done.returncode != 0 and not (done.returncode == NOT_CONVERGED and done.stdout):
        raise BenchError(f"{' '.join(words)} failed: {done.stderr.strip()}")
    report: Report = json.loads(done.stdout)
    if done.returncode == NOT_CONVERGED and not may_fail:
        why = "; ".join(report[key] for key in ("status", "advice") if key in report)
        raise BenchError(f"{' '.join(words)} did not converge: {why}")
    return report


def run_tuned(words: Sequence[str], *, may_fail: bool = False) -> Report:
    """The same, and once more if that has had to fill the tuning cache."""
    first = run_bench(words, may_fail=may_fail)
    return run_bench(words, may_fail=may_fail) if first["tunings"] else first


def prime_factors(number: int) -> list[int]:
    """The largest first."""
    for factor in range(2, math.isqrt(number) + 1):
        if number % factor == 0:
            return [*prime_factors(number // factor), factor]
    return [number] if number > 1 else []


def cut(lattice: Extents, count: int) -> Extents:
    """A grid of `count` domains, made by cutting the longest side each time."""
    grid = [1, 1, 1, 1]
    for factor in prime_factors(count):
        sides = [(lattice[mu] // grid[mu], mu) for mu in range(4)]
        if not (fitting := [side for side in sides if side[0] % factor == 0]):
            raise BenchError(f"the lattice {text_of(lattice)} cannot be cut into {count} domains")
        grid[max(fitting)[1]] *= factor
    return tuple(grid)


def repeat(domain: Extents, count: int) -> Extents:
    """A grid of `count` such domains, made by repeating the shortest side each time."""
    grid = [1, 1, 1, 1]
    for factor in prime_factors(count):
        grid[min(range(4), key=lambda mu: (domain[mu] * grid[mu], -mu))] *= factor
    return tuple(grid)


def write_csv(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def make_figure(width: float, height: float) -> Any:
    """A matplotlib figure of so many inches."""
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise NoPlotError("the times are written, but the plot needs matplotlib") from error
    return Figure(figsize=(width, height), layout="constrained")
