"""Installs the build, moves the install, and uses it as drivers outside the checkout would.

Arguments name the classes to run. The environment has HALOGRAPH_BUILD, the build folder, and
CMAKE_COMMAND.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["HALOGRAPH_BUILD"])
CMAKE = Path(os.environ["CMAKE_COMMAND"])
CACHE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
LIB = CACHE["CMAKE_INSTALL_LIBDIR"]
TWO_LEVEL = ["coarse.c", "fine.c", "main.c", "transfer.c"]
STRICT = "-Wall -Wextra -Wpedantic -Wshadow -Werror"
HAS_FORTRAN = shutil.which("gfortran") and shutil.which("mpifort")


def run(*command, **options):
    done = subprocess.run(
        [str(word) for word in command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=1500,
        check=False,
        **options,
    )
    if done.returncode != 0:
        raise AssertionError(f"{done.args} ended with {done.returncode}:\n{done.stdout}")
    return done.stdout


def build(source, *options):
    folder = source / "build"
    run(CMAKE, "-S", source, "-B", folder, f"-DCMAKE_C_FLAGS={STRICT}", *options)
    run(CMAKE, "--build", folder, "--parallel", os.cpu_count())
    return folder


def project(folder, languages, body):
    folder.mkdir(exist_ok=True)
    (folder / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.22)\nproject(driver {languages})\n{body}\n"
    )
    return folder


def loaded_by(program):
    """The files of its shared libraries, by name."""
    return {n: Path(p).resolve() for n, p in re.findall(r"(\S+) => (/.*) \(", run("ldd", program))}


def committed_copy(origin):
    """A git repository of the tree as it is now, tagged "tested"."""
    shutil.copytree(SOURCE, origin, ignore=shutil.ignore_patterns(".*", "build", "build-*"))
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], ["commit", "-m", "The tree"], ["tag", "tested"]):
        run(*git, *step)
    return origin


class InScratch(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scratch = Path(tempfile.mkdtemp(prefix="halograph-test-")).resolve()
        cls.addClassCleanup(shutil.rmtree, cls.scratch)

    def copy(self, folder, name):
        return shutil.copytree(folder, self.scratch / name)


class Installed(InScratch):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        run(CMAKE, "--install", BUILD, "--prefix", cls.scratch / "first")
        cls.prefix = (cls.scratch / "first").rename(cls.scratch / "moved")
        cls.examples = cls.prefix / "share/doc/halograph/examples"
        cls.found = f"-DCMAKE_PREFIX_PATH={cls.prefix}"

    def assert_loads_from_the_install(self, program):
        ours = ("libhalograph", "libstarpu") if self.starpu().exists() else ("libhalograph",)
        paths = [path for name, path in loaded_by(program).items() if name.startswith(ours)]
        self.assertEqual(len(paths), 3 if self.starpu().exists() else 1)
        for path in paths:
            self.assertIn(self.prefix, path.parents)

    def starpu(self):
        return self.prefix / LIB / "halograph/starpu"

    def test_nothing_points_back(self):
        places = [
            SOURCE,
            BUILD,
            self.scratch / "first",
            CACHE.get("HALOGRAPH_COPIED_STARPU", BUILD),
        ]
        files = [path for path in self.prefix.rglob("*") if path.is_file()]
        self.assertGreater(len(files), 40)
        for path in files:
            self.assertIn(self.prefix, path.resolve().parents)
            content = path.read_bytes()
            if content.startswith(b"\x7fELF") and CACHE["CMAKE_BUILD_TYPE"] != "Release":
                # Its debug information names its sources.
                content = run("readelf", "--dynamic", path.name, cwd=path.parent).encode()
            for place in places:
                self.assertNotIn(os.fsencode(place), content, path)

    def test_the_library_exports_only_its_own_names(self):
        symbols = run(
            "nm", "-D", "--defined-only", self.prefix / LIB / "libhalograph.so"
        ).splitlines()
        self.assertEqual([line for line in symbols if "halograph" not in line], [])
        header = (self.prefix / "include/halograph/halograph.h").read_text()
        self.assertEqual(
            set(re.findall(r"\b(halograph_\w+)\(", header)),
            {line.split()[-1] for line in symbols if " halograph_" in line},
        )

    def test_the_command_runs_with_no_environment(self):
        command = self.prefix / "bin/halograph"
        self.assert_loads_from_the_install(command)
        self.assertIn("converged", run(command, "example", env={}))

    def test_the_tools_find_the_command_and_need_no_matplotlib(self):
        tools = self.prefix / "share/halograph/tools"
        python = [sys.executable, "-B", "-S"]  # with no site packages
        self.assertIn("--zoom", run(*python, tools / "draw_trace.py", "--help"))
        words = ["--over", "domains", "--counts", "1,2", "--lattice", "2,2,2,4", "--", "--n", "2"]
        output = run(*python, tools / "scaling.py", "--out", self.scratch / "scaling", *words)
        self.assertIn("the plot needs matplotlib", output)
        self.assertEqual(len((self.scratch / "scaling.csv").read_text().splitlines()), 5)

    def test_the_examples_pass(self):
        folder = build(
            self.copy(self.examples, "examples"), self.found, f"-DCMAKE_CXX_FLAGS={STRICT}"
        )
        self.assert_loads_from_the_install(folder / "two_level")
        output = run(CMAKE.with_name("ctest"), "--test-dir", folder, "--output-on-failure")
        self.assertIn(f"0 tests failed out of {8 if HAS_FORTRAN else 6}", output)

    def test_the_fortran_module_is_that_of_the_header(self):
        folder = self.prefix / "include/halograph"
        module = (folder / "halograph.f90").read_text()
        writer = SOURCE / "tools/fortran_module.py"
        self.assertEqual(run(sys.executable, writer, folder / "halograph.h"), module)
        calls = set(re.findall(r"\b(halograph_\w+)\(", (folder / "halograph.h").read_text()))
        self.assertEqual(calls - set(re.findall(r"\w+", module)), set())

    @unittest.skipUnless(HAS_FORTRAN, "there is no Fortran compiler with MPI")
    def test_a_project_that_has_only_fortran_finds_it(self):
        body = f"""
            find_package(halograph REQUIRED)
            add_executable(driver {SOURCE}/tests/package/calls.f90 ${{halograph_FORTRAN_MODULE}})
            target_compile_options(driver PRIVATE -O2 -std=f2018 -Wall -Wextra -Werror)
            target_link_libraries(driver halograph::halograph)"""
        run(build(project(self.scratch / "only_fortran", "Fortran", body), self.found) / "driver")

    def test_a_caller_of_ddalphaamg_finds_the_drop_in_by_its_prefix(self):
        prefix = self.prefix / LIB / "halograph/ddalphaamg"
        body = f"""
            find_package(MPI REQUIRED)
            find_library(library DDalphaAMG REQUIRED)
            find_path(headers DDalphaAMG.h REQUIRED)
            add_executable(driver {SOURCE}/tests/package/relinked.c)
            target_include_directories(driver PRIVATE ${{headers}})
            target_link_libraries(driver ${{library}} MPI::MPI_C m)"""
        folder = project(self.scratch / "relinked", "C", body)
        driver = build(folder, f"-DCMAKE_PREFIX_PATH={prefix}") / "driver"
        self.assert_loads_from_the_install(driver)
        self.assertIn("stands in for DDalphaAMG", run(driver))
        symbols = run("nm", "-D", "--defined-only", prefix / "lib/libDDalphaAMG.so")
        self.assertEqual(
            set(re.findall(r"(DDalphaAMG_\w+)\(", (prefix / "include/DDalphaAMG.h").read_text())),
            {line.split()[-1] for line in symbols.splitlines()},
        )

    def test_a_project_that_has_only_c_finds_it(self):
        body = f"""
            find_package(halograph 0.1 REQUIRED)
            find_package(halograph REQUIRED)
            add_executable(driver {" ".join(TWO_LEVEL)})
            target_link_libraries(driver halograph::halograph m)"""
        folder = project(self.copy(self.examples / "two_level", "only_c"), "C", body)
        self.assertIn(
            "passed", run(build(folder, self.found, "-DCMAKE_BUILD_TYPE=Release") / "driver")
        )

    def test_pkg_config_has_all_that_a_plain_compiler_needs(self):
        search = {**os.environ, "PKG_CONFIG_PATH": str(self.prefix / LIB / "pkgconfig")}
        flags = shlex.split(run("pkg-config", "--cflags", "--libs", "halograph", env=search))
        driver = self.scratch / "by_pkg_config"
        sources = [self.examples / "two_level" / name for name in TWO_LEVEL]
        run(
            CACHE["CMAKE_C_COMPILER"],
            "-std=c99",
            "-O2",
            *STRICT.split(),
            *sources,
            *flags,
            "-lm",
            "-o",
            driver,
        )
        self.assert_loads_from_the_install(driver)
        self.assertIn("passed", run(driver))
        run(
            CACHE["CMAKE_CXX_COMPILER"],
            "-std=c++20",
            self.examples / "own_codelet/main.cpp",
            *flags,
            "-o",
            driver,
        )
        self.assertIn("passed", run(driver))

    def test_a_driver_that_calls_starpu_gets_the_same_one(self):
        body = """
            find_package(halograph REQUIRED)
            find_package(PkgConfig REQUIRED)
            list(PREPEND CMAKE_PREFIX_PATH ${halograph_STARPU_ROOT})
            pkg_check_modules(STARPU REQUIRED IMPORTED_TARGET starpumpi-1.4)
            add_executable(driver main.c)
            target_link_libraries(driver halograph::halograph PkgConfig::STARPU)"""
        folder = project(self.scratch / "with_starpu", "C", body)
        (folder / "main.c").write_text("""
            #include <halograph/halograph.h>
            #include <starpu.h>
            int main(void) {
              halograph_context* context = NULL;
              if (halograph_context_create(MPI_COMM_WORLD, NULL, &context)) return 1;
              if (!starpu_is_initialized()) return 2;
              halograph_context_destroy(context);
              return starpu_is_initialized();
            }\n""")
        driver = build(folder, self.found) / "driver"
        self.assert_loads_from_the_install(driver)
        run(driver)

    def test_the_accessor_compiles_for_a_gpu_with_no_option_and_no_mpi(self):
        if not Path(nvcc := CACHE.get("CMAKE_CUDA_COMPILER", "")).is_file():
            self.skipTest("this build has no nvcc")
        kernel = self.scratch / "kernel.o"
        includes = [f"-I{self.prefix}/include", f"-I{SOURCE}/tests"]
        source = SOURCE / "tests/fields/layout/add_ghosts.cu"
        run(nvcc, "-std=c++20", "--Werror=all-warnings", *includes, "-c", source, "-o", kernel)
        self.assertIn("rescale_kernel", run("nm", kernel))

    def test_cpack_archives_the_same_files(self):
        run(CMAKE.with_name("cpack"), "-B", self.scratch / "packed", cwd=BUILD)
        (archive,) = (self.scratch / "packed").glob("halograph-*.tar.gz")
        with tarfile.open(archive) as tar:
            names = {Path(*Path(name).parts[1:]) for name in tar.getnames()}
        self.assertEqual(
            names - {Path()}, {p.relative_to(self.prefix) for p in self.prefix.rglob("*")}
        )
        run("tar", "-xf", archive, "-C", archive.parent)
        (command,) = archive.parent.glob("halograph-*/bin/halograph")
        self.assertIn("converged", run(command, "example", "--lattice", "2,2,2,4"))


class Fetched(InScratch):
    def test_a_project_fetches_it_builds_it_and_installs_it_with_its_own(self):
        """For CPUs and without optimisation, which is quickest."""
        origin = committed_copy(self.scratch / "origin")
        body = f"""
            include(FetchContent)
            FetchContent_Declare(halograph GIT_REPOSITORY {origin.as_uri()} GIT_TAG tested)
            FetchContent_MakeAvailable(halograph)
            add_executable(driver {" ".join(TWO_LEVEL)})
            target_compile_options(driver PRIVATE -O2)
            target_link_libraries(driver halograph::halograph m)"""
        source = project(self.copy(SOURCE / "examples/two_level", "driver"), "C", body)
        as_here = ["HALOGRAPH_STARPU", "HALOGRAPH_STARPU_TARBALL", "CMAKE_PREFIX_PATH"]
        as_here += ["MPI_CXX_COMPILER", "MPI_EXECUTABLE_SUFFIX"]
        options = [f"-D{name}={CACHE[name]}" for name in as_here if name in CACHE]
        folder = build(source, "-DHALOGRAPH_CUDA=OFF", *options)
        self.assertIn("passed", run(folder / "driver"))
        run(CMAKE, "--install", folder, "--prefix", self.scratch / "prefix")
        self.assertTrue((self.scratch / "prefix" / LIB / "libhalograph.so").exists())


if __name__ == "__main__":
    unittest.main()
