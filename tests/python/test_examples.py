"""The examples, and the first lines of the manual."""

import os
import re
import sys

import numpy as np
import plain
import pytest
from plain import SITES, B, distance

import halograph

pytestmark = pytest.mark.alone


@pytest.fixture
def gauge(tmp_path):
    return plain.write_nersc(tmp_path / "config.lime")


def example(name, *words):
    done = plain.run(sys.executable, plain.SOURCE / "examples/python" / name, *words)
    assert done.returncode == 0, done.stderr
    return [line.split() for line in done.stdout.splitlines()]


def test_the_wall_pion_is_that_of_a_dense_inverse(gauge):
    rows = example("wall_pion.py", gauge, "--kappa", 0.125, "--plot", gauge.with_suffix(".png"))
    dense = halograph.Wilson(plain.U, kappa=0.125).as_scipy() @ np.eye(B.size)
    walls = np.zeros((*SITES, 12, 12))
    walls[0] = np.eye(12)
    s = np.linalg.solve(dense, walls.reshape(-1, 12)).reshape(SITES[0], -1)
    assert [float(row[1]) for row in rows] == pytest.approx((abs(s) ** 2).sum(axis=1), rel=1e-7)
    assert gauge.with_suffix(".png").read_bytes().startswith(b"\x89PNG")


def test_the_coarse_spectrum_is_that_of_the_dense_matrix(gauge):
    rows = example("coarse_spectrum.py", gauge, "--kappa", 0.125, "--count", 4)
    a = halograph.Multigrid(halograph.Wilson(plain.U, kappa=0.125)).levels[0].operator.as_scipy()
    lowest = np.sort(abs(np.linalg.eigvals(a @ np.eye(a.shape[0]))))[:4]
    assert [abs(complex(row[0])) for row in rows] == pytest.approx(lowest, rel=1e-3)
    assert all(float(row[2]) < 1e-6 for row in rows)


def test_the_readme_solves_as_the_command_does(gauge, monkeypatch):
    monkeypatch.chdir(gauge.parent)
    np.save("b.npy", B)
    names = {}
    exec(re.search("```python\n(.*?)```", (plain.SOURCE / "README.md").read_text(), re.S)[1], names)
    words = "invert --gauge config.lime --kappa 0.135 --csw 1.769 --source b.npy --out x.npy"
    done = plain.run(os.environ["HALOGRAPH_COMMAND"], *words.split())
    assert done.returncode == 0, done.stderr
    assert distance(names["x"], np.load("x.npy")) < 1e-8
