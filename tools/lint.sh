#!/usr/bin/env bash
# Checks the format and lints all code. Needs the build folder that ./run test configures.
# clang-tidy cannot parse current CUDA headers, so nvcc's warnings stand in for it in .cu files.
#
#   tools/lint.sh [COMMITS]    parses alone only the sources that so many latest commits have changed
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup/packages.sh git clang-format-19 clang-tidy-22 shellcheck python3-venv

python_tools="${HALOGRAPH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/halograph}/ruff-0.14.0-mypy-1.18.2"
if [[ ! -x $python_tools/bin/mypy ]]; then
  python3 -m venv "$python_tools"
  "$python_tools/bin/pip" install --quiet ruff==0.14.0 mypy==1.18.2
fi

files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

echo 'clang-format'
files '*.c' '*.h' '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs -0 clang-format-19 --dry-run --Werror
echo 'shellcheck'
files run .ci/run '*.sh' '*.sbatch' | xargs -0 shellcheck
echo 'ruff'
"$python_tools/bin/ruff" check --no-cache --quiet .
"$python_tools/bin/ruff" format --no-cache --quiet --diff .
echo 'mypy'
"$python_tools/bin/mypy" --strict --ignore-missing-imports --cache-dir=/dev/null tools/*.py
python=$(sed -n 's/^Python_EXECUTABLE:.*=//p' build/CMakeCache.txt)
"$python" -m mypy --strict --ignore-missing-imports --cache-dir=/dev/null \
  build/python/halograph examples/python # the package with the stub of its compiled part

# Most checks spend nearly all their time in the system's headers, so they are given a folder's
# sources as one file. These are given each by itself, since they look only at the main file, or
# would be misled by its neighbours. That also shows that each source compiles alone.
by_file=(
  'clang-diagnostic-*'
  misc-unused-alias-decls misc-unused-using-decls misc-use-internal-linkage
  modernize-deprecated-headers modernize-macro-to-enum
  readability-redundant-declaration readability-redundant-preprocessor
)
mapfile -t as_built < <(sed -nE 's/^((HALOGRAPH_(CUDA|PYTHON|STARPU|STARPU_TARBALL)|CMAKE_PREFIX_PATH|Python_EXECUTABLE):)/-D\1/p' \
  build/CMakeCache.txt)

# tidy FOLDER UNITY CHECKS PATTERN...
tidy() {
  cmake -S . -B "$1" --log-level=WARNING "-DHALOGRAPH_UNITY=$2" "${as_built[@]}"
  run-clang-tidy-22 -quiet -j "$(nproc)" -extra-arg=-Wno-unknown-warning-option -p "$1" "-checks=$3" "${@:4}"
}

ours='^(?!.*/site-packages/).*\.(cpp|cxx)$' # nanobind's sources are in the build too
alone=("$ours")
if (($#)); then
  mapfile -t alone < <(git log "-$1" --format= --name-only | sed -n 's|.*\.cpp$|/&$|p' | sort -u)
fi

echo 'clang-tidy, by folder and by file'
tidy build/lint ON "$(printf -- '-%s,' "${by_file[@]}")" "$ours" &
by_folder=$!
trap wait EXIT
((${#alone[@]} == 0)) || tidy build/lint-files OFF "-*$(printf ',%s' "${by_file[@]}")" "${alone[@]}"

echo 'clang-tidy, on what the build leaves out'
flags=(-Iinclude -Ibuild/include -isystem "$(pkg-config --variable=includedir mpi-cxx)" -DOMPI_SKIP_MPICXX)
files graph/machine/no_cuda.cpp 'examples/*.cpp' 'tests/fuzz/*.cpp' |
  xargs -0 -P "$(nproc)" -I{} clang-tidy-22 --quiet {} -- -std=c++20 -I. -Itests "${flags[@]}"
clang-tidy-22 --quiet examples/*/*.c tests/package/*.c -- -std=c99 -Iddalphaamg/include "${flags[@]}"
wait $by_folder
