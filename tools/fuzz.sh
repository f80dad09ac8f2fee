#!/usr/bin/env bash
# Fuzzes the file readers with libFuzzer, under the address and undefined-behaviour sanitizers.
# The corpus, and any input that fails, stay in build-fuzz/ or in $HALOGRAPH_FUZZ_DIR.
#
#   tools/fuzz.sh [SECONDS [gauge|npy]...]    60 seconds for each of both by default
set -euo pipefail

out=$(realpath -m "${HALOGRAPH_FUZZ_DIR:-$(dirname "$0")/../build-fuzz}")
cd "$(dirname "$0")/.."

seconds=${1:-60}
targets=("${@:2}")
((${#targets[@]})) || targets=(gauge npy)
if [[ ! "$seconds ${targets[*]}" =~ ^[1-9][0-9]*(\ (gauge|npy))+$ ]]; then
  echo 'usage: tools/fuzz.sh [SECONDS [gauge|npy]...]' >&2
  exit 2
fi

tools/setup/packages.sh clang-19 libclang-rt-19-dev llvm-19 g++ pkg-config libopenmpi-dev zlib1g-dev

# MPI's header is included, but the linker drops the writer, which alone needs a context.
compile=(clang++-19 -std=c++20 -Iinclude -I. -Itests -DOMPI_SKIP_MPICXX
  -isystem "$(pkg-config --variable=includedir mpi-cxx)")
checks=(-O1 -g '-fsanitize=fuzzer,address,undefined' -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS
  -ffunction-sections '-Wl,--gc-sections,-z,start-stop-gc')

mkdir -p "$out"
"${compile[@]}" tests/fuzz/seeds.cpp tests/fields/io/gauge_writer.cpp -lz -o "$out/seeds"
"$out/seeds" "$out/corpus"

for target in "${targets[@]}"; do
  if [[ $target == gauge ]]; then
    sources=(fields/io/gauge/{binary_headers,header,layout,lime,link_sums,links,nersc,verification,words}.cpp)
    longest=20000
  else
    sources=(fields/io/npy_{file,format}.cpp)
    longest=2000
  fi
  "${compile[@]}" "${checks[@]}" "tests/fuzz/${target}_fuzzer.cpp" "${sources[@]}" \
    fields/geometry/boxes.cpp fields/io/file.cpp graph/util/draft.cpp -lz -o "$out/${target}_fuzzer"
  # No input is long enough to need a large allocation, whatever its header claims.
  "$out/${target}_fuzzer" -max_total_time="$seconds" -max_len="$longest" -timeout=5 \
    -rss_limit_mb=2048 -malloc_limit_mb=16 -use_value_profile=1 -print_funcs=0 -print_final_stats=1 \
    -artifact_prefix="$out/$target-" "$out/corpus/$target"
done
