import numpy as np
import plain
import pytest
from mpi4py import MPI
from plain import G5, MASS, SITES, B, U, V, X, Y, distance, noise

import halograph


def test_the_coarse_operator_and_its_terms(m):
    assert distance(m @ V, plain.coarse(V)) < 1e-14
    assert distance(m.apply(V, terms="clover"), plain.coarse(V, kappa=0)) < 1e-14
    w = noise(6, *V.shape)
    assert np.vdot(m.apply(w, dagger=True), V) == pytest.approx(np.vdot(w, plain.coarse(V)))
    m.kappa, m.twisted_mass = 0.5, 0.25
    assert (m.kappa, m.twisted_mass, m.is_symmetric) == (0.5, 0.25, False)
    assert distance(m @ V, plain.coarse(V, 0.5) + 0.25j * np.repeat([1, -1], 2) * V) < 1e-14


def test_coarse_links_come_back_as_they_went_in(m, folder):
    m.set_links(2 * Y, X)
    links, clover = m.to_numpy()
    assert np.array_equal(m.lattice.gather(links), 2 * Y)
    assert np.array_equal(clover, X[m.lattice.local])
    m.save(folder)
    assert np.array_equal(np.load(folder / "links.npy"), 2 * Y)


def test_lower_precisions(context):
    m = halograph.CoarseOperator(Y, X, precision="f32", link_precision="i16", context=context)
    assert (m @ V).dtype == m.dtype == np.complex64
    assert 1e-6 < distance(m @ V, plain.coarse(V)) < 1e-4
    assert halograph.solve(m, V)[1].true_residual <= 1e-6


def test_wilson_follows_its_parameters(context):
    d = halograph.Wilson(U, kappa=0.125, twisted_mass=0.1, context=context)
    assert distance(d @ B, plain.wilson(B, 0) + 0.1j * G5 * B) < 1e-14
    d.kappa, d.twisted_mass = 0.1, 0
    d.set_links(plain.gauge(7))
    assert (d.mass, d.kappa, d.twisted_mass) == (1, 0.1, 0)
    assert distance(d @ B, plain.wilson(B, 1, plain.gauge(7))) < 1e-14


def test_wilson_takes_phases_and_a_clover_term(context):
    blocks = noise(8, *SITES, 2, 6, 6)
    blocks += blocks.conj().swapaxes(-1, -2)
    d = halograph.Wilson(U, mass=MASS, theta=(1, 0, 0, 0), clover=blocks, context=context)
    turned = U * np.exp(1j * np.pi * np.array([1, 0, 0, 0]) / SITES[3])[:, None, None]
    term = np.einsum("...ij,...j->...i", blocks, B.reshape(*SITES, 2, 6)).reshape(B.shape)
    assert distance(d @ B, plain.wilson(B, u=turned) + term) < 1e-14


def test_staggered(context):
    v = B[..., :3]
    d = halograph.Staggered(U, mass=0.3, context=context)
    assert distance(d @ v, plain.staggered(v, 0.3)) < 1e-14
    assert distance(plain.staggered(halograph.solve(d, v)[0], 0.3), v) < 1e-10
    lattice = halograph.Lattice(SITES[::-1], context=context, grid=(1, 1, 1, context.size))
    long = 0.1 * plain.gauge(7)
    long[..., :3, :, :] = 0  # space is too short for three hops
    d = halograph.Staggered(U, mass=0.3, long_links=long, lattice=lattice)
    assert distance(d @ v, plain.staggered(v, 0.3) + plain.staggered(v, 0, long, 3)) < 1e-14


def test_domain_wall(context):
    d = halograph.DomainWall(U, mass=0.3, m5=1.2, ls=4, context=context)
    v = noise(9, 2, 4, *SITES, 12)
    assert distance(d @ v, np.array([plain.domain_wall(each, 0.3, 1.2) for each in v])) < 1e-14
    b = d.embed(B)
    assert np.array_equal(b, [(G5 > 0) * B, 0 * B, 0 * B, (G5 < 0) * B])
    x, _ = halograph.solve(d, b, tol=1e-8)
    assert distance(plain.domain_wall(x, 0.3, 1.2), b) < 1e-8
    assert np.array_equal(d.extract(x), (G5 < 0) * x[0] + (G5 > 0) * x[-1])


def test_a_gauge_file_gives_its_links(context, folder):
    path = folder / "gauge é"
    if context.rank == 0:
        plain.write_nersc(path)
    MPI.COMM_WORLD.barrier()
    assert np.array_equal(halograph.read_gauge(path), U)
    file = halograph.GaugeFile(str(path), context=context)
    assert (file.format, file.extents, file.verified) == ("nersc", SITES[::-1], ("checksum",))
    d = halograph.Wilson(file, mass=MASS, context=context)
    assert np.array_equal(file.read(d.lattice), U[d.lattice.local])
    assert d.plaquette == pytest.approx(file.plaquette)
    assert distance(d @ B, plain.wilson(B)) < 1e-14


def test_a_bad_gauge_file_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"absent.*No such file"):
        halograph.read_gauge(tmp_path / "absent")
    with pytest.raises(halograph.InvalidArgument, match="No such file"):
        halograph.read_gauge(tmp_path / "not UTF-8 \udcff")
    path = plain.write_nersc(tmp_path / "damaged")
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    with pytest.raises(halograph.InvalidArgument, match="checksum"):
        halograph.read_gauge(path)
    with pytest.warns(RuntimeWarning, match="checksum"):
        assert distance(halograph.read_gauge(path, ignore_mismatch=True), U) < 1e-14


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "one of kappa and mass"),
        ({"kappa": 0}, "kappa is 0"),
        ({"mass": float("nan")}, "mass"),
        ({"mass": "light"}, "mass cannot be 'light'"),
        ({"mass": 0, "theta": (1, 2)}, "theta cannot be"),
        ({"mass": 0, "time_boundary": "closed"}, "must be one of 'antiperiodic'"),
    ],
)
def test_a_bad_option_is_named(context, options, words):
    with pytest.raises(halograph.InvalidArgument, match=words):
        halograph.Wilson(U, context=context, **options)


def test_links_that_are_refused_change_nothing(m):
    with pytest.raises(halograph.InvalidArgument, match="finite"):
        m.set_links(Y, np.full(X.shape, np.inf))
    assert distance(m @ V, plain.coarse(V)) < 1e-14
