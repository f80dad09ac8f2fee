"""What pip installs. Each way of building takes as long as the library, so those run only with
HALOGRAPH_TEST_PIP=1, and the others use what the main build installs for a wheel.

The environment is as for test_package.py.
"""

import os
import shutil
import sys
import tarfile
import unittest
from pathlib import Path

from test_package import BUILD, CMAKE, SOURCE, InScratch, committed_copy, loaded_by, run

SOLVE = """
import numpy as np, halograph
u = np.broadcast_to(np.eye(3), (4, 2, 2, 2, 4, 3, 3))
d = halograph.Wilson(u, mass=0.5, time_boundary="periodic")
assert np.allclose(halograph.solve(d, np.ones(d.vector_shape))[0], 2)
print(halograph.__file__)
"""


class Case(InScratch):
    def assert_works(self, python, command, prefix, **environment):
        how = {"cwd": self.scratch, "env": {"PATH": os.defpath, **environment}}
        package = Path(run(python, "-c", SOLVE, **how).strip()).parent
        self.assertIn(prefix, package.parents)
        self.assertIn("converged", run(*command, "example", "--lattice", "2,2,2,4", **how))
        self.assertIn("class Wilson", (package / "_core.pyi").read_text())
        self.assertTrue((package / "py.typed").exists())
        self.assertEqual([path for path in package.rglob("*") if path.is_symlink()], [])
        for program in (*package.glob("_core*.so"), package / "bin/halograph"):
            ours = [p for n, p in loaded_by(program).items() if "starpu" in n or "halograph" in n]
            self.assertEqual([package in path.parents for path in ours], [True] * 3)

    def sdist(self):
        folder = self.scratch / self.id()
        run(sys.executable, "-m", "build", "--sdist", "--no-isolation", "--outdir", folder, SOURCE)
        return next(folder.glob("halograph-*.tar.gz"))


class FromThisBuild(Case):
    def test_the_wheels_files_work_wherever_they_are(self):
        run(CMAKE, "--install", BUILD, "--component", "python", "--prefix", self.scratch / "first")
        site = (self.scratch / "first").rename(self.scratch / "site")
        command = [sys.executable, "-m", "halograph"]
        self.assert_works(sys.executable, command, site, PYTHONPATH=str(site))
        shutil.rmtree(next(site.glob("halograph/lib*")))
        with self.assertRaisesRegex(AssertionError, "libhalograph.*The system must provide"):
            run(sys.executable, "-c", "import halograph", cwd=site)

    def test_the_sdist_has_every_source_and_says_what_the_system_lacks(self):
        sdist = self.sdist()
        with tarfile.open(sdist) as tar:
            names = {name.partition("/")[2] for name in tar.getnames()}
        self.assertEqual({name for name in names if name.startswith("build")}, set())
        for folder in ("cmake", "codelets", "include", "python", "tools"):
            files = [p for p in (SOURCE / folder).rglob("*.*") if "__pycache__" not in p.parts]
            self.assertEqual({str(p.relative_to(SOURCE)) for p in files} - names, set())
        pip = [sys.executable, "-m", "pip", "wheel", "--no-build-isolation", "--no-deps", sdist]
        hidden = "-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON -DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON"
        with self.assertRaisesRegex(AssertionError, "(?s)without: MPI, Eigen3.*libopenmpi-dev"):
            run(*pip, cwd=self.scratch, env={**os.environ, "CMAKE_ARGS": hidden})


class ByPip(Case):
    def install(self, what):
        venv = self.scratch / f"{self.id()}.venv"
        run(sys.executable, "-m", "venv", venv)
        run(venv / "bin/pip", "install", what, cwd=self.scratch)
        self.assert_works(venv / "bin/python", [venv / "bin/halograph"], venv)

    def test_a_checkout(self):
        self.install(SOURCE)

    def test_a_wheel_from_the_sdist(self):
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", self.sdist(), cwd=self.scratch)
        self.install(next(self.scratch.glob("halograph-*.whl")))

    def test_a_git_url(self):
        self.install(f"git+{committed_copy(self.scratch / 'origin').as_uri()}")


if __name__ == "__main__":
    if "ByPip" in sys.argv and os.environ.get("HALOGRAPH_TEST_PIP") != "1":
        print("skipped: it builds the library three times, so it needs HALOGRAPH_TEST_PIP=1")
        sys.exit(77)
    unittest.main()
