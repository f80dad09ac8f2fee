"""Traces, and the scripts under tools/."""

import csv
import importlib.util
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import unittest
from collections import Counter, defaultdict
from pathlib import Path

from harness import BACKEND, COMMAND, MPIEXEC, Case, main
from test_gauge import OnGauge

TOOLS = Path(__file__).parents[2] / "tools"
sys.path.insert(0, str(TOOLS))

import scaling_model  # noqa: E402
import trace_perfetto  # noqa: E402
import trace_starvz  # noqa: E402
import trace_summary  # noqa: E402
import traces  # noqa: E402


def tool(name, *arguments, env=None):
    words = [sys.executable, "-B", TOOLS / name, *arguments]
    return subprocess.run([*map(str, words)], capture_output=True, text=True, env=env, check=False)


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

    def record(self, *options, form="split"):
        solve = self.command("solve", "--max-iterations", self.STEPS, "--trace", self.trace)
        self.report([*solve, "--form", form, *options], status=3, ranks=2)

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
            self.assertEqual(report["fused_exchanges"], 0)
            with self.subTest(f"the iterations under {policy}"):
                if BACKEND == "cpu":
                    self.skipTest("the tool reads them only from the stages of CUDA graphs")
                tasks = traces.read(self.trace, self.folder)
                steps = [task.iteration for task in tasks if task.name == "dot"]
                self.assertEqual(steps, 2 * [1, 2, 3, 4, 5])
                if policy == "basic":  # its messages and all-reduces are inside the graph too
                    stages = Counter(task.name for task in tasks if task.gpu is not None)
                    self.assertEqual(stages["communicate"], 2 * self.EXCHANGES)
                    self.assertGreater(stages["gather"], 2 * self.STEPS)
        done = tool("draw_trace.py", self.folder)
        self.assertEqual(done.returncode, 1)
        self.assertIn("holds no trace", done.stderr)

    def test_a_driver_with_plain_mpi_init_has_its_ranks_in_the_trace(self):
        driver = [Path(COMMAND).with_name("halograph_tests"), "--gtest_filter=TracedDriver.*"]
        asked = {"HALOGRAPH_TEST_THREADS": "single", "HALOGRAPH_TEST_TRACE": str(self.trace)}
        subprocess.run([*MPIEXEC, "2", *driver], env=os.environ | asked, timeout=300, check=True)
        tasks = traces.read(self.trace, self.folder)
        self.assertEqual({exchange.rank for exchange in traces.exchanges(tasks)}, {0, 1})

    def test_without_r_it_prints_the_times_and_writes_for_perfetto(self):
        self.record("--policy", "basic", form="fused")
        (self.folder / "starpu_fxt_tool").symlink_to(traces.find_converter())
        no_r = {**os.environ, "PATH": str(self.folder)}
        done = tool("draw_trace.py", self.trace, env=no_r)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("StarVZ was not found", done.stderr)
        self.assertRegex(done.stdout, rf"(?m)^pack +{2 * self.EXCHANGES} +\d")
        self.assertRegex(done.stdout, r"(?m)^0 .* 0.0%\n1 .* 0.0%$")
        self.assertIn(f"{2 * self.EXCHANGES} of them hide nothing, because the form", done.stdout)
        events = json.loads((self.trace / "perfetto.json").read_text())["traceEvents"]
        packs = Counter(event["pid"] for event in events if event["name"] == "pack")
        self.assertEqual(packs, {1: self.EXCHANGES, 2: self.EXCHANGES})
        asked = tool("draw_trace.py", self.trace, "--out", self.folder / "picture.png", env=no_r)
        self.assertEqual(asked.returncode, 1)


class Views(unittest.TestCase):
    """Of a CUDA graph on rank 0, whose two interiors overlap, and of a CPU's tasks on rank 1."""

    def setUp(self):
        stages = [("pack", 11, 12), ("communicate", 12, 17), ("interior", 12, 14)]
        stages += [("interior", 13, 15), ("exterior", 18, 19)]
        self.tasks = [traces.Task(0, 0, "graph", 10, 20, worker=0)]
        self.tasks += [traces.Task(0, job, *stage, gpu=0) for job, stage in enumerate(stages, 1)]
        self.tasks += [
            traces.Task(1, 0, "pack", 10, 13, worker=0),
            traces.Task(1, 1, "message", 15, 15),
            traces.Task(1, 2, "fused", 15, 21, worker=0),
        ]

    def test_the_summary_counts_each_moment_of_a_rank_once(self):
        summary = trace_summary.summarise(self.tasks, list(traces.exchanges(self.tasks)))
        keys = ("computing_ms", "moving_ms", "waiting_ms", "hidden_share")
        found = [[rank[key] for key in keys] for rank in summary["ranks"]]
        self.assertEqual(found, [[4, 3, 3, 0.5], [6, 3, 2, 0]])
        self.assertEqual((summary["hidden_share"], summary["fused_exchanges"]), (3 / 11, 1))
        rows = [line.split() for line in trace_summary.lines(summary)]
        self.assertIn(["pack", "2", "4.000", "2000.000", "1.000", "3.000"], rows)

    def test_what_overlaps_gets_rows_of_its_own(self):
        events = list(trace_perfetto.events(self.tasks))
        names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
        rows = defaultdict(list)
        for event in (event for event in events if event["ph"] == "X"):
            rows[event["pid"], names[event["tid"]]].append((event["ts"], event["dur"]))
        expected = {
            (1, "worker0_0"): [(0, 10000)],
            (1, "CUDA0_graph0"): [(1000, 1000), (2000, 2000), (8000, 1000)],
            (1, "CUDA0_graph1"): [(3000, 2000)],
            (1, "CUDA0_mpi0"): [(2000, 5000)],
            (2, "worker0_0"): [(0, 3000), (5000, 6000)],
            (2, "mpi0"): [(5000, 0)],
        }
        self.assertEqual(rows, expected)
        paje = [line.split("\t") for line in trace_starvz.stage_events(self.tasks, True)]
        workers = [line[2] for line in paje if line[0] == "7" and line[3] == "W"]
        self.assertEqual(workers, ["0_CUDA0_graph0", "0_CUDA0_mpi0", "0_CUDA0_graph1"])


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
        relayed = [("pack", 0, 1), ("send", 1, 2), ("interior", 1, 5), ("communicate", 2, 4)]
        relayed += [("exterior_z", 5, 6), ("communicate", 4, 7), ("exterior_t", 7, 8)]
        relayed += [("send", 9, 10), ("gather", 10, 20)]
        tasks += [traces.Task(2, job, *task) for job, task in enumerate(relayed)]
        found = [(exchange.span, exchange.hidden) for exchange in traces.exchanges(tasks)]
        self.assertEqual(found, [((0, 10), 5), ((50, 54), 3), ((0, 3), 0), ((0, 7), 4)])


class Scaling(OnGauge):
    def study(self, options, passed_on):
        own = ["--command", COMMAND, "--out", self.folder / "scaling", "--repeats", 1, *options]
        return tool("scaling.py", *own, "--", *passed_on, "--backend", BACKEND)

    def scale(self, *options):
        return self.study(["--lattice", "2,2,2,4", *options], ["--n", 4])

    def scale_solves(self, *options, more=()):
        own = ["--bench", "multigrid", "--gauge", self.file, "--over", "domains", "--counts", 2]
        return self.study([*own, *options], ["--mass", 2, "--vectors", 2, "--tune", "off", *more])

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

    def test_whole_solves_with_their_spread(self):
        done = self.scale_solves("--kinds", "weak", "--repeats", 3)
        self.assertEqual(done.returncode, 0, done.stderr)
        (row,) = self.rows()
        self.assertEqual((row["lattice"], row["grid"], row["levels"]), ("4,2,4,4", "1,1,2,1", "2"))
        least, median, most = (float(row[f"{k}microseconds"]) for k in ("least_", "", "most_"))
        self.assertTrue(0 < least < median < most, row)

    def test_a_solve_that_is_wrong_or_does_not_converge_is_an_error(self):
        other = f"--check-with=--mass 2.001 --vectors 2 --tune off --backend {BACKEND}"
        for done, words in [
            (self.scale_solves(other), "from one domain's answer"),
            (self.scale_solves(more=["--max-iterations", 1]), "raise --max-iterations"),
            (self.scale_solves("--lattice", "4,4,4,4"), "takes its lattice from --gauge"),
        ]:
            self.assertNotEqual(done.returncode, 0)
            self.assertIn(words, done.stderr)

    def test_the_model_hides_the_link_only_behind_the_interior(self):
        self.assertEqual(scaling_model.face_sites((4, 4, 2, 8), (1, 1, 2, 2)), 256 + 64)
        self.assertEqual(scaling_model.link("5,50").time(1_000_000), 25)
        times = [scaling_model.modelled(10, 12, 6, on_link) for on_link in (1, 5, 20)]
        self.assertEqual(times, [11, 12, 26])

    def test_the_model_of_a_solve_counts_what_follows_the_set_up(self):
        try:
            traces.find_converter()
        except traces.TraceError as error:
            self.skipTest(str(error))
        own = ["--command", COMMAND, "--gauge", self.file, "--out", self.folder / "scaling.csv"]
        own += ["--counts", "1,8,64,65", "--network", "1000,50"]
        solve = ["--mass", 2, "--vectors", 2, "--tune", "off", "--tol", 0.5, "--backend", BACKEND]
        counts = []
        for passes in (1, 2):
            done = tool("scaling_model.py", *own, "--", *solve, "--setup-passes", passes)
            self.assertEqual(done.returncode, 0, done.stderr)
            row = self.rows()[0]
            counts.append([int(row["counted_exchanges"]), int(row["counted_reductions"])])
        self.assertEqual(counts[0], counts[1])
        self.assertGreater(min(counts[0]), 0)
        alone, *many = (float(row["model_s"]) for row in self.rows())
        self.assertEqual(alone, float(self.rows()[0]["measured_no_halo_s"]))
        steps = [round((seconds - many[0]) * 1000 / counts[0][1]) + 1 for seconds in many]
        self.assertEqual(steps, [1, 6, 8])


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


class MassScan(OnGauge):
    @unittest.skipUnless(importlib.util.find_spec("matplotlib"), "matplotlib is absent")
    def test_a_solve_that_does_not_converge_is_a_point_too(self):
        own = ["--command", COMMAND, "--out", self.folder / "mass", "--critical", 0.125]
        self.assertIn("are needed", tool("mass_scan.py", *own).stderr)
        own += ["--gauge", self.file, "--kappas", "0.12,0.001"]
        passed_on = ["--backend", BACKEND, "--max-iterations", 2, "--tune", "off"]
        passed_on += ["--tol", 1e-5, "--slice-tol", 0]
        done = tool("mass_scan.py", *own, "--", *passed_on)
        self.assertEqual(done.returncode, 0, done.stderr)
        rows = map(json.loads, (self.folder / "mass.jsonl").read_text().splitlines())
        points = [(row["report"]["solver"], row["report"]["converged"]) for row in rows]
        self.assertEqual(points[0], ("multigrid", True))
        self.assertEqual(points[3], ("bicgstab", False))
        self.assertTrue((self.folder / "mass.png").read_bytes().startswith(b"\x89PNG"))


if __name__ == "__main__":
    main()
