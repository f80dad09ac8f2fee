"""Exit status 0 means a right answer, and a failure loses nothing."""

import resource
import signal
import struct
import subprocess
import time
import unittest
from pathlib import Path

import numpy as np
from harness import BACKEND, COMMAND, SANITIZED, Case, main, one_rank_each


def heavy_correlator(slices, diagonal, hops):
    """Of a free quark on 2^3 x `slices` sites, where only the hops in time do not cancel.

    For each momentum in space the operator is `diagonal`(p) + `hops`, and the hopping series gives
    its inverse with small relative errors on every slice.
    """
    total = np.zeros(slices)
    for p in np.ndindex(2, 2, 2):
        b = np.zeros(slices)
        b[0] = 1
        x = np.zeros(slices)
        for _ in range(4 * slices):
            ahead, behind = np.append(x[1:], -x[0]), np.append(-x[-1], x[:-1])
            x = (b - hops[0] * ahead - hops[1] * behind) / diagonal(sum(p))
        total += x**2 / 8
    return total


class OnUnitLinks(Case):
    def write_links(self, slices, is_open=False):
        links = np.tile(np.eye(3, dtype=complex), (slices, 2, 2, 2, 4, 1, 1))
        links[-1, :, :, :, 0] *= not is_open
        self.file = self.folder / "links.ddalphaamg"
        plaquette = 3 * (1 - is_open / (2 * slices))
        self.file.write_bytes(struct.pack("<4id", slices, 2, 2, 2, plaquette) + links.tobytes())

    def pion(self, *options):
        return ["pion", "--gauge", self.file, "--backend", BACKEND, "--tune", "off", *options]


class SteepCorrelators(OnUnitLinks):
    def test_every_slice_is_right_with_each_solver(self):
        self.write_links(22)  # with 24, the staggered C(12) is zero
        wilson = heavy_correlator(22, lambda p: 21 + 2 * p, (-1, 0))
        wilson = 6 * (wilson + np.roll(wilson[::-1], 1))
        staggered = 3 * heavy_correlator(22, lambda _: 12, (0.5, -0.5))
        for options, exact, ranks in [
            (["--mass", 20, "--vectors", 2], wilson, None),
            (["--mass", 20, "--solver", "bicgstab"], wilson, 2),
            (["--mass", 20, "--solver", "cg", "--precision", "f32"], wilson, None),
            (["--mass", 12, "--action", "staggered"], staggered, None),
        ]:
            with self.subTest(options):
                report = self.report(self.pion(*options), ranks=ranks)
                np.testing.assert_allclose(report["correlator"], exact, rtol=1e-5)
                self.assertEqual(report["warnings"], [])

    def test_slices_past_the_precision_are_named(self):
        self.write_links(24)
        report = self.report(self.pion("--mass", 2000, "--solver", "cg", "--precision", "f32"))
        self.assertRegex(report["warnings"][0], "inaccurate for t = [89]-1[56]: f32")

    def test_an_open_boundary_gets_a_warning(self):
        self.write_links(3, is_open=True)
        report = self.report(self.pion("--mass", 1, "--solver", "cg"))
        self.assertIn("open boundary", report["warnings"][0])

    def test_a_singular_operator_has_status_three_with_multigrid_too(self):
        self.write_links(4)
        report = self.report(self.pion("--mass", -4, "--vectors", 2), status=3)
        self.assertEqual(report["status"], "singular")


class Ranges(Case):
    def scale_operator(self, factor):
        np.save(self.path("links"), factor * self.links)
        np.save(self.path("clover"), factor * self.clover)

    def test_what_f32_cannot_hold_is_refused_or_has_status_three(self):
        f32 = ["--precision", "f32"]
        self.assert_refused(self.command("apply", *f32, "--kappa", 1e40), "not finite")
        np.save(self.path("a"), 1e-44 * self.a)
        self.assert_refused(self.command("solve", *f32, "--tol", 1e-5), "too small for f32")
        np.save(self.path("a"), 1e-30 * self.a)
        self.scale_operator(1e-20)
        self.assert_refused(self.command("apply", *f32), "too small for f32")
        self.scale_operator(1e15)
        report = self.report(self.command("solve", *f32, "--tol", 1e-5), status=3)
        self.assertEqual((report["status"], self.out.read_bytes()), ("underflow", b"earlier"))

    def test_slips_on_the_command_line_are_named(self):
        for options, words in [
            (["--tol", "1e10"], "below 1"),
            (["--tol", "1D-10"], "1e-10"),
            (["--kappa", "0,125"], "0.125"),
            (["--trace", "--json"], "followed by the option --json"),
        ]:
            self.assert_refused(self.command("solve", *options), words)


class Files(OnUnitLinks):
    def test_the_output_may_replace_the_source_but_not_the_operator(self):
        words = ["apply", "--operator", self.folder, "--in", self.path("a"), "--backend", BACKEND]
        self.assert_refused([*words, "--out", self.path("clover")], "operator's clover.npy")
        self.report([*words, "--out", self.path("a")])
        np.testing.assert_allclose(np.load(self.path("a")), self.exact(self.a))

    def test_ranks_may_read_copies_of_a_file_but_not_different_ones(self):
        def solve_from(second):
            ranks = []
            for rank, source in enumerate([self.a, second]):
                (home := self.folder / str(rank)).mkdir(exist_ok=True)
                np.save(home / "b.npy", source)
                files = ["--operator", self.folder, "--source", "b.npy", "--out", self.out]
                ranks.append(["env", "-C", home, COMMAND, "solve", *files, "--backend", BACKEND])
            launch = one_rank_each(*ranks)
            return subprocess.run(launch, capture_output=True, text=True, timeout=300, check=False)

        done = solve_from(self.b)
        self.assertEqual((done.returncode, self.out.exists()), (2, False))
        self.assertRegex(done.stderr, "b.npy.* different")
        self.assertEqual(solve_from(self.a).returncode, 0)

    def test_standard_output_that_is_lost_is_an_error(self):
        self.write_links(2)
        with Path("/dev/full").open("w") as full:
            words = [COMMAND, "gauge", self.file]
            done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, check=False)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"cannot write to standard output", done.stderr)

    def test_a_signal_leaves_the_old_pair_or_the_new_and_no_draft(self):
        self.write_links(8)
        out = self.folder / "coarse"
        out.mkdir()
        words = ["coarsen", "--gauge", self.file, "--mass", 1, "--vectors", 2, "--out", out]
        for number in (signal.SIGINT, signal.SIGTERM):
            for name in ("links.npy", "clover.npy"):
                (out / name).write_bytes(b"old")
            with subprocess.Popen(
                [COMMAND, *map(str, words), "--backend", BACKEND, "--json"],
                stdout=subprocess.DEVNULL,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            ) as process:
                while process.poll() is None and len(list(out.iterdir())) < 4:  # two drafts
                    time.sleep(0)
                process.send_signal(number)
            self.assertIn(process.returncode, (0, -number))
            self.assertEqual(sorted(p.name for p in out.iterdir()), ["clover.npy", "links.npy"])
            self.assertEqual(len({path.read_bytes() == b"old" for path in out.iterdir()}), 1)


@unittest.skipIf(SANITIZED or BACKEND != "cpu", "these reserve more than any such limit")
class Limits(OnUnitLinks):
    def test_a_limit_on_address_space_ends_in_a_message(self):
        self.write_links(4)
        words = [COMMAND, *map(str, self.pion("--mass", 1, "--tile", 4, "--max-iterations", 1))]

        def status_under(mebibytes):
            done = subprocess.run(
                [*words, "--solver", "cg", "--batch", "12"],
                capture_output=True,
                text=True,
                check=False,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20,) * 2),
            )
            self.assertIn(done.returncode, (1, 3), f"{mebibytes} MiB: {done.stderr}")
            return done

        # Down from where it fits, until StarPU's threads do not. CUDA's libraries take over 1 GiB.
        enough = next(size for size in range(1536, 1 << 16, 256) if status_under(size).stdout)
        messages = []
        for size in range(enough, 0, -24):
            messages.append(status_under(size).stderr)
            if "threads" in messages[-1]:
                break
        self.assertTrue(any("no room for" in message for message in messages[:-1]))


if __name__ == "__main__":
    main()
