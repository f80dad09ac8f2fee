"""Propagators, saved set-ups and twisted quarks, through the command."""

import json
import os
import resource
import struct
import subprocess
import unittest

import numpy as np
from harness import BACKEND, COMMAND, SANITIZED, SHARED, Case, distance, main, run

DATA = SHARED / "data"
GAMMAS = np.array(
    [
        [[0, 0, 0, 1j], [0, 0, 1j, 0], [0, -1j, 0, 0], [-1j, 0, 0, 0]],
        [[0, 0, 0, -1], [0, 0, 1, 0], [0, 1, 0, 0], [-1, 0, 0, 0]],
        [[0, 0, 1j, 0], [0, 0, 0, -1j], [-1j, 0, 0, 0], [0, 1j, 0, 0]],
        [[0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 0], [0, 1, 0, 0]],
    ]
)


def shifted(links, v, mu):
    """From x + mu and from x - mu, for a v of shape (R, T, Z, Y, X, spin, colour)."""
    u = links[..., mu, :, :]
    ahead = np.einsum("tzyxij,rtzyxsj->rtzyxsi", u, np.roll(v, -1, 4 - mu))
    return ahead, np.roll(np.einsum("tzyxji,rtzyxsj->rtzyxsi", u.conj(), v), 1, 4 - mu)


def wilson(links, x, mass, twist=0.0, theta=(0, 0, 0, 0)):
    """With antiperiodic time."""
    links = links * np.exp(1j * np.pi * np.divide(theta, links.shape[3::-1]))[:, None, None]
    links[-1, ..., 3, :, :] *= -1
    v = x.reshape(-1, *links.shape[:4], 4, 3)
    out = (4 + mass + 1j * twist * np.array([[1], [1], [-1], [-1]])) * v
    for mu, gamma in enumerate(GAMMAS):
        ahead, behind = shifted(links, v, mu)
        out -= 0.5 * ((np.eye(4) - gamma) @ ahead + (np.eye(4) + gamma) @ behind)
    return out.reshape(x.shape)


class OnRoughGauge(Case):
    """Links on 4 x 2 x 2 x 8 sites that are a rotation away from constant ones."""

    SITES = (8, 2, 2, 4)

    def setUp(self):
        super().setUp()
        self.random = np.random.default_rng(2)
        self.file = self.folder / "a field"
        self.gauge = self.write_gauge()
        self.setup = self.folder / "a set-up"

    def noise(self, *shape):
        return self.random.normal(size=(*shape, 2)) @ np.array([1, 1j])

    def write_gauge(self, is_open=False):
        g, _ = np.linalg.qr(self.noise(*self.SITES, 3, 3))
        links = np.stack([g @ np.roll(g, -1, a).conj().swapaxes(-1, -2) for a in range(4)], 4)
        links[-1, :, :, :, 0] *= not is_open
        plaquette = 3 * (1 - is_open / (2 * self.SITES[0]))
        self.file.write_bytes(struct.pack("<4id", *self.SITES, plaquette) + links.tobytes())
        return links[..., ::-1, :, :]

    def on_gauge(self, name, *options):
        return [name, "--gauge", self.file, "--mass", 0.1, "--backend", BACKEND, *options]

    def invert(self, *options):
        return self.on_gauge("invert", "--source", self.path("b"), "--out", self.out, *options)


class Invert(OnRoughGauge):
    def test_any_number_of_sources_is_solved_in_batches(self):
        b = self.noise(7, *self.SITES, 12)
        b[2] = 0
        np.save(self.path("b"), b)
        theta = (0.3, 0, -1, 0.5)
        options = ["--twisted-mass", -0.2, "--theta", ",".join(map(str, theta)), "--vectors", 4]
        done = run(*self.invert(*options, "--batch", 3), ranks=2)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stderr, "(?s)sources 1 to 3 of 7.*sources 7 to 7 of 7")
        self.assertLess(distance(wilson(self.gauge, np.load(self.out), 0.1, -0.2, theta), b), 1e-10)

    def test_one_source_may_be_real_in_fortran_order_and_be_replaced(self):
        b = np.asfortranarray(self.noise(*self.SITES, 12).real, np.float32)
        np.save(self.path("b"), b)
        self.out = self.path("b")
        report = self.report(self.invert("--vectors", 4))
        self.assertLess(distance(wilson(self.gauge, np.load(self.out), 0.1), b), 1e-10)
        pion = self.report(self.on_gauge("pion", "--vectors", 4))
        self.assertEqual(set(pion) - set(report), {"correlator"})

    def test_points_give_pions_correlator_for_each_action(self):
        for action, n in (("wilson", 12), ("staggered", 3), ("dwf", 12)):
            options = ["--action", action, "--solver", "cg", "--theta", "1,0,0,0"]
            options += ["--ls", 2] if action == "dwf" else []
            b = np.zeros((n, *self.SITES, n))
            b[:, 5, 1, 0, 3] = np.eye(n)
            np.save(self.path("b"), b)
            self.report(self.invert(*options))
            slices = (abs(np.load(self.out)) ** 2).sum((0, 2, 3, 4, 5))
            report = self.report(self.on_gauge("pion", *options, "--source-site", "3,0,1,5"))
            np.testing.assert_allclose(report["correlator"], np.roll(slices, -5), 1e-8)

    def test_an_open_boundary_is_taken_from_the_links(self):
        self.write_gauge(is_open=True)
        report = self.report(self.on_gauge("pion", "--vectors", 4, "--source-site", "0,0,0,3"))
        self.assertEqual((report["time_boundary"], report["warnings"]), ("open", []))
        self.assertEqual([t for t, c in enumerate(report["correlator"]) if c == 0], [4, 5])
        self.assert_refused(self.on_gauge("pion", "--source-site", "0,0,0,7"), "open boundary")
        np.save(self.path("b"), self.noise(*self.SITES, 12))
        self.assertIn(
            "not zero on the open", self.report(self.invert("--solver", "cg"))["warnings"][0]
        )

    def test_a_failure_keeps_the_old_file_and_no_convergence_writes_the_iterate(self):
        b = self.noise(3, *self.SITES, 12)
        np.save(self.path("b"), b)
        self.report(self.invert("--solver", "cg", "--max-iterations", 9), status=3)
        self.assertLess(distance(wilson(self.gauge, np.load(self.out), 0.1), b), 0.9)
        b[2, 1, 0, 0, 3, 5] = np.nan
        np.save(self.path("b"), b)
        self.assert_refused(
            self.invert("--solver", "cg", "--batch", 1, "--json"), "vector 2", "3,0,0,1"
        )

    def test_what_does_not_fit_is_refused_before_the_work(self):
        np.save(self.path("b"), np.ones((4, 2, 2, 8, 12)))
        self.assert_refused(self.invert(), "(4,2,2,8,12)", "must have (8,2,2,4,12)", ranks=2)
        np.save(self.path("b"), np.ones((*self.SITES, 12)))
        self.assert_refused(self.invert("--save-setup", self.out), "would replace the solutions")
        self.assert_refused(self.invert("--save-setup", self.file), "would replace the gauge file")
        self.assert_refused(self.invert("--save-setup", self.folder / "no" / "file"), "No such")
        self.assert_refused(self.invert("--solver", "cg", "--load-setup", self.out), "multigrid")
        self.assert_refused(self.invert("--action", "dwf", "--twisted-mass", 1), "takes no")
        self.assert_refused(self.invert("--theta", "0,0,1"), "four finite numbers")
        self.assert_refused(self.on_gauge("pion", "--source-site", "0,2,0,0"), "outside")

    @unittest.skipIf(SANITIZED or BACKEND != "cpu", "it measures the host's memory")
    def test_memory_does_not_grow_with_the_sources(self):
        def peak(count):
            b = np.lib.format.open_memmap(self.path("b"), "w+", complex, (count, 8, 8, 8, 8, 12))
            del b
            arguments = self.invert("--tile", "2,4,4,1", "--solver", "cg", "--batch", 4, "--json")
            with subprocess.Popen([COMMAND, *map(str, arguments)], stdout=subprocess.PIPE) as child:
                self.assertTrue(json.load(child.stdout)["converged"])
                return 1024 * os.wait4(child.pid, 0)[2].ru_maxrss

        few = peak(4)
        self.assertLess(peak(104) - few, 0.25 * self.out.stat().st_size)


class Links(OnRoughGauge):
    def test_gauge_writes_them_from_any_number_of_ranks(self):
        self.report(["gauge", self.file, "--out", self.out, "--backend", BACKEND], ranks=2)
        np.testing.assert_array_equal(np.load(self.out), self.gauge)
        self.assert_refused(["gauge", self.file, "--out", self.file], "would replace")

    def test_bench_drift_keeps_a_set_up_in_four_ways(self):
        options = ["--steps", 2, "--solves", 1, "--vectors", 4]
        report = self.report(["bench", *self.on_gauge("drift", *options)])
        self.assertEqual(report["improve"]["calls"], ["improve"] * 2)
        self.assertEqual(len(report["maintain"]["iterations"]), 3)
        self.assertTrue(1 - 1e-12 < report["plaquettes"][0] > report["plaquettes"][2] > 0.9)


class SavedSetup(OnRoughGauge):
    def test_the_file_is_as_documented_and_serves_other_ranks(self):
        options = ["--block", "2,2,2,2", "--vectors", 6, "--save-setup", self.setup]
        made = self.report(self.on_gauge("pion", *options), ranks=2)
        header = json.loads(self.setup.read_bytes()[:4096])
        self.assertEqual((header["format"], header["version"]), ("halograph set-up", 1))
        fine = {"lattice": [4, 2, 2, 8], "n": 12, "block": [2, 2, 2, 2], "vectors": 6, "modes": 0}
        self.assertEqual(header["levels"][0], fine)
        stored = np.fromfile(self.setup, "<f2", offset=4096).reshape(6, -1, 12, 2) @ np.array(
            [1, 1j]
        )
        self.assertAlmostEqual((abs(stored) ** 2).mean(), 1, 3)
        is_even = np.indices(self.SITES).sum(0) % 2 == 0

        def image(on_even):
            v = np.zeros((6, *self.SITES, 12), complex)
            v[:, is_even] = on_even
            v[:, ~is_even] = -wilson(self.gauge, v, 0.1)[:, ~is_even] / 4.1
            return np.linalg.norm(wilson(self.gauge, v, 0.1))

        # They are near-null only with the sites in this order.
        self.assertLess(image(stored), 0.5 * image(np.roll(stored, 1, 1)))

        loaded = self.report(self.on_gauge("pion", "--load-setup", self.setup))
        self.assertEqual(loaded["warnings"], [])
        self.assertAlmostEqual(loaded["iterations"], made["iterations"], delta=1)
        self.write_gauge()
        stale = self.report(self.on_gauge("pion", "--load-setup", self.setup))
        self.assertIn("other links", stale["warnings"][0])
        np.testing.assert_allclose(stale["correlator"], made["correlator"], 1e-7)
        self.assert_refused(
            self.on_gauge("pion", "--load-setup", self.setup, "--tile", 2, "--json"),
            "lattice 4,2,2,8",
        )

    @unittest.skipIf(BACKEND != "cpu", "the limit would hit CUDA's own files")
    def test_a_save_that_runs_out_of_room_leaves_the_old_file(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 19, 1 << 19))

        self.setup.write_bytes(b"earlier")
        before = sorted(self.folder.iterdir())
        options = ["--tile", "2,4,4,1", "--vectors", 8, "--setup-passes", 1, "--block", "4,4,4,4"]
        done = subprocess.run(
            [COMMAND, *map(str, self.on_gauge("pion", *options, "--save-setup", self.setup))],
            preexec_fn=limit,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertNotEqual(done.returncode, 0)
        self.assertIn(f"{self.setup}: ", done.stderr)
        self.assertEqual(self.setup.read_bytes(), b"earlier")
        self.assertEqual(sorted(self.folder.iterdir()), before)


@unittest.skipUnless((DATA / "twisted").exists(), f"{DATA / 'twisted'} is absent")
class OtherCodes(Case):
    def cases(self, folder):
        listed = json.loads((DATA / folder / "correlators.json").read_text())
        return {case["name"]: case for case in listed}

    def test_nissas_twisted_pions(self):
        cases = self.cases("twisted")
        self.assertEqual(len(cases), 6)
        setup = self.folder / "set-up"
        for name, case in cases.items():
            with self.subTest(name):
                given = case["parameters"]
                options = ["--kappa", given["kappa"], "--twisted-mass", given["mu"]]
                options += ["--source-site", f"0,0,0,{given['t0']}", "--backend", BACKEND]
                options += ["--load-setup" if setup.exists() else "--save-setup", setup]
                report = self.report(["pion", "--gauge", DATA / "twisted" / case["file"], *options])
                np.testing.assert_allclose(report["correlator"], case["correlator"], 1e-7)

    def test_chromas_anisotropic_pions_from_smeared_sources(self):
        for name, ranks in (("chroma-wilson-aniso", None), ("chroma-clover-aniso", 2)):
            case = self.cases("gauge")[name]
            given, file = dict(case["parameters"]), DATA / "gauge" / case["file"]
            self.report(["gauge", file, "--out", self.out])
            links = np.load(self.out)
            b = np.zeros((12, *links.shape[:4], 4, 3), complex)
            b[:, 0, 0, 0, 0] = np.eye(12).reshape(12, 4, 3)
            steps = given.pop("smear_steps")
            for _ in range(steps):
                b += (sum(sum(shifted(links, b, mu)) for mu in range(3)) - 6 * b) / steps
            np.save(self.path("b"), b.reshape(*b.shape[:5], 12))
            options = [word for k, v in given.items() for word in ("--" + k.replace("_", "-"), v)]
            options += ["--source", self.path("b"), "--out", self.out, "--backend", BACKEND]
            self.report(["invert", "--gauge", file, "--vectors", 8, *options], ranks=ranks)
            slices = (abs(np.load(self.out)) ** 2).sum((0, 2, 3, 4, 5))
            np.testing.assert_allclose(slices, case["correlator"], case["tolerance"])


if __name__ == "__main__":
    main()
