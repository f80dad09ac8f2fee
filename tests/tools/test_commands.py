"""What the commands compute and print."""

import json
import os
import socket
import subprocess
import unittest
from pathlib import Path

import numpy as np
from harness import BACKEND, LATTICE, MPIEXEC, SHARED, Case, clover, distance, hop, main, run

REAL = SHARED / "data" / "coarse" / "wilson_2x2x4x4_n48"


class LoneProcess(Case):
    def test_it_shares_no_session_folder_with_others_and_leaves_none(self):
        if "(OpenRTE) 4." not in subprocess.getoutput(f"{MPIEXEC[0]} --version"):
            self.skipTest("only Open MPI 4 has that folder, and a way to move it")
        temporary = self.folder / "temporary"
        temporary.mkdir()
        shared = temporary / f"ompi.{socket.gethostname().split('.')[0]}.{os.getuid()}"
        shared.touch()  # in the way of the folder that Open MPI would share
        done = run("info", "--backend", BACKEND, env={**os.environ, "TMPDIR": str(temporary)})
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(list(temporary.glob("ompi*")), [shared])


class Apply(Case):
    def test_defaults(self):
        out = self.applied()
        self.assertEqual(out.dtype, np.complex128)
        self.assertLess(distance(out, self.exact(self.a)), 1e-14)

    def test_terms_dagger_kappa_and_second_input(self):
        options = ["--in-b", self.path("b"), "--kappa", "-0.25", "--dagger", "--terms"]
        diagonal, hops = clover(self.clover, self.b, True), 0.25 * hop(self.links, self.a, True)
        for terms, exact in {"all": diagonal + hops, "hop": hops, "clover": diagonal}.items():
            self.assertLess(distance(self.applied(*options, terms), exact), 1e-14, terms)

    def test_the_other_parity_is_zero(self):
        odd = np.indices(LATTICE).sum(0) % 2 == 1
        out = self.applied("--parity", "odd", "--grid", "2,1,1,2")
        self.assertLess(distance(out[odd], self.exact(self.a)[odd]), 1e-14)
        self.assertFalse(out[~odd].any())

    def test_comm_dim_drops_hops_between_domains(self):
        out = self.applied("--grid", "1,2,1,2", "--comm-dim", "0,1,0,0", "--self-halo")
        self.links[2::3, :, :, :, 3::4] = 0
        self.assertLess(distance(out, self.exact(self.a)), 1e-14)

    def test_fixed_point(self):
        out = self.applied("--precision", "f32", "--links", "i16", "--halo", "i8", "--self-halo")
        self.assertEqual(out.dtype, np.complex64)
        self.assertTrue(1e-4 < distance(out, self.exact(self.a)) < 1e-2)

    def test_bits_do_not_depend_on_ranks_workers_or_executor(self):
        options = ["--grid", "1,2,1,3", "--form", "split", "--tune", "off", "--policy", "basic"]
        first = self.applied(*options)
        self.assertLess(distance(first, self.exact(self.a)), 1e-14)
        for ranks in (2, 3):
            self.assertTrue((self.applied(*options, ranks=ranks) == first).all())
        for workers in (1, 3):
            self.assertTrue((self.applied(*options, "--workers", workers) == first).all())
        self.assertTrue((self.applied(*options, "--executor", "tasks") == first).all())

    @unittest.skipUnless(BACKEND == "cpu", "they are for the cpu backend's kernels")
    def test_each_instruction_set(self):
        flags = set(Path("/proc/cpuinfo").read_text().split())
        for name, needs in [("portable", []), ("avx2", ["avx2", "fma"]), ("avx512", ["avx512f"])]:
            with self.subTest(name):
                if not flags.issuperset(needs):
                    self.skipTest(f"this processor has no {name}")
                out = self.applied(env={**os.environ, "HALOGRAPH_CPU_ISA": name})
                self.assertLess(distance(out, self.exact(self.a)), 1e-14)

    def test_several_vectors_keep_their_axis(self):
        for count in (1, 3):
            stack = np.array([self.a, 0 * self.a, 1e-9 * self.b][:count])
            np.save(self.path("a"), stack)
            out = self.applied(ranks=2)
            self.assertEqual(out.shape, stack.shape)
            for found, given in zip(out, stack, strict=True):
                exact = self.exact(given)
                self.assertLessEqual(np.linalg.norm(found - exact), 1e-14 * np.linalg.norm(exact))
        both = self.command("apply", "--in-b", self.path("b"))
        self.assert_refused(both, "b.npy: it holds 1 vector", "a.npy holds 3")

    def test_symmetry_is_found_required_or_refused(self):
        self.assertFalse(self.report(self.command("apply"))["symmetric"])
        required = self.command("apply", "--symmetry", "require")
        self.assert_refused(required, "links.npy", "not symmetric", "0,0,0,0")
        signs = np.outer([1, 1, -1, -1], [1, 1, -1, -1])
        self.links[..., :4, :, :] = signs * self.links[..., 4:, :, :]
        self.clover += signs * self.clover.conj().swapaxes(-1, -2)
        for name in ("links", "clover"):
            np.save(self.path(name), getattr(self, name))
        for word in ("detect", "require", "refuse"):
            report = self.report(self.command("apply", "--symmetry", word))
            self.assertEqual(report["symmetric"], word != "refuse")
            self.assertLess(distance(np.load(self.out), self.exact(self.a)), 1e-14)

    def test_the_output_may_replace_the_input_through_a_link(self):
        self.out.symlink_to(self.path("a"))
        self.path("a").chmod(0o640)
        self.assertLess(distance(self.applied(), self.exact(self.a)), 1e-14)
        self.assertTrue(self.out.is_symlink())
        self.assertEqual(self.path("a").stat().st_mode & 0o777, 0o640)


class Solve(Case):
    def residual(self, kappa=1):
        return distance(self.exact(np.load(self.out), kappa), self.a)

    def test_the_report_is_true(self):
        options = ["--kappa", "0.5", "--tol", "1e-7", "--solver", "gcr", "--basis", "4"]
        report = self.report(self.command("solve", *options, "--no-even-odd"))
        self.assertTrue(report["converged"])
        self.assertGreater(report["seconds"], 0)
        self.assertTrue(1e-8 < report["true_residual"] <= 1e-7)
        self.assertAlmostEqual(self.residual(0.5), report["true_residual"], delta=1e-14)

    def test_every_solver_with_and_without_even_odd(self):
        self.clover += 0.2j * np.diag([1, 1, -1, -1])
        for solver in ("gcr", "ca-gcr", "bicgstab", "mr", "cgnr"):
            solve = self.command("solve", "--solver", solver, "--twisted-mass", "0.2")
            steps = []
            for options in ([], ["--no-even-odd"]):
                report = self.report([*solve, *options])
                self.assertEqual((report["solver"], report["even_odd"]), (solver, not options))
                self.assertEqual(len(report["history"]), report["iterations"] + 1)
                self.assertLess(self.residual(), 1.001e-10)
                steps.append(report["iterations"])
            self.assertLess(steps[0], steps[1])

    def test_direct_deflated_and_multigrid_agree_with_a_dense_solve(self):
        units = np.eye(self.a.size).reshape(-1, *self.a.shape)
        matrix = np.array([self.exact(unit).ravel() for unit in units]).T
        exact = np.linalg.solve(matrix, self.a.ravel())

        def solved(*options, **how):
            report = self.report(self.command("solve", *options), **how)
            self.assertLess(distance(np.load(self.out).ravel(), exact), 1e-9)
            return report

        alone = solved()["iterations"]
        direct = solved("--solver", "direct", ranks=2)
        self.assertEqual((direct["solver"], direct["iterations"]), ("direct", 1))
        deflated = solved("--deflate", 96)
        self.assertEqual(deflated["deflated"], 96)
        self.assertLess(deflated["iterations"], alone)
        for options, chosen in (
            ([], ("direct", True)),
            (["--coarsest", "deflated", "--agglomerate", "off"], ("deflated", False)),
        ):
            report = solved("--solver", "multigrid", *options, ranks=2)
            self.assertEqual((report["coarsest"], report["agglomerated"]), chosen)
            self.assertLess(report["iterations"], alone / 3)
        for options, words in (
            (["--coarsest", "direct"], "need --solver multigrid"),
            (["--solver", "multigrid", "--no-even-odd"], "always even-odd"),
            (["--deflate", "97", "--json"], "from 0 to 96"),
        ):
            self.assert_refused(self.command("solve", *options), words)

    def test_a_direct_solve_that_falls_back_says_so(self):
        self.links[..., 0, :] = self.links[..., 0] = self.clover[..., 0, :] = self.a[..., 0] = 0
        for name in ("links", "clover", "a"):
            np.save(self.path(name), getattr(self, name))
        report = self.report(self.command("solve", "--solver", "direct", "--no-even-odd"))
        self.assertEqual(report["solver"], "gcr")
        self.assertIn("too near singular", report["warnings"][0])
        self.assertLess(self.residual(), 1.001e-10)

    def test_an_odd_extent_is_solved_without_even_odd(self):
        for name in ("links", "clover", "a"):
            setattr(self, name, getattr(self, name)[:, :, :3])
            np.save(self.path(name), getattr(self, name))
        self.assertFalse(self.report(self.command("solve"))["even_odd"])
        self.assertLess(self.residual(), 1.001e-10)

    def test_a_singular_clover_term_is_named_and_nothing_is_written(self):
        self.clover[5, 0, 3, 1, 2] = 0
        np.save(self.path("clover"), self.clover)
        report = self.report(self.command("solve"), status=3, ranks=2)
        self.assertEqual((report["status"], report["singular_site"]), ("singular", [1, 3, 0, 5]))
        self.assertIn("1,3,0,5; --no-even-odd", run(*self.command("solve")).stdout)
        for options in (["--solver", "multigrid"], ["--solver", "direct"], ["--deflate", 4]):
            report = self.report(self.command("solve", *options), status=3)
            self.assertEqual(report["singular_site"], [1, 3, 0, 5])
        self.assertFalse(self.out.exists())

    def test_a_zero_source(self):
        np.save(self.path("a"), 0 * self.a)
        self.assertEqual(self.report(self.command("solve", "--solver", "ca-gcr"))["iterations"], 0)
        self.assertFalse(np.load(self.out).any())

    def test_several_sources_each_have_a_report(self):
        stack = np.array([self.a, 0 * self.a, 1e-30 * self.b])
        np.save(self.path("a"), stack)
        report = self.report(self.command("solve", "--links", "i16"), ranks=2)
        steps = [each["iterations"] for each in report["reports"]]
        self.assertEqual((report["converged"], report["iterations"]), (True, max(steps)))
        x = np.load(self.out)
        self.assertEqual((steps[1], x[1].any()), (0, False))
        for i in (0, 2):
            self.assertLess(distance(self.exact(x[i]), stack[i]), 1.001e-10)
        short = self.report(self.command("solve", "--max-iterations", "1"), status=3)
        self.assertEqual([each["converged"] for each in short["reports"]], [False, True, False])

    def test_low_precision_is_for_the_inner_iteration_only(self):
        report = self.report(self.command("solve", "--links", "i8", "--halo", "i16"), ranks=2)
        self.assertEqual((report["links"], report["halo"]), ("i8", "i16"))
        self.assertLess(self.residual(), 1.001e-10)

    def test_no_convergence_exits_with_3_and_writes_the_last_iterate(self):
        report = self.report(self.command("solve", "--max-iterations", "3"), status=3)
        self.assertEqual((report["converged"], report["iterations"]), (False, 3))
        self.assertAlmostEqual(self.residual(), report["true_residual"], delta=1e-14)

    def test_f32_says_when_it_can_go_no_lower(self):
        done = run(*self.command("solve", "--precision", "f32"))
        self.assertEqual(done.returncode, 3)
        self.assertIn("--precision f64 --links f32", done.stdout)

    @unittest.skipUnless(REAL.exists(), f"{REAL} is absent")
    def test_the_real_operator(self):
        solve = ["solve", "--operator", REAL, "--source", REAL / "source.npy", "--out", self.out]
        solutions = []
        for options, ranks in [
            ([], None),
            (["--links", "i16", "--grid", "2,1,2,1"], None),
            (["--grid", "1,1,1,2", "--workers", "3", "--tune", "off"], None),
            (["--tune", "off"], 2),
        ]:
            report = self.report([*solve, "--backend", BACKEND, *options], ranks=ranks)
            self.assertTrue(report["symmetric"])
            solutions.append(np.load(self.out))
            self.assertLess(distance(solutions[-1], np.load(REAL / "solution.npy")), 1e-8)
        self.assertTrue((solutions[2] == solutions[3]).all())


class Dot(Case):
    def dots(self, x, y, *options, **how):
        files = ["--x", self.path(x), "--y", self.path(y), "--out", self.out]
        self.report(["dot", *files, "--backend", BACKEND, *options], **how)
        return np.load(self.out)

    def test_stacks_in_either_order_and_single_vectors(self):
        xs, ys = np.moveaxis(self.links[..., 0], 4, 0), np.moveaxis(self.links[..., :3, 1, :], 4, 0)
        np.save(self.path("xs"), np.ascontiguousarray(xs))
        np.save(self.path("ys"), np.asfortranarray(ys))
        vectors = {"xs": xs, "ys": ys, "a": self.a[None]}
        for x, y, ranks in [
            ("xs", "ys", None),
            ("ys", "xs", 2),
            ("xs", "xs", 3),
            ("a", "ys", None),
        ]:
            exact = np.einsum("iabcde,jabcde->ij", vectors[x].conj(), vectors[y])
            dots = self.dots(x, y, ranks=ranks)
            self.assertEqual((dots.shape, dots.dtype), (exact.shape, np.complex128))
            self.assertLess(distance(dots, exact), 1e-14)

    def test_reproducible_bits(self):
        first = self.dots("a", "b", "--reproducible")
        self.assertAlmostEqual(first[0, 0], np.vdot(self.a, self.b), delta=1e-12)
        for grid, ranks in [("2,4,1,1", None), ("1,1,2,3", 3)]:
            self.assertEqual(
                self.dots("a", "b", "--reproducible", "--grid", grid, ranks=ranks), first
            )

    def test_bad_files(self):
        dot = ["dot", "--x", self.path("a"), "--y", self.path("b"), "--out", self.out]
        stack = np.array([self.b, self.b])
        stack[1, 5, 0, 0, 1, 2] = np.nan
        for values, words in [
            (self.b[:2], ["b.npy", "shape", "a.npy"]),
            (self.links, ["b.npy", "(R, T, Z, Y, X, N)"]),
            (stack[:0], ["b.npy", "shape"]),
            (stack, ["b.npy, vector 1", "1,0,0,5 is not finite"]),
            (1e307 * self.a, ["too large"]),
        ]:
            np.save(self.path("b"), values)
            self.assert_refused([*dot, "--backend", BACKEND], *words)


class Others(Case):
    def test_the_other_benchmarks_check_their_results(self):
        size = ["--lattice", "2,2,2,4", "--n", "12", "--backend", BACKEND]
        for words, ranks in [
            (["schur", "--dagger"], None),
            (["calls", "--rhs", "2"], 2),
            (["calls", "--native"], None),
            (["dot", "--block", "3,17"], 2),
            (["gcr", "--iterations", "6"], 2),
            (["ca-gcr", "--iterations", "40"], None),
            (["apply", "--symmetric", "--rhs", "17"], 2),
            (["schur", "--symmetric"], None),
            (["dot", "--block", "2,2", "--rhs", "3"], None),
            (["gcr", "--symmetric", "--rhs", "3"], None),
        ]:
            report = self.report(["bench", *words, *size], ranks=ranks)
            self.assertLess(report["error"], 1e-5, words)
            self.assertGreater(report["microseconds"], 0)
            if "--iterations" in words:
                self.assertEqual(report["iterations"], int(words[-1]))

    def test_the_wilson_benchmarks_take_each_precision(self):
        size = ["--lattice", "4,2,2,2", "--rhs", "2", "--backend", BACKEND]
        for word in ("wilson", "wilson-schur"):
            for precision, least, most in [("f64", 0, 1e-14), ("half", 1e-5, 2e-3)]:
                report = self.report(["bench", word, "--precision", precision, *size])
                self.assertTrue(least < report["error"] < most, report)
                self.assertEqual(report["precision"], precision)
        for wrong in (["--precision", "i16"], ["--precision", "half", "--halo", "i8"]):
            done = run("bench", "wilson", *wrong, *size)
            self.assertEqual(done.returncode, 2)
            self.assertIn("--precision", done.stderr)

    def test_the_fine_kernels_are_right_on_narrow_registers(self):
        narrow = {**os.environ, "HALOGRAPH_CPU_ISA": "portable"}
        size = ["--lattice", "4,2,2,4", "--self-halo", "--backend", "cpu", "--json"]
        for words in (
            ["bench", "wilson-schur", "--rhs", "3"],
            ["bench", "staggered", "--three-hop", "--lattice", "4,4,4,4"],
            ["bench", "dwf", "--ls", "2", "--terms", "all", "--precision", "f64"],
            ["example"],
        ):
            given = size[2:] if "--lattice" in words else size
            done = run(*words, *given, env=narrow)
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertLess(json.loads(done.stdout)["error"], 1e-6, words)

    def test_bench_checks_its_result(self):
        bench = ["bench", "apply", "--lattice", "2,2,2,4", "--n", "12", "--backend", BACKEND]
        report = self.report(bench)
        self.assertTrue(0 < report["error"] < 1e-6)
        self.assertGreater(report["microseconds"], 0)
        self.assertTrue(report["device"])
        report = self.report([*bench, "--links", "i16", "--dagger"], ranks=2)
        self.assertTrue(1e-6 < report["error"] < 1e-4)

    def test_the_example_needs_no_environment_and_shows_progress(self):
        needed = {k: v for k, v in os.environ.items() if k in ("LD_LIBRARY_PATH", "ASAN_OPTIONS")}
        done = run("example", "--lattice", "2,2,2,2", "--backend", BACKEND, env=needed)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stderr, r"^(set-up of level .*\n)+(iteration \d+: residual .*\n)+$")
        self.assertIn("converged", done.stdout)

    def test_only_one_rank_prints(self):
        done = run("example", "--lattice", "1,1,2,6", "--backend", BACKEND, "--json", ranks=2)
        self.assertLess(json.loads(done.stdout)["error"], 1e-8)

    def test_help_and_version(self):
        words = ("apply", "schur", "calls", "dot", "gcr", "ca-gcr", "wilson", "wilson-schur")
        benchmarks = [["bench", word] for word in words]
        for command in (
            [],
            ["apply"],
            ["solve"],
            ["dot"],
            ["gauge"],
            ["pion"],
            ["coarsen"],
            ["bench"],
            *benchmarks,
            ["example"],
            ["info"],
        ):
            done = run(*command, "--help")
            self.assertEqual(done.returncode, 0)
            self.assertIn("Example", done.stdout)
        self.assertRegex(run("--version").stdout, r"^halograph \d+\.\d+\.\d+\n$")


if __name__ == "__main__":
    main()
