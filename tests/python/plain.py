"""Small fields, and the operators in plain NumPy."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

SKIPPED = 77
BACKEND = os.environ.get("HALOGRAPH_BACKEND", "cpu")
SOURCE = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("HALOGRAPH_TEST_DATA", SOURCE.parent / "shared"))

SITES = (8, 2, 4, 2)  # t, z, y, x
N = 4
MASS = -0.2


def noise(seed, *shape):
    return np.random.default_rng(seed).normal(size=(*shape, 2)) @ np.array([1, 1j])


def gauge(seed):
    q, r = np.linalg.qr(np.eye(3) + 0.2 * noise(seed, *SITES, 4, 3, 3))
    u = q * np.sign(np.einsum("...ii->...i", r).real)[..., None, :]
    return u / np.linalg.det(u)[..., None, None] ** (1 / 3)


U = gauge(1)
Y = 0.1 * noise(2, *SITES, 8, N, N)
X = 0.1 * noise(3, *SITES, N, N) + 2 * np.eye(N)
V = noise(4, *SITES, N)
B = noise(5, *SITES, 12)

# DeGrand and Rossi's
GAMMA = np.array(
    [
        [[0, 0, 0, 1j], [0, 0, 1j, 0], [0, -1j, 0, 0], [-1j, 0, 0, 0]],
        [[0, 0, 0, -1], [0, 0, 1, 0], [0, 1, 0, 0], [-1, 0, 0, 0]],
        [[0, 0, 1j, 0], [0, 0, 0, -1j], [-1j, 0, 0, 0], [0, 1j, 0, 0]],
        [[0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 0], [0, 1, 0, 0]],
    ]
)
G5 = np.repeat([1, -1], 6)


def distance(values, exact):
    assert values.shape == exact.shape
    return np.linalg.norm(values - exact) / np.linalg.norm(exact)


def hops(forward, backward, v, mu, step=1):
    """forward(x) v(x + step mu), and backward(x - step mu)^+ v(x - step mu)."""
    axis = -2 - mu
    ahead = np.einsum("...ij,...j->...i", forward, np.roll(v, -step, axis))
    return ahead, np.roll(np.einsum("...ji,...j->...i", backward.conj(), v), step, axis)


def coarse(v, kappa=1, y=Y, x=X):
    hop = sum(sum(hops(y[..., 4 + mu, :, :], y[..., mu, :, :], v, mu)) for mu in range(4))
    return np.einsum("...ij,...j->...i", x, v) - kappa * hop


def antiperiodic(u, step=1):
    u = u.copy()
    u[-step:, ..., 3, :, :] *= -1
    return u


def wilson(v, mass=MASS, u=U):
    out = (4 + mass) * v
    for mu, link in enumerate(np.moveaxis(antiperiodic(u), 4, 0)):
        forward, backward = (np.kron(np.eye(4) + s * GAMMA[mu], link) for s in (-1, 1))
        out = out - sum(hops(forward, backward, v, mu)) / 2
    return out


def staggered(v, mass, u=U, step=1):
    out = mass * v
    for mu, link in enumerate(np.moveaxis(antiperiodic(u, step), 4, 0)):
        eta = (-1) ** np.indices(SITES)[::-1][:mu].sum(axis=0)
        ahead, behind = hops(link, link, v, mu, step)
        out = out + eta[..., None] * (ahead - behind) / 2
    return out


def domain_wall(v, mass, m5):
    below, above = np.roll(v, 1, 0), np.roll(v, -1, 0)
    below[0] *= -mass
    above[-1] *= -mass
    return wilson(v, 1 - m5) - (G5 < 0) * above - (G5 > 0) * below


def write_nersc(path, u=U):
    data = u.astype(">c16").tobytes()
    header = {
        "DATATYPE": "4D_SU3_GAUGE_3x3",
        "FLOATING_POINT": "IEEE64BIG",
        "CHECKSUM": f"{np.frombuffer(data, '>u4').sum(dtype=np.uint32):x}",
        **{f"DIMENSION_{4 - axis}": extent for axis, extent in enumerate(SITES)},
    }
    lines = "".join(f"{key} = {value}\n" for key, value in header.items())
    path.write_bytes(f"BEGIN_HEADER\n{lines}END_HEADER\n".encode() + data)
    return path


def run(*words, **options):
    """Outside of this process's MPI, whose variables os.environ has not seen."""
    options = {"env": dict(os.environ), "timeout": 200, **options}
    return subprocess.run(
        list(map(str, words)), capture_output=True, text=True, check=False, **options
    )


def script(body):
    """The words that run `body` in a new interpreter."""
    start = f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n"
    start += "import halograph\nfrom plain import *\n"
    return [sys.executable, "-B", "-c", start + textwrap.dedent(body)]
