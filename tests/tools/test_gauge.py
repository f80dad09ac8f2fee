"""The commands on gauge fields."""

import json
import os
import pty
import struct
import subprocess
import unittest

import numpy as np
from harness import BACKEND, COMMAND, SANITIZED, SHARED, Case, clover, distance, hop, main, run

GAUGE = SHARED / "data" / "gauge"


def momenta(extents, antiperiodic=True):
    angles = [
        2 * np.pi * (np.arange(n) + 0.5 * (antiperiodic and mu == 3)) / n
        for mu, n in enumerate(extents)
    ]
    return np.meshgrid(*angles, indexing="ij")


def free_staggered_correlator(extents, mass):
    """The five terms of the propagator lie on different sites, if the extents are even."""
    sines = np.sin(momenta(extents))
    size = mass**2 + (sines**2).sum(0)
    return 3 * sum((abs(np.fft.ifftn(term / size)) ** 2).sum((0, 1, 2)) for term in [mass, *sines])


def free_correlator(extents, mass, antiperiodic):
    """From the propagator in momentum space, whose four terms are orthogonal under the trace."""
    p = momenta(extents, antiperiodic)
    terms = [mass + sum(1 - np.cos(k) for k in p), *np.sin(p)]
    size = sum(term**2 for term in terms)
    return 12 * sum((abs(np.fft.ifftn(term / size)) ** 2).sum((0, 1, 2)) for term in terms)


class OnGauge(Case):
    """A pure gauge on 4 x 2 x 2 x 4 sites, in DDalphaAMG's format."""

    def setUp(self):
        super().setUp()
        random = np.random.default_rng(2)
        g, _ = np.linalg.qr(random.normal(size=(4, 2, 2, 4, 3, 3, 2)) @ np.array([1, 1j]))
        links = np.stack([g @ np.roll(g, -1, a).conj().swapaxes(-1, -2) for a in range(4)], 4)
        self.file = self.folder / "a field"
        self.file.write_bytes(struct.pack("<4id", 4, 2, 2, 4, 3) + links.tobytes())
        self.trace = np.trace(links, axis1=-2, axis2=-1).real.mean() / 3

    def on_gauge(self, name, *options):
        return [name, "--gauge", self.file, "--backend", BACKEND, *options]


class Gauge(OnGauge):
    def test_it_reports_what_the_file_holds(self):
        report = self.report(["gauge", self.file, "--backend", BACKEND], ranks=2)
        self.assertEqual((report["format"], report["lattice"]), ("ddalphaamg", [4, 2, 2, 4]))
        self.assertAlmostEqual(report["plaquette"], 1, 13)
        self.assertAlmostEqual(report["link_trace"], self.trace, 13)
        self.assertIn("verified: plaquette", run("gauge", self.file).stdout)

    def test_a_mismatch_is_an_error_unless_it_is_to_be_ignored(self):
        data = self.file.read_bytes()
        self.file.write_bytes(data[:16] + struct.pack("<d", 2.9) + data[24:])
        self.assert_refused(["gauge", self.file], str(self.file), "plaquette", "--ignore-mismatch")
        self.assert_refused(self.on_gauge("pion", "--mass", 1), "plaquette", ranks=2)
        done = run(*self.on_gauge("pion", "--mass", 1, "--solver", "cg", "--ignore-mismatch"))
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stderr, "warning: .*plaquette")


class Pion(OnGauge):
    def assert_free(self, extents, *options, antiperiodic=True, bound=1e-8, **how):
        report = self.report(self.on_gauge("pion", "--csw", 1.5, *options), **how)
        self.assertTrue(report["converged"])
        exact = free_correlator(extents, 0.25, antiperiodic)
        self.assertLess(abs(report["correlator"] / exact - 1).max(), bound)
        return report

    def test_a_pure_gauge_gives_the_free_correlator(self):
        extents = (4, 2, 2, 4)
        self.assert_free(extents, "--mass", 0.25, "--solver", "cg", "--links", "f64", "--batch", 4)
        self.assert_free(extents, "--mass", 0.25, "--precision", "f32", "--vectors", 2, bound=1e-4)
        periodic = ["--kappa", 1 / 8.5, "--time-boundary", "periodic", "--halo", "i16"]
        periodic += ["--solver", "bicgstab"]
        self.assert_free(extents, *periodic, antiperiodic=False, ranks=2)

    def test_the_smoother_and_the_batch_have_defaults_for_each_backend(self):
        quark = [(4, 2, 2, 4), "--mass", 0.25, "--vectors", 2]
        usual = self.assert_free(*quark)
        self.assertEqual(usual["sources"], 12 if BACKEND == "cuda" else 6)
        for name, steps in [("half", 10), ("f32", 7)]:
            report = self.assert_free(*quark, "--smoother", name, "--batch", 3)
            self.assertEqual(report["coarse_levels"][0]["smoothing_steps"], steps)
            self.assertEqual(report["sources"], 3)

    def test_multigrid_takes_its_options_on_a_tiled_field(self):
        options = ["--mass", 0.25, "--tile", "1,2,1,2", "--solver", "multigrid"]
        options += ["--block", "2,2,1,2/1,2,2,2", "--vectors", "6,4", "--smoothing-steps", 3]
        report = self.assert_free((4, 4, 2, 8), *options, "--grid", "1,1,1,2", ranks=2)
        levels = [(each["lattice"], each["n"]) for each in report["coarse_levels"]]
        self.assertEqual(levels, [([2, 2, 2, 4], 12), ([2, 1, 1, 2], 8)])
        self.assertEqual(report["coarse_levels"][0]["smoothing_steps"], 3)
        self.assertAlmostEqual(sum(report["level_seconds"]), report["seconds"])
        self.assertEqual((report["coarsest"], report["agglomerated"]), ("direct", True))

    def test_levels_go_on_below_an_agglomerated_one(self):
        options = ["--mass", 0.25, "--tile", "1,2,1,1", "--grid", "2,1,1,2", "--levels", 3]
        options += ["--vectors", "4,2", "--agglomerate", "on", "--coarsest", "deflated"]
        report = self.assert_free((4, 4, 2, 4), *options, "--deflate", 2, ranks=2)
        self.assertEqual([each["agglomerated"] for each in report["coarse_levels"]], [True, True])
        self.assertEqual((report["coarsest"], len(report["level_seconds"])), ("deflated", 3))
        self.assertGreaterEqual(report["deflated"], 2)

    def test_a_staggered_quark_is_free_too_with_or_without_a_mass(self):
        for mass, options, ranks in [
            (0.25, [], None),
            (-0.25, ["--solver", "bicgstab", "--batch", 2, "--halo", "i16"], 2),
            (0, ["--solver", "cg", "--links", "f64"], None),
        ]:
            words = self.on_gauge("pion", "--action", "staggered", "--mass", mass, *options)
            report = self.report(words, ranks=ranks)
            exact = free_staggered_correlator((4, 2, 2, 4), mass)
            np.testing.assert_allclose(report["correlator"], exact, rtol=1e-8, atol=1e-20)
            self.assertEqual((report["action"], report["even_odd"]), ("staggered", mass != 0))

    def test_a_domain_wall_gives_the_same_however_it_is_cut_and_batched(self):
        words = self.on_gauge("pion", "--action", "dwf", "--mass", 0.5, "--ls", 2)
        whole = self.report(words)
        split = self.report([*words, "--batch", 4, "--links", "f64"], ranks=2)
        self.assertEqual((whole["solver"], whole["m5"], whole["n"]), ("cg", 1.8, 24))
        self.assertGreater(min(whole["correlator"]), 0)
        np.testing.assert_allclose(whole["correlator"], split["correlator"], rtol=1e-8)

    def test_a_solve_that_is_cut_short_has_status_three_and_no_table(self):
        done = run(*self.on_gauge("pion", "--mass", 0, "--vectors", 2, "--max-iterations", 1))
        self.assertEqual(done.returncode, 3)
        self.assertIn("did not converge", done.stdout)
        self.assertNotIn("C(t)", done.stdout)

    def test_a_terminal_gets_one_line_that_is_rewritten(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        words = self.on_gauge("pion", "--mass", 1, "--solver", "multigrid", "--vectors", 2)
        subprocess.run(
            [COMMAND, *map(str, words)], stdout=subprocess.DEVNULL, stderr=theirs, check=True
        )
        os.close(theirs)
        shown = os.read(ours, 1 << 16).decode()
        self.assertIn("\r\033[Kset-up of level 1: pass 1 of", shown)
        self.assertNotIn("\n", shown)
        self.assertTrue(shown.endswith("\r\033[K"))

    def test_bad_options_are_refused(self):
        multigrid = ["--mass", 0, "--solver", "multigrid"]
        staggered, dwf = ["--mass", 1, "--action", "staggered"], ["--mass", 1, "--action", "dwf"]
        for options, words in [
            ([], "--kappa and --mass"),
            (["--kappa", 0.1, "--mass", 0], "not both"),
            (["--kappa", 0], "--kappa"),
            (["--mass", 0, "--action", "overlap"], "--action"),
            (["--mass", 0, "--tile", "2,2"], "--tile"),
            (["--mass", 0, "--tile", 9999], "too large"),
            (["--mass", 0, "--batch", 5], "--batch"),
            (["--mass", 0, "--solver", "cg", "--links", "i16"], "--links"),
            (["--mass", 0, "--solver", "cg", "--vectors", 8], "--solver multigrid"),
            ([*multigrid, "--block", "3,2,2,2"], "block 3,2,2,2"),
            ([*multigrid, "--block", "2,2,2,2/"], "--block"),
            (["--action", "staggered", "--kappa", 0.1], "needs --mass"),
            ([*staggered, "--csw", 1], "--csw"),
            ([*staggered, "--ls", 4], "--action dwf"),
            ([*staggered, "--grid", "4,2,2,2"], "multiple of 4"),
            ([*dwf, "--solver", "multigrid"], "--action wilson"),
            ([*dwf, "--ls", 7], "--ls"),
            ([*dwf, "--m5", 5], "--m5"),
            ([*multigrid, "--levels", 9], "levels"),
            ([*multigrid, "--basis", 999], "basis"),
        ]:
            with self.subTest(options):
                self.assert_refused(self.on_gauge("pion", *options), words)


class Coarsen(OnGauge):
    def test_solve_reads_what_it_writes(self):
        folder = self.folder / "coarse"
        options = ["--mass", 0.25, "--vectors", 4, "--block", "2,1,2,2", "--out", folder]
        self.report(self.on_gauge("coarsen", *options), ranks=2)
        links, x = np.load(folder / "links.npy"), np.load(folder / "clover.npy")
        self.assertEqual((links.shape, links.dtype), ((2, 1, 2, 2, 8, 8, 8), np.complex64))

        b = np.ones((2, 1, 2, 2, 8))
        np.save(self.path("b"), b)
        files = ["--operator", folder, "--source", self.path("b"), "--out", self.out]
        self.assertTrue(self.report(["solve", *files, "--backend", BACKEND])["symmetric"])
        solution = np.load(self.out)
        self.assertLess(distance(clover(x, solution) - hop(links, solution), b), 1.1e-10)

    def test_an_output_that_cannot_be_written_is_refused_before_the_set_up(self):
        for out in (self.folder / "no" / "parent", self.out):
            self.assert_refused(self.on_gauge("coarsen", "--mass", 0, "--out", out), str(out))
        self.assert_refused(
            self.on_gauge("coarsen", "--mass", 0, "--vectors", 3, "--out", self.folder / "new"),
            "3 vectors",
        )


class Bench(Case):
    def test_each_fine_operator_checks_what_it_times(self):
        for action in [
            ["wilson", "--dagger"],
            ["staggered"],
            ["staggered", "--three-hop", "--terms", "all"],
            ["dwf", "--ls", 2, "--terms", "all", "--dagger"],
        ]:
            words = ["bench", *action, "--lattice", "2,2,2,8", "--rhs", 3, "--backend", BACKEND]
            whole = self.report(words)
            split = self.report([*words, "--precision", "f64"], ranks=2)
            self.assertLess(whole["error"], 1e-6)
            self.assertLess(split["error"], 1e-14)
            np.testing.assert_allclose(whole["fingerprint"], split["fingerprint"], atol=1e-5)
        self.assert_refused([*words, "--links", "i16"], "--links")

    def test_a_domain_thinner_than_the_halo_is_refused(self):
        words = ["bench", "staggered", "--three-hop", "--lattice", "2,2,2,4", "--backend", BACKEND]
        self.assert_refused(words, "thinner than the halo of 3", ranks=2)


@unittest.skipUnless(GAUGE.exists(), f"{GAUGE} is absent")
class AgainstOtherCodes(Case):
    def assert_reproduced(self, name, solver, **how):
        cases = json.loads((GAUGE / "correlators.json").read_text())
        case = next(each for each in cases if each["name"] == name)
        words = ["pion", "--gauge", GAUGE / case["file"], "--action", case["action"]]
        words += ["--solver", solver]
        words += [word for key, value in case["parameters"].items() for word in (f"--{key}", value)]
        ours = np.array(self.report([*words, "--backend", BACKEND], **how)["correlator"])
        self.assertLess(abs(case["scale"] * ours / case["correlator"] - 1).max(), case["tolerance"])

    def test_the_small_lattice(self):
        self.assert_reproduced("milc-l4448-wilson", "bicgstab")
        self.assert_reproduced("milc-l4448-clover", "multigrid", ranks=2)
        self.assert_reproduced("milc-l4448-staggered", "cg")
        self.assert_reproduced("milc-l4448-staggered", "cg", ranks=2)

    @unittest.skipIf(SANITIZED, "it takes too long under the sanitizers")
    def test_the_domain_wall(self):
        self.assert_reproduced("numpy-dwf", "cg")
        self.assert_reproduced("numpy-dwf", "cg", ranks=2)

    @unittest.skipIf(SANITIZED, "it takes too long under the sanitizers")
    def test_the_large_lattice(self):
        self.assert_reproduced("milc-l8888-wilson", "multigrid")
        self.assert_reproduced("milc-l8888-clover", "multigrid", ranks=2)
        self.assert_reproduced("milc-l8888-staggered", "cg")
        self.assert_reproduced("milc-l8888-staggered", "cg", ranks=2)


if __name__ == "__main__":
    main()
