"""Runs the command as a user would, on files that numpy writes.

$HALOGRAPH_COMMAND is the command, $HALOGRAPH_BACKEND is cpu or cuda, and $HALOGRAPH_MPIEXEC is
the launcher up to the number of ranks.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

SKIPPED = 77
COMMAND = os.environ["HALOGRAPH_COMMAND"]
BACKEND = os.environ.get("HALOGRAPH_BACKEND", "cpu")
MPIEXEC = shlex.split(os.environ.get("HALOGRAPH_MPIEXEC", "mpiexec -n"))
SANITIZED = os.environ.get("HALOGRAPH_SANITIZED") == "1"
SHARED = Path(os.environ.get("HALOGRAPH_TEST_DATA", Path(__file__).parents[3] / "shared"))

LATTICE = (6, 2, 4, 2)  # t, z, y, x
N = 4


def run(*arguments, ranks=None, env=None, launcher=MPIEXEC):
    launch = [*launcher, str(ranks)] if ranks else []
    return subprocess.run(
        [*launch, COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=300,
        env=env,
        check=False,
    )


def one_rank_each(*commands):
    """The launcher's words. Its own colon for this crashes in Debian 13's Open MPI 5.0.7."""
    cases = [f"{i}) exec {shlex.join(map(str, words))};;" for i, words in enumerate(commands)]
    script = f"case ${{PMIX_RANK:-$PMI_RANK}} in {' '.join(cases)} esac"
    return [*MPIEXEC, str(len(commands)), "sh", "-c", script]


def distance(values, exact):
    return np.linalg.norm(values - exact) / np.linalg.norm(exact)


def hop(links, v, dagger=False):
    out = 0
    for mu in range(4):
        forward, backward = (mu, 4 + mu) if dagger else (4 + mu, mu)
        out += np.einsum("...ij,...j", links[..., forward, :, :], np.roll(v, -1, 3 - mu))
        out += np.roll(np.einsum("...ji,...j", links[..., backward, :, :].conj(), v), 1, 3 - mu)
    return out


def clover(x, v, dagger=False):
    return np.einsum("...ji,...j", x.conj(), v) if dagger else np.einsum("...ij,...j", x, v)


class Case(unittest.TestCase):
    """A small, well-conditioned operator and two vectors, in a folder of their own."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="halograph test ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.out = self.folder / "out.npy"
        random = np.random.default_rng(1)

        def noise(*site):
            return random.normal(size=(*LATTICE, *site, 2)) @ np.array([1, 1j])

        self.links = 0.1 * noise(8, N, N)
        self.clover = 0.1 * noise(N, N) + 2 * np.eye(N)
        self.a, self.b = noise(N), noise(N)
        for name in ("links", "clover", "a", "b"):
            np.save(self.path(name), getattr(self, name))

    def path(self, name):
        return self.folder / f"{name}.npy"

    def exact(self, v, kappa=1):
        return clover(self.clover, v) - kappa * hop(self.links, v)

    def command(self, name, *options):
        given = "--in" if name == "apply" else "--source"
        files = ["--operator", self.folder, given, self.path("a"), "--out", self.out]
        return [name, *files, "--backend", BACKEND, *options]

    def report(self, arguments, status=0, **how):
        done = run(*arguments, "--json", **how)
        self.assertEqual(done.returncode, status, done.stderr)
        return json.loads(done.stdout)

    def applied(self, *options, **how):
        self.report(self.command("apply", *options), **how)
        return np.load(self.out)

    def assert_refused(self, arguments, *words, ranks=None, env=None):
        """Status 2 and one line with `words` on each rank, and no file changed or left behind."""
        self.out.write_bytes(b"earlier")
        before = sorted(self.folder.iterdir())
        done = run(*arguments, ranks=ranks, env=env)
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertEqual(done.stdout, "")
        lines = done.stderr.splitlines()
        if ranks:  # the launcher has its own say
            lines = [line for line in lines if line.startswith("halograph: ")]
        self.assertEqual(len(lines), ranks or 1, done.stderr)
        for line in lines:
            for word in words:
                self.assertIn(word, line)
        self.assertEqual(self.out.read_bytes(), b"earlier")
        self.assertEqual(sorted(self.folder.iterdir()), before)


def main():
    cache = tempfile.TemporaryDirectory(prefix="halograph tuning ")  # not the user's
    os.environ["HALOGRAPH_TUNE_CACHE"] = cache.name
    if BACKEND == "cuda":
        probe = run("example", "--lattice", "1,1,1,1", "--backend", "cuda")
        if "has no GPU" in probe.stderr:
            print("skipped:", probe.stderr)
            sys.exit(SKIPPED)
    with cache:
        unittest.main(verbosity=2)
