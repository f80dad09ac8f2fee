"""Traces, and the scripts under tools/."""

import csv
import importlib.util
import json
import re
import shlex
import shutil
import subprocess
import sys
import unittest
from collections import Counter, defaultdict
from pathlib import Path

from harness import BACKEND, COMMAND, MPIEXEC, Case, main

TOOLS = Path(__file__).parents[2] / "tools"
sys.path.insert(0, str(TOOLS))

import scaling_model  # noqa: E402
import traces  # noqa: E402


def tool(name, *arguments):
    words = [sys.executable, "-B", TOOLS / name, *arguments]
    return subprocess.run([*map(str, words)], capture_output=True, text=True, check=False)


class Traces(Case):
    STEPS = 5
    # Two hops a step, and one each to prepare, to reconstruct and for the true residual.
    EXCHANGES = 2 * STEPS + 3

    def setUp(self):
        super().setUp()
        try:
            traces.find_converter()
        except traces.TraceError as error:
            self.skipTest(str(error))
        self.trace = self.folder / "a trace"
        self.trace.mkdir()
        (self.trace / "prof_file_halograph_7").write_text("of an earlier run on more ranks")

    def record(self, *options):
        solve = self.command("solve", "--max-iterations", self.STEPS, "--trace", self.trace)
        self.report([*solve, "--form", "split", *options], status=3, ranks=2)

    def worker_states(self):
        """Each rank's tasks by name, as pj_dump has them: start, end, flops and iteration."""
        traces.convert(self.trace, self.folder)
        lines = (self.folder / "paje.trace").read_text().replace('""', '"-"').splitlines()
        heading = [line for line in lines if re.match(r"%|[0-7]\s", line)]
        events = [line for line in lines if re.match(r"(\d\d|[89])\s", line)]
        events.sort(key=lambda line: float(line.split()[1]))
        dump = subprocess.run(
            ["pj_dump", "--user-defined", "--no-strict"],
            input="\n".join([*heading, *events, ""]),
            capture_output=True,
            text=True,
            check=True,
        )
        states = [defaultdict(list), defaultdict(list)]
        for row in csv.reader(dump.stdout.splitlines(), skipinitialspace=True):
            if row[0] == "State" and row[2] == "Worker State" and len(row) > 17:
                states[int(row[1][0])][row[7]].append([float(row[i]) for i in (3, 4, 14, 17)])
        return states

    @unittest.skipUnless(shutil.which("pj_dump"), "pj_dump (pajeng) is absent")
    def test_the_converted_trace_has_every_task_in_its_order(self):
        self.record("--executor", "tasks", "--enable-policies", "basic,zero-copy-pack")
        config = (self.trace / "config.yaml").read_text()
        for tasks in self.worker_states():
            packs, interiors, exteriors = (
                sorted(tasks[k]) for k in ("pack", "interior", "exterior")
            )
            self.assertEqual((len(packs), len(exteriors)), (self.EXCHANGES, self.EXCHANGES))
            self.assertEqual(len(interiors), self.EXCHANGES + 1)  # X^-1 b_o has no hops
            self.assertEqual(len(tasks["dot"]), self.STEPS)
            for pack, interior, exterior in zip(packs, interiors[1:], exteriors, strict=True):
                self.assertLessEqual(max(pack[1], interior[1]), exterior[0])
            for dot in tasks["dot"]:
                self.assertTrue(any(r[0] >= dot[1] and r[3] == dot[3] for r in tasks["reduce"]))
            self.assertEqual([dot[3] for dot in sorted(tasks["dot"])], [1, 2, 3, 4, 5])
            self.assertTrue(all(interior[2] > 0 for interior in interiors))
            for name in tasks:
                self.assertIn(f"    {name}:\n      color", config)

    def test_the_tool_finds_every_exchange_of_the_default_executor(self):
        for policy in ("basic", "peer"):
            self.record("--policy", policy)
            report = json.loads(tool("draw_trace.py", self.trace, "--no-picture", "--json").stdout)
            self.assertEqual(report["exchanges"], 2 * self.EXCHANGES)
            self.assertEqual(report["tasks"]["dot"], 2 * self.STEPS)
            self.assertTrue(0 <= report["hidden_share"] <= 1)
            with self.subTest(f"the iterations under {policy}"):
                if BACKEND == "cpu":
                    self.skipTest("the tool reads them only from the stages of CUDA graphs")
                tasks = traces.read(self.trace, self.folder)
                steps = [task.iteration for task in tasks if task.name == "dot"]
                self.assertEqual(steps, 2 * [1, 2, 3, 4, 5])
        done = tool("draw_trace.py", self.folder)
        self.assertEqual(done.returncode, 1)
        self.assertIn("holds no trace", done.stderr)


class HiddenShare(unittest.TestCase):
    def test_an_exchange_runs_from_its_first_pack_to_its_last_ghost(self):
        first = [("copy", -9, -8), ("pack", 0, 1), ("pack", 1, 2), ("message", 10, 10)]
        first += [("interior", 2, 5), ("interior", 4, 7), ("exterior", 11, 12), ("send", 13, 40)]
        second = [
            ("pack", 50, 51),
            ("interior", 51, 99),
            ("receive", 52, 53),
            ("exterior_z", 99, 100),
        ]
        second += [("receive", 53, 54), ("exterior_t", 100, 101), ("pack", 200, 201)]
        tasks = [traces.Task(0, job, *task) for job, task in enumerate(first + second)]
        tasks += [traces.Task(1, 0, "pack", 0, 3), traces.Task(1, 1, "fused", 3, 9)]
        found = [(exchange.span, exchange.hidden) for exchange in traces.exchanges(tasks)]
        self.assertEqual(found, [((0, 10), 5), ((50, 54), 3), ((0, 3), 0)])


class Scaling(Case):
    def scale(self, *options):
        own = ["--command", COMMAND, "--out", self.folder / "scaling", "--lattice", "2,2,2,4"]
        return tool("scaling.py", *own, *options, "--", "--n", "4", "--backend", BACKEND)

    def rows(self):
        with (self.folder / "scaling.csv").open() as file:
            return list(csv.DictReader(file))

    @unittest.skipUnless(importlib.util.find_spec("matplotlib"), "matplotlib is absent")
    def test_over_ranks(self):
        done = self.scale("--over", "ranks", "--counts", "1,2", "--launcher", shlex.join(MPIEXEC))
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(Counter(row["kind"] for row in self.rows()), {"strong": 2, "weak": 2})
        self.assertEqual([row["grid"] for row in self.rows()[1::2]], ["1,1,1,2", "1,1,2,1"])
        self.assertEqual([row["lattice"] for row in self.rows()[1::2]], ["2,2,2,4", "2,2,4,4"])
        self.assertEqual((self.folder / "scaling.png").read_bytes()[:4], b"\x89PNG")

    def test_another_answer_than_one_domains_is_an_error(self):
        other = f"--check-with=--n 4 --dagger --backend {BACKEND}"
        done = self.scale("--over", "domains", "--counts", "4", other)
        self.assertEqual(done.returncode, 1)
        self.assertIn("from one domain's answer", done.stderr)
        self.assertIn("cannot be cut", self.scale("--over", "domains", "--counts", "3").stderr)

    def test_the_model_hides_the_link_only_behind_the_interior(self):
        self.assertEqual(scaling_model.face_sites((4, 4, 2, 8), (1, 1, 2, 2)), 256 + 64)
        self.assertEqual(scaling_model.link("5,50").time(1_000_000), 25)
        times = [scaling_model.modelled(10, 12, 6, on_link) for on_link in (1, 5, 20)]
        self.assertEqual(times, [11, 12, 26])


class AgainstQuda(Case):
    def compare(self, *options):
        own = ["--command", COMMAND, "--out", self.folder / "speed", *options]
        return tool("against_quda.py", *own, "--", "--backend", BACKEND)

    @unittest.skipUnless(importlib.util.find_spec("matplotlib"), "matplotlib is absent")
    def test_the_plot_is_drawn_from_the_reports(self):
        reports, picture = self.folder / "speed.jsonl", self.folder / "speed.png"
        done = self.compare("--only", "symmetric, 4^4")
        self.assertEqual(done.returncode, 0, done.stderr)
        row = json.loads(reports.read_text())
        self.assertTrue(row["report"]["symmetric"])
        first = picture.read_bytes()
        row["report"]["microseconds"] *= 2
        reports.write_text(json.dumps(row))
        self.assertEqual(self.compare("--draw-only").returncode, 0)
        self.assertNotEqual(picture.read_bytes(), first)
        reports.write_text("")
        self.assertIn("holds no results", self.compare("--draw-only").stderr)
        self.assertIn("no case", self.compare("--only", "nothing").stderr)


if __name__ == "__main__":
    main()
