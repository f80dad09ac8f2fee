"""Arrays of every kind, in and out."""

import re

import numpy as np
import plain
import pytest
from plain import SITES, N, V, X, Y, distance, noise

import halograph

FORMS = {
    "dense": lambda v: v,
    "fortran": np.asfortranarray,
    "strided": lambda v: np.repeat(v, 2, axis=-1)[..., ::2],
    "reversed": lambda v: v[::-1],
    "broadcast": lambda v: np.broadcast_to(v[:1], v.shape),
    "read-only": lambda v: np.frombuffer(v.tobytes(), v.dtype).reshape(v.shape),
    "unaligned": lambda v: np.frombuffer(b"-" + v.tobytes(), v.dtype, offset=1).reshape(v.shape),
    "big-endian": lambda v: v.astype(">c16"),
    "complex64": lambda v: v.astype(np.complex64),
    "real": lambda v: v.real,
    "float32": lambda v: v.real.astype(np.float32),
    "int": lambda v: (9 * v.real).astype(int),
    "list": lambda v: v.tolist(),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_any_numpy_array_gives_the_result_of_its_values(context, form):
    y, x, v = (np.array(form(each), complex) for each in (Y, X, V))
    result = halograph.CoarseOperator(form(Y), form(X), context=context) @ form(V)
    assert result.dtype == np.complex128
    assert distance(result, plain.coarse(v, y=y, x=x)) < 1e-14


def test_anything_with_dlpack_is_taken(m):
    class Other:
        def __dlpack__(self, **options):
            return V.__dlpack__(**options)

        def __dlpack_device__(self):
            return V.__dlpack_device__()

    assert distance(m @ Other(), plain.coarse(V)) < 1e-14


@pytest.mark.parametrize("stack", [(1,), (2, 3), (13,)])
def test_axes_in_front_count_sources(m, stack):
    v = noise(6, *stack, *V.shape)
    assert distance(m @ v, plain.coarse(v)) < 1e-14


@pytest.mark.parametrize("v", [V[..., :2], V.ravel(), V.T, V[None][:0], np.float64(1)])
def test_a_wrong_shape_is_told_the_right_one(m, v):
    with pytest.raises(ValueError, match=re.escape(f"shape {v.shape}, but must have {V.shape}")):
        m @ v


def test_so_are_wrong_links_and_what_is_no_array(m, context):
    with pytest.raises(ValueError, match=re.escape("(T, Z, Y, X, 4, 3, 3)")):
        halograph.Wilson(plain.U[0], mass=0, context=context)
    with pytest.raises(ValueError, match=re.escape(str((*SITES, N, N)))):
        halograph.CoarseOperator(Y, X[..., :2], context=context)
    with pytest.raises(ValueError, match="array of numbers, not str"):
        m @ "b.npy"
    with pytest.raises(TypeError):
        V @ m


@pytest.fixture(params=["torch-cpu", "torch-cuda", "cupy", "jax"])
def library(request):
    """How arrays get to it and back."""
    name, _, device = request.param.partition("-")
    if device != "cpu" and plain.BACKEND != "cuda":
        pytest.skip("it needs a GPU")
    module = pytest.importorskip(name)
    if name == "torch":
        return lambda v: module.from_numpy(v).to(device), lambda v: v.numpy(force=True)
    if name == "jax":
        module.config.update("jax_enable_x64", True)
        return module.numpy.asarray, np.asarray
    return module.asarray, module.asnumpy


@pytest.mark.parametrize(
    "form",
    [
        lambda v: v,
        lambda v: v.conj(),
        lambda v: v.conj().imag,
        lambda v: v.swapaxes(1, 3),
    ],
    ids=["dense", "conjugate", "real", "strided"],
)
@pytest.mark.parametrize("dtype", [np.complex128, np.complex64])
def test_other_libraries_get_their_own_arrays_back(context, library, form, dtype):
    there, back = library
    m = halograph.CoarseOperator(there(Y), there(X), context=context)
    b = form(there(V.astype(dtype)))
    x, _ = halograph.solve(m, b, x0=V)
    assert (type(x), x.device) == (type(b), b.device)
    assert distance(plain.coarse(back(x)), back(b).astype(complex)) < 1e-10


def test_a_tensor_with_a_gradient_is_refused(m):
    torch = pytest.importorskip("torch")
    with pytest.raises(ValueError, match="detach"):
        m @ torch.tensor(V, requires_grad=True)


@pytest.mark.skipif(plain.BACKEND != "cuda", reason="it needs a GPU")
@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_work_is_ordered_with_the_current_stream(m, name):
    """The argument is written late, by a stream that no other waits for."""
    torch, xp = pytest.importorskip("torch"), pytest.importorskip(name)
    local = m.lattice.local
    for factor in (1, 2, 3):  # the first makes vectors and graphs, which waits
        stream = xp.cuda.Stream() if name == "torch" else xp.cuda.Stream(non_blocking=True)
        same = stream if name == "torch" else torch.cuda.ExternalStream(stream.ptr)
        with stream:
            v = xp.from_dlpack(torch.tensor(V[local], device="cuda"))
            late = xp.zeros_like(v)
            with torch.cuda.stream(same):
                torch.cuda._sleep(10**8)
            late += factor * v
            result = torch.from_dlpack((m @ late) + 0)
            stream.synchronize()
        assert distance(result.cpu().numpy(), factor * plain.coarse(V)[local]) < 1e-14
