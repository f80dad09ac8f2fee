"""Policies, tuning, placement and failing ranks, from the command line."""

import contextlib
import os
import signal
import subprocess
import time
import unittest
from pathlib import Path

import numpy as np
from harness import BACKEND, COMMAND, Case, distance, main, one_rank_each, run

INFO = ["info", "--backend", BACKEND]


class Policies(Case):
    def test_each_gives_the_same_bits(self):
        info = self.report(INFO)
        self.assertEqual(len(info["policies"]) + len(info["left_out"]), 10)
        options = ["--grid", "1,2,1,2", "--self-halo", "--tune", "off", "--policy"]
        first = self.applied(*options, "auto")
        self.assertLess(distance(first, self.exact(self.a)), 1e-14)
        for policy in [*info["policies"], *info["left_out"]]:
            with self.subTest(policy):
                if policy in info["left_out"]:
                    self.skipTest(f"the policy {policy} {info['left_out'][policy]}")
                for ranks in (None, 2):
                    report = self.report(self.command("apply", *options, policy), ranks=ranks)
                    self.assertEqual((report["policy"], report["tunings"]), (policy, 0))
                    self.assertTrue((np.load(self.out) == first).all())

    @unittest.skipIf(BACKEND == "cpu", "the cpu backend has no graphs")
    def test_two_ranks_without_peer_solve_in_one_launch_each(self):
        solve = self.command("solve", "--disable-policies", "peer", "--tune", "off")
        report = self.report(solve, ranks=2)
        self.assertEqual((report["policy"], report["graph_launches"]), ("basic", 1))
        self.assertLess(distance(self.exact(np.load(self.out)), self.a), 1e-9)

    def test_an_unusable_one_is_refused(self):
        left_out = self.report(INFO)["left_out"]
        if not left_out:
            self.skipTest("every policy is usable here")
        for policy in left_out:
            self.assert_refused(self.command("apply", "--policy", policy), policy, "CUDA-aware MPI")

    def test_options_override_the_environment(self):
        def policies(*options, **variables):
            named = {f"HALOGRAPH_{name}": value for name, value in variables.items()}
            return self.report([*INFO, *options], env={**os.environ, **named})["policies"]

        self.assertEqual(policies(POLICY="basic"), ["basic"])
        self.assertEqual(policies("--policy", "peer", POLICY="basic"), ["peer"])
        self.assertEqual(policies(ENABLE_POLICIES="basic,peer", DISABLE_POLICIES="basic"), ["peer"])
        self.assertEqual(
            policies("--enable-policies", "zero-copy,basic", ENABLE_POLICIES="peer"),
            ["basic", "zero-copy"],
        )
        self.assertNotIn("peer", policies("--disable-policies", "peer"))
        self.assert_refused(INFO, "HALOGRAPH_POLICY", env={**os.environ, "HALOGRAPH_POLICY": "x"})
        self.assert_refused([*INFO, "--enable-policies=peer", "--disable-policies=peer"], "left")

    def test_the_second_run_finds_its_choices_in_the_cache(self):
        cache = self.folder / "tuning cache"
        apply = self.command("apply", "--self-halo", "--tune-cache", cache)
        first, second = self.report(apply, ranks=2), self.report(apply, ranks=2)
        self.assertEqual([path.suffix for path in cache.iterdir()], [".json"] * first["tunings"])
        self.assertGreater(first["tunings"], 0)
        self.assertEqual(second["tunings"], 0)
        self.assertEqual((second["policy"], second["form"]), (first["policy"], first["form"]))


class Placement(Case):
    def test_a_rank_keeps_to_its_binding(self):
        allowed = os.sched_getaffinity(0)
        self.addCleanup(os.sched_setaffinity, 0, allowed)
        (alone,) = self.report(INFO)["placement"]
        self.assertTrue(set() < set(alone["cores"]) <= allowed, alone)
        last = max(alone["cores"])
        os.sched_setaffinity(0, {last})
        (bound,) = self.report(INFO)["placement"]
        self.assertEqual(bound["cores"], [last])

    def test_two_ranks_share_a_core_only_if_there_is_no_other(self):
        (alone,) = self.report(INFO)["placement"]
        unbound = {**os.environ, "OMPI_MCA_hwloc_base_binding_policy": "none"}
        report = self.report([*INFO, "--lattice", "4,16,4,4"], ranks=2, env=unbound)
        self.assertEqual(report["grid"], [1, 2, 1, 1])
        first, second = (set(rank["cores"]) for rank in report["placement"])
        self.assertTrue(first and second)
        self.assertEqual(bool(first & second), len(alone["cores"]) < 2)
        text = run(*INFO, ranks=2).stdout
        self.assertRegex(text, r"(?s)rank 0 on .*cores \d.*rank 1 on .*zero-copy +usable")

    @unittest.skipIf(BACKEND == "cpu", "the cpu backend takes no GPUs")
    def test_gpus_that_are_not_there(self):
        self.assert_refused([*INFO, "--gpu-ids", "0,99"], "GPU")

    def test_the_cpu_backend_takes_no_gpus(self):
        self.assert_refused(["info", "--backend", "cpu", "--gpu-ids", "0,99"], "takes no GPUs")


class Faults(Case):
    def test_ranks_with_different_arguments_are_told_so(self):
        first = [COMMAND, *map(str, self.command("apply"))]
        for second, words in [
            ([*first, "--dagger"], "different arguments"),
            ([COMMAND, *map(str, self.command("solve"))], "different arguments"),
            ([*first, "--policy", "basic"], "policy basic"),
        ]:
            launch = one_rank_each(first, second)
            done = subprocess.run(launch, capture_output=True, text=True, timeout=300, check=False)
            self.assertEqual(done.returncode, 2, done.stderr)
            self.assertIn(words, done.stderr)
            self.assertFalse(self.out.exists())

    def endless_solve(self, *options):
        """Two ranks in mid-solve, and the process number of rank 1."""
        np.save(self.path("clover"), 0 * self.clover)
        solve = self.command("solve", "--no-even-odd", "--solver", "cgnr", "--tol", "0")
        solve += ["--max-iterations", "1000000000", "--timeout", "4", *options]
        weights = np.logspace(-12, 0, self.links[..., 0, 0].size)  # so that CG never gets there
        np.save(self.path("links"), self.links * weights.reshape(*self.links.shape[:-2], 1, 1))
        note = self.folder / "pid"
        noting = ["sh", "-c", 'echo $$ > "$0"; exec "$@"', note]
        words = one_rank_each([COMMAND, *solve], [*noting, COMMAND, *solve])
        job = subprocess.Popen(words, stderr=subprocess.PIPE, text=True)
        self.addCleanup(job.stderr.close)
        self.addCleanup(job.terminate)
        self.assertTrue(any("iteration 0" in line for line in job.stderr))
        time.sleep(0.05)
        return job, int(note.read_text())

    def test_a_stalled_rank_is_named_within_the_time_out(self):
        # A stopped process does not stop its CUDA graph, so peer's solve must not be a single one.
        # Under basic, that graph waits for the stopped process.
        for policy, executor in [("peer", "tasks"), ("basic", "auto")]:
            job, pid = self.endless_solve("--policy", policy, "--executor", executor)
            os.kill(pid, signal.SIGSTOP)
            message = "halograph: gave up after 4 s of waiting for rank 1\n"
            try:  # the launcher may put words of its own in front
                self.assertTrue(any(line.endswith(message) for line in job.stderr), policy)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            self.assertNotEqual(job.wait(60), 0)
            self.assertFalse(self.out.exists())

    def test_a_killed_rank_ends_the_job_and_leaves_no_shared_memory(self):
        before = set(Path("/dev/shm").glob("halograph-*"))
        job, pid = self.endless_solve("--policy", "peer")
        os.kill(pid, signal.SIGKILL)
        self.assertNotEqual(job.wait(60), 0)
        self.assertLessEqual(set(Path("/dev/shm").glob("halograph-*")), before)


if __name__ == "__main__":
    main()
