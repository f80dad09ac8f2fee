"""Every test runs on all ranks of the launcher, in the backend that $HALOGRAPH_BACKEND names."""

import os
import tempfile
from pathlib import Path

import plain
import pytest
from mpi4py import MPI

import halograph


def pytest_configure(config):
    config.addinivalue_line("markers", "alone: it starts processes, so it runs on one rank only")


def pytest_runtest_setup(item):
    if item.get_closest_marker("alone") and MPI.COMM_WORLD.size > 1:
        pytest.skip("it runs on one rank")


@pytest.fixture(scope="session", autouse=True)
def context():
    os.environ["HALOGRAPH_TUNE"] = "off"
    try:
        return halograph.Context(MPI.COMM_WORLD, backend=plain.BACKEND, timeout=120)
    except halograph.Error as error:
        if "has no GPU" not in str(error):
            raise
        pytest.exit(f"skipped: {error}", plain.SKIPPED)


@pytest.fixture
def tmp_path():
    """In place of pytest's own, whose removal of earlier runs' folders is a race between ranks."""
    with tempfile.TemporaryDirectory(prefix="halograph-test-") as path:
        yield Path(path)


@pytest.fixture
def folder(tmp_path):
    """The same on all ranks."""
    yield MPI.COMM_WORLD.bcast(tmp_path)
    MPI.COMM_WORLD.barrier()


@pytest.fixture
def m(context):
    return halograph.CoarseOperator(plain.Y, plain.X, context=context)


@pytest.fixture(scope="session")
def d(context):
    return halograph.Wilson(plain.U, mass=plain.MASS, context=context)


@pytest.fixture(scope="session")
def multigrid(d):
    coarsening = halograph.Coarsening(block=(2, 2, 2, 2), vectors=4)
    return halograph.Multigrid(d, coarsenings=[coarsening], link_precision="f32")
