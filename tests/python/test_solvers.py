import io

import numpy as np
import plain
import pytest
import scipy.sparse.linalg as sla
from plain import G5, MASS, B, U, V, X, Y, distance, noise
from tqdm import tqdm

import halograph


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"even_odd": False},
        {"deflate": 4},
        *({"method": method} for method in ("ca-gcr", "bicgstab", "mr", "cgnr", "direct")),
    ],
    ids=str,
)
def test_a_solve_reports_its_true_residual(m, options):
    x, report = halograph.solve(m, V, tol=1e-9, **options)
    assert report.converged and len(report.history) == report.iterations + 1
    assert distance(plain.coarse(x), V) == pytest.approx(report.true_residual, abs=1e-14)
    assert report.true_residual <= 1e-9


def test_a_solver_is_used_again_and_follows_its_operator(m):
    solver = halograph.Solver(m, tol=1e-12)
    rough, first = solver.solve(V, tol=1e-3)
    assert 1e-6 < first.true_residual <= 1e-3
    _, whole = solver.solve(V)
    guess = rough.copy()
    x, rest = solver.solve(V, x0=guess)
    assert rest.iterations < whole.iterations and np.array_equal(guess, rough)
    assert distance(plain.coarse(x), V) < 1.1e-12
    m.kappa = 0.5
    assert distance(plain.coarse(solver.solve(V)[0], 0.5), V) < 1.1e-12


def test_a_cheaper_operator_and_a_preconditioner(m, context):
    cheap = halograph.CoarseOperator(Y, X, precision="f32", context=context)
    smoother = halograph.Solver(cheap, method="mr", fixed_steps=4, even_odd=False)
    x, report = halograph.solve(m, V, inner=cheap, preconditioner=smoother)
    assert distance(plain.coarse(x), V) < 1e-10
    assert report.iterations < halograph.solve(m, V, even_odd=False)[1].iterations / 2


def test_sources_go_in_batches_and_each_has_a_report(m):
    b = noise(6, 5, *V.shape)
    b[1] = 0
    with tqdm(file=io.StringIO()) as bar:
        x, report = halograph.solve(m, b, batch=2, progress=bar.update)
    assert distance(plain.coarse(x), b) < 1e-10
    steps = [each.iterations for each in report.sources]
    assert [n > 0 for n in steps] == [True, False, True, True, True]
    assert bar.n == steps[0] + max(steps[2:4]) + steps[4]


def test_a_failure_is_reported_and_warned_of(m):
    with pytest.warns(RuntimeWarning, match="iteration limit"):
        x, report = halograph.solve(m, V, max_iterations=2)
    assert (report.converged, report.iterations) == (False, 2)
    assert distance(plain.coarse(x), V) == pytest.approx(report.true_residual)
    with pytest.warns(RuntimeWarning, match="not finite"):
        assert not halograph.solve(m, np.array([V, np.nan * V]))[1].converged
    m.set_links(Y, 0 * X)
    with pytest.warns(RuntimeWarning, match="even_odd=False"):
        assert halograph.solve(m, V)[1].status == "singular"


def test_multigrid_takes_fewer_steps_and_solves_each_system(d, multigrid):
    steps = []
    x, report = multigrid.solve(B, tol=1e-10, progress=steps.append)
    assert distance(plain.wilson(x), B) < 1e-10
    assert sum(steps) == steps[-1].iterations == report.iterations
    assert report.iterations < halograph.solve(d, B)[1].iterations / 2
    x, _ = multigrid.solve(B, dagger=True)
    assert distance(G5 * plain.wilson(G5 * x), B) < 1e-10
    x, _ = multigrid.solve(B, normal=True)
    assert distance(G5 * plain.wilson(G5 * plain.wilson(x)), B) < 1e-8


def test_a_level_is_the_galerkin_product(d, multigrid):
    (level,) = multigrid.levels
    p = level.transfer
    assert (level.coarsening.vectors, p.block, p.coarse_shape) == (4, (2,) * 4, (4, 1, 2, 1, 8))
    v = noise(6, *p.coarse_shape)
    assert distance(p.restrict(p.prolong(v)), v) < 1e-5
    for coarse in (level.operator, p.coarsen(d)):
        assert distance(coarse @ v, p.restrict(plain.wilson(p.prolong(v)))) < 1e-5


def test_a_transfer_from_the_callers_vectors(m):
    vectors = noise(6, 2, *V.shape)
    p = halograph.Transfer(m, vectors, block=(2, 2, 2, 2))
    assert distance(p.prolong(p.restrict(vectors)), vectors) < 1e-13
    columns = p.as_scipy() @ np.eye(np.prod(p.coarse_shape))
    galerkin = p.as_scipy().H @ (m.as_scipy() @ columns)
    assert distance(p.coarsen(m).as_scipy() @ np.eye(len(galerkin)), galerkin) < 1e-13


def test_a_set_up_is_saved_loaded_and_kept_up(context, multigrid, folder):
    multigrid.save(folder / "setup")
    d = halograph.Wilson(U, mass=MASS, context=context)
    passes = []
    loaded = halograph.Multigrid(d, load=folder / "setup", progress=passes.append)
    assert not passes
    assert abs(loaded.solve(B)[1].iterations - multigrid.solve(B)[1].iterations) <= 1
    d.set_links(plain.gauge(7))
    with pytest.warns(RuntimeWarning, match="other links"):
        halograph.Multigrid(d, load=folder / "setup")
    p, v = loaded.levels[0].transfer, noise(6, *loaded.levels[0].transfer.coarse_shape)
    for keep_up in (loaded.update, loaded.improve, loaded.renew, loaded.maintain):
        d.mass += 0.1
        keep_up()
        assert distance(loaded.levels[0].operator @ v, p.restrict(d @ p.prolong(v))) < 1e-3


def test_multigrid_on_a_coarse_operator(m):
    passes = []
    coarsening = halograph.Coarsening(vectors=2, setup_passes=2)
    x, _ = halograph.Multigrid(m, coarsenings=[coarsening], progress=passes.append).solve(V)
    assert distance(plain.coarse(x), V) < 1e-10
    assert [(each, each.level, each.number) for each in passes] == [(1, 1, 1), (1, 1, 2)]


def test_scipy_takes_an_operator_and_its_adjoint(m):
    a = m.as_scipy()
    assert isinstance(a, sla.LinearOperator) and a.shape == (V.size, V.size)
    x = sla.lsqr(a, V.ravel(), atol=1e-12, btol=1e-12)[0]
    assert distance(plain.coarse(x.reshape(V.shape)), V) < 1e-10


@pytest.mark.parametrize(("method", "gain"), [(sla.gcrotmk, 3), (sla.bicgstab, 3), (sla.gmres, 1)])
def test_scipy_takes_the_cycle_as_a_preconditioner(d, multigrid, method, gain):
    """GMRES takes it for linear, and so gains less."""

    def products(cycle):
        seen = []
        a = sla.LinearOperator(
            (B.size, B.size), lambda v: seen.append(1) or d.as_scipy() @ v, dtype=complex
        )
        x, failure = method(a, B.ravel(), M=cycle, rtol=1e-9, atol=0)
        assert failure == 0 and distance(plain.wilson(x.reshape(B.shape)), B) < 2e-9
        return len(seen)

    assert products(multigrid.as_scipy()) < products(None) / gain
