"""Threads, signals, and the ends of objects and of the process."""

import gc
import itertools
import os
import shlex
import threading

import plain
import pytest
from plain import V, X, Y, distance

import halograph

ENDLESS = {"method": "mr", "relaxation": 1e-5, "max_iterations": 10**9, "tol": 1e-300}


def test_objects_are_dropped_in_any_order_and_free_their_memory(context):
    gc.collect()
    before = context.device_bytes
    for order in itertools.permutations(("m", "multigrid", "solver")):
        alive = {"lattice": halograph.Lattice(plain.SITES[::-1], context=context)}
        alive["m"] = halograph.CoarseOperator(Y, X, lattice=alive.pop("lattice"))
        alive["multigrid"] = halograph.Multigrid(
            alive["m"], coarsenings=[halograph.Coarsening(vectors=2)]
        )
        alive["solver"] = alive["multigrid"].solver()
        halograph.solve(alive["m"], V)
        for name in order:
            del alive[name]
            if "solver" in alive:
                assert distance(plain.coarse(alive["solver"].solve(V)[0]), V) < 1e-10
        assert context.device_bytes == before


def test_a_callback_may_drop_an_object_but_not_use_one(m, context):
    others = [halograph.CoarseOperator(Y, X, context=context)]
    halograph.solve(m, V, progress=lambda _: others.clear(), method="mr", even_odd=False)
    assert not others
    with pytest.raises(halograph.Error, match="callback must not use"):
        halograph.solve(m, V, progress=lambda _: m @ V)
    assert distance(m @ V, plain.coarse(V)) < 1e-14


@pytest.mark.alone
def test_threads_take_turns(m):
    results = {}

    def work(k):
        results[k] = [halograph.solve(m, k * V)[0] for _ in range(5)]

    threads = [threading.Thread(target=work, args=(k,)) for k in (1, 2, 3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert all(distance(plain.coarse(x), k * V) < 1e-10 for k in (1, 2, 3) for x in results[k])


def ends_quietly(body, says=""):
    done = plain.run(*plain.script(body))
    assert (done.returncode, done.stderr, done.stdout.strip()) == (0, "", says)


@pytest.mark.alone
def test_another_thread_runs_during_a_solve_and_its_ctrl_c_ends_it():
    """With so long an interval, the other thread can only have a GIL that has been given up."""
    body = f"""
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        m = halograph.CoarseOperator(Y, X)
        solver = halograph.Solver(m, **{ENDLESS})
        solver.solve(0 * V)
        sys.setswitchinterval(1000)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            solver.solve(V)
        except KeyboardInterrupt:
            print(halograph.solve(m, V)[1].status, "mpi4py" in sys.modules, "scipy" in sys.modules)
    """
    ends_quietly(body, "converged False False")


ENDINGS = {
    "cycle": "m.me = m",
    "leak": "import ctypes; ctypes.pythonapi.Py_IncRef(ctypes.py_object(m))",
    "mpi4py afterwards": "from mpi4py import MPI; halograph.Context(MPI.COMM_WORLD)",
    "finalize": "from mpi4py import MPI; MPI.Finalize(); del m",
    "daemon": f"""
        import threading
        running = threading.Event()
        options = dict(progress=lambda _: running.set(), **{ENDLESS})
        threading.Thread(target=halograph.solve, args=(m, V), kwargs=options, daemon=True).start()
        running.wait()""",
}


@pytest.mark.alone
@pytest.mark.parametrize("ending", ENDINGS.values(), ids=ENDINGS)
def test_the_process_ends_quietly(ending):
    ends_quietly(f"""
        m = halograph.CoarseOperator(Y, X)
        halograph.solve(m, V)
        {ending}""")


@pytest.mark.alone
@pytest.mark.skipif(plain.BACKEND != "cuda", reason="it needs a GPU")
def test_a_dropped_stream_outlives_the_objects_that_were_on_it():
    pytest.importorskip("cupy")
    body = """
        import cupy
        context = halograph.Context()
        m = halograph.CoarseOperator(Y, X, context=context)
        class Stream(cupy.cuda.Stream):
            def __del__(self):
                print(len(halograph._session._sessions))  # that still have objects
        with Stream(non_blocking=True):
            halograph.solve(m, cupy.asarray(V))
        del context, m
    """
    ends_quietly(body, "0")


@pytest.mark.alone
def test_a_child_of_fork_is_told_to_spawn():
    body = """
        import os, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        m = halograph.CoarseOperator(Y, X)
        if os.fork() == 0:
            try:
                m @ V
            except halograph.Error as error:
                del m
                print("spawn" in str(error), flush=True)
            os._exit(0)
        os.wait()
    """
    ends_quietly(body, "True")


@pytest.mark.alone
def test_an_error_that_one_rank_does_not_catch_ends_the_job():
    body = """
        context = halograph.Context(backend="cpu")
        m = halograph.CoarseOperator(Y, X, context=context)
        assert context.rank == 0, "only here"
        m @ V
    """
    launcher = shlex.split(os.environ.get("HALOGRAPH_MPIEXEC", "mpiexec -n"))
    done = plain.run(*launcher, 2, *plain.script(body), timeout=60)
    assert done.returncode != 0 and "only here" in done.stderr
