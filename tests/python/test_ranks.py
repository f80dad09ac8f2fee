"""Arrays that are divided among ranks, and what one rank alone gets wrong."""

import numpy as np
import plain
import pytest
from mpi4py import MPI
from plain import SITES, V, X, Y, distance

import halograph

several = pytest.mark.skipif(MPI.COMM_WORLD.size == 1, reason="it needs several ranks")


def test_each_rank_may_hold_just_its_own_sites(context):
    lattice = halograph.Lattice(SITES[::-1], context=context, grid=(1, context.size, 1, 1))
    mine = lattice.local
    m = halograph.CoarseOperator(Y[mine], X[mine], lattice=lattice)
    x, _ = halograph.solve(m, V[mine])
    assert x.size == V.size // context.size
    assert distance(plain.coarse(lattice.gather(x)), V) < 1e-10


def test_a_part_of_the_ranks_works_apart(context):
    comm = MPI.COMM_WORLD.Split(context.rank)
    with halograph.Context(comm, backend=plain.BACKEND) as own:
        comm.Free()
        m = halograph.CoarseOperator(Y, X, kappa=context.rank, context=own)
        assert own.size == 1
        assert distance(m @ V, plain.coarse(V, context.rank)) < 1e-14
    with pytest.raises(halograph.Error, match="closed"):
        m @ V


@pytest.mark.parametrize("comm", [MPI.COMM_NULL, 0])
def test_what_is_no_communicator_is_refused(comm):
    with pytest.raises(halograph.InvalidArgument, match="comm"):
        halograph.Context(comm)


@several
def test_a_wrong_shape_on_one_rank_is_raised_on_all(m, context):
    with pytest.raises(ValueError, match=r"this rank's sites.*on rank 1"):
        m @ (V[..., :2] if context.rank == 1 else V)
    with pytest.raises(ValueError, match="different shapes"):
        m @ (V[m.lattice.local] if context.rank == 1 else V)
    assert distance(m @ V, plain.coarse(V)) < 1e-14


@several
def test_parts_that_are_taken_for_the_whole_are_refused(context):
    with pytest.raises(ValueError, match="differs between the ranks"):
        halograph.Wilson(np.split(plain.U, context.size)[context.rank], mass=0, context=context)


def test_a_callback_that_raises_on_one_rank_ends_the_solve_on_all(context):
    m = halograph.CoarseOperator(Y, X, context=context)
    endless = halograph.Solver(m, method="mr", relaxation=1e-3, max_iterations=10**9)
    is_first = context.rank == 0
    with pytest.raises(ZeroDivisionError if is_first else halograph.Error):
        endless.solve(V, progress=lambda step: step / 0 if is_first else None)
    assert endless.solve(V, tol=0.9)[1].converged
