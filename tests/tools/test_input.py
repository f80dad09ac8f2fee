"""Files as numpy saves them give the clean result; bad input gets status 2 and one line."""

import os

import numpy as np
from harness import LATTICE, Case, N, distance, main


class Spellings(Case):
    def save_all(self, change, version=None):
        for name in ("links", "clover", "a"):
            with self.path(name).open("wb") as file:
                np.lib.format.write_array(file, change(getattr(self, name)), version)

    def test_order_and_version_change_no_bit(self):
        # Each number of ranks is tuned apart, and on a GPU the form decides the order of sums.
        options = ["--grid", "1,2,1,3", "--tune=off"]
        clean = self.applied(*options)
        for version, dtype, order in [((1, 0), ">c16", "C"), ((2, 0), "<c16", "F")]:
            self.save_all(lambda v, d=dtype, o=order: np.array(v, d, order=o), version)
            self.assertTrue((self.applied(*options) == clean).all(), version)
        self.save_all(lambda v: np.array(v, ">c16", order="F"), (3, 0))
        self.assertTrue((self.applied(*options, ranks=3) == clean).all())

    def test_every_real_and_complex_type(self):
        types = [">c8", np.clongdouble, "<f2", ">f2", "<f4", ">f8", np.longdouble]
        for dtype in [*types, "i1", ">i2", "<i4", "<i8", "u1", "<u2", ">u4", "<u8", "?"]:
            values = 30 * self.a if np.dtype(dtype).kind == "c" else 30 * self.a.real
            values = (abs(values) if np.dtype(dtype).kind == "u" else values).astype(dtype)
            np.save(self.path("a"), values)
            self.assertLess(distance(self.applied(), self.exact(values.astype(complex))), 1e-14)

    def test_real_links_in_fortran_order(self):
        for name in ("links", "clover", "a"):
            setattr(self, name, getattr(self, name).real.astype("f4").astype(float))
        self.save_all(lambda v: np.array(v, "f4", order="F"))
        self.assertLess(distance(self.applied(), self.exact(self.a + 0j)), 1e-14)


class BadFiles(Case):
    def refused(self, *words, ranks=None):
        self.assert_refused(self.command("solve"), *words, ranks=ranks)

    def each_file(self):
        for name in ("links", "clover", "a"):
            yield self.path(name), getattr(self, name)
            np.save(self.path(name), getattr(self, name))

    def test_absent(self):
        for path, _ in self.each_file():
            path.unlink()
            self.refused(path.name, "No such file")

    def test_cut_short(self):
        for path, _ in self.each_file():
            for size in (path.stat().st_size - 1, 40):
                os.truncate(path, size)
                self.refused(path.name, "cut short")

    def test_wrong_shape(self):
        for path, values in self.each_file():
            for wrong in (values[..., :-1], values.ravel(), values[:0], values[0, 0, 0, 0].sum()):
                np.save(path, wrong)
                self.refused(path.name, "shape")

    def test_not_finite_on_the_last_rank_only(self):
        for (path, values), bad in zip(self.each_file(), (np.nan, np.inf, -np.inf), strict=True):
            damaged = values.copy()
            damaged.imag[5, 1, 3, 0].flat[-1] = bad
            np.save(path, damaged)
            self.refused(path.name, "0,3,1,5 is not finite", ranks=2)

    def test_too_large_for_f32(self):
        np.save(self.path("a"), 1e200 * self.a)
        self.assert_refused(self.command("apply", "--precision", "f32"), "a.npy", "f32")

    def claim(self, name, shape):
        with self.path(name).open("wb") as file:
            header = {"descr": "<c8", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)

    def test_absurdly_large_by_its_header(self):
        for extent in (1000, 2**31, 2**70):
            self.claim("links", (extent,) * 4 + (8, N, N))
            self.refused("links.npy", "large")
        self.refused("links.npy", "large", ranks=3)

    def test_larger_than_memory(self):
        for name, site in [("links", (8, 256, 256)), ("clover", (256, 256))]:
            self.claim(name, (32,) * 4 + site)
            os.truncate(self.path(name), 4096 + 8 * 32**4 * int(np.prod(site)))  # sparse
        self.refused("too large", "bytes")

    def test_not_an_array_of_numbers(self):
        for values in (np.full((*LATTICE, N), "x"), np.full((*LATTICE, N), None)):
            np.save(self.path("a"), values)
            self.refused("a.npy", "not a real or complex")
        with self.path("a").open("wb") as file:
            np.savez(file, a=self.a)
        self.refused("a.npy", ".npz")
        self.path("a").write_text("1 2 3\n")
        self.refused("a.npy", "not a .npy file")

    def test_a_pipe_does_not_hang(self):
        self.path("a").unlink()
        os.mkfifo(self.path("a"))
        self.refused("a.npy", "not a regular file")

    def test_an_output_that_cannot_be_written(self):
        arguments = self.command("solve")
        for out, cause in [("no/x.npy", "No such file"), (".", "not a regular file")]:
            arguments[arguments.index("--out") + 1] = self.folder / out
            self.assert_refused(arguments, cause, ranks=2)


class BadOptions(Case):
    def test_a_grid_that_does_not_fit(self):
        self.assert_refused(self.command("solve", "--grid", "1,3,1,1"), "grid", "does not divide")
        self.assert_refused(self.command("apply", "--grid", "1,1,1,4"), "grid", ranks=2)
        self.assert_refused(self.command("apply", "--grid", "1,1,1,2"), "3 ranks", ranks=3)

    def test_cuda_with_no_gpu(self):
        arguments = self.command("solve")
        arguments[-1] = "cuda"
        for ranks in (None, 2):
            hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
            self.assert_refused(arguments, "cuda", "no GPU", ranks=ranks, env=hidden)

    def test_values(self):
        for option, values in {
            "--grid": ["1,1,1", "1,1,1,1,1", "1,1,1,0", "1,1,1,", "2x2x2x2", "1,1,1,99999999999"],
            "--tol": ["-1", "nan", "1e-3x", "1,5"],
            "--kappa": ["inf", "1e999"],
            "--basis": ["0", "1.5"],
            "--precision": ["i16"],
            "--policy": ["carrier-pigeon"],
            "--disable-policies": ["peer,carrier-pigeon"],
            "--tune": ["yes"],
            "--gpus": ["0", "9", "some"],
            "--gpu-ids": ["0,", "-1", ""],
            "--solver": ["guess"],
            "--timeout": ["0"],
            "--unheard-of": ["1"],
        }.items():
            for value in values:
                self.assert_refused(self.command("solve", option, value), option)
        self.assert_refused(self.command("solve", "--basis", "257"), "basis")
        self.assert_refused(self.command("apply", "--comm-dim", "1,1,1,2"), "--comm-dim")
        self.assert_refused(self.command("apply", "--links", "i16"), "i16 links", "f32")

    def test_usage(self):
        self.assert_refused([], "command")
        self.assert_refused(["bench"], "apply")
        self.assert_refused(["slove"], "slove")
        self.assert_refused(["solve", "--operator", self.folder], "--source")
        self.assert_refused(["bench", "apply", "--n", "47"], "47", "even")
        self.assert_refused(["example", "--lattice", "9999,9999,9999,9999"], "too large")


if __name__ == "__main__":
    main()
