#!/usr/bin/env bash
# Builds StarPU with MPI and FxT, and with CUDA where nvcc is found, then prints its prefix.
# Builds are cached outside the source tree, one for each toolchain, and can be moved.
#
#   tools/setup/starpu.sh [TARBALL]
#
# Without TARBALL, the pinned release comes from Debian's source package.
set -euo pipefail

readonly pinned_file='starpu_1.4.7+dfsg.orig.tar.gz'
readonly pinned_sha256='3e310ee8742307fec981ca0d83f14a974507f47f5ba589041c9aaf6d0b93b250'
readonly cache="${HALOGRAPH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/halograph}"

fail() {
  echo "run: $*" >&2
  exit 1
}

sha256() { sha256sum "$1" | cut -d' ' -f1; }

# Prints the path of the pinned tarball, taking it from apt's mirrors if it is not in the cache.
pinned_tarball() {
  local file="$cache/$pinned_file" mirrors mirror pool
  if [[ -f $file && $(sha256 "$file") == "$pinned_sha256" ]]; then
    echo "$file"
    return
  fi
  # shellcheck disable=SC2016  # apt expands $(REPO_URI)
  mirrors=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 2>/dev/null | sort -u || true)
  for mirror in ${HALOGRAPH_DEBIAN_MIRROR:-} $mirrors; do
    for pool in main universe; do
      if curl --fail --silent --location --retry 3 --output "$file.part" \
        "${mirror%/}/pool/$pool/s/starpu/$pinned_file" &&
        [[ $(sha256 "$file.part") == "$pinned_sha256" ]]; then
        mv "$file.part" "$file"
        echo "$file"
        return
      fi
    done
  done
  rm -f "$file.part"
  fail "no apt mirror has $pinned_file; download a StarPU 1.4 release and pass --starpu-tarball FILE (CMake: HALOGRAPH_STARPU_TARBALL)"
}

apply_patches() {
  # CUDA 13 dropped cudaDeviceProp::computeMode, which StarPU 1.4 reads in two places.
  sed -i 's/props\[devid\]\.computeMode/({ int m = 0; cudaDeviceGetAttribute(\&m, cudaDevAttrComputeMode, devid); m; })/' \
    src/drivers/cuda/driver_cuda*.c
  # A copy of the library warns that its first prefix is gone; let STARPU_SILENT cover that.
  sed -i 's/_STARPU_MSG(\("Warning: directory <%s> as set %s does not exist\)/_STARPU_DISP(\1/' \
    src/core/perfmodel/perfmodel.c
  # Measuring the bus ends in cudaDeviceReset, which frees all of the program's GPU memory. This
  # adds a variable that leaves the GPUs out, and a symbol that says so.
  local bus=src/core/perfmodel/perfmodel_bus.c spare='if (starpu_getenv_number("STARPU_BUS_SPARE_GPUS") > 0)'
  local host='struct dev_timing *t = dev_timing_per_cpu; t->timing_htod = t->timing_dtoh = t->latency_htod = t->latency_dtoh = 1'
  sed -i -e "/^static void measure_bandwidth_between_host_and_dev_on_numa_with_cuda(/{n;s/{/{ $spare { $host; return; }/}" \
    -e "/^static void measure_bandwidth_between_dev_and_dev_cuda(.*timingr/{n;s/{/{ $spare { *timingr = *latencyr = 1; return; }/}" $bus
  if [[ $(grep -cF "$spare" $bus) == "$(grep -cF 'cudaDeviceReset();' $bus)" ]]; then
    echo '__attribute__((visibility("default"))) const int starpu_bus_can_spare_gpus = 1;' >>$bus
  fi
}

# Builds in the current folder, and leaves in $prefix what does not depend on where that is.
build() {
  local neutral=/opt/starpu run_path="\$ORIGIN:\$ORIGIN/../lib" folder
  for folder in ${cuda_home:+"$cuda_home/lib64"} $(mpicc -show | grep -o ' -L[^ ]*' | cut -c4-) \
    $(pkg-config --variable=libdir hwloc) $(pkg-config --variable=libdir fxt 2>/dev/null); do
    [[ $folder == /usr/lib* ]] || run_path+=":$folder"
  done
  apply_patches &&
    ./configure "--prefix=$neutral" "${options[@]}" &&
    sed -i 's/^hardcode_libdir_flag_spec=.*/hardcode_libdir_flag_spec=""/; s/^runpath_var=.*/runpath_var=UNUSED/' libtool &&
    LD_RUN_PATH=$run_path make -j"$(nproc)" &&
    LD_RUN_PATH=$run_path make install-strip "DESTDIR=$PWD/staged" &&
    cd "staged$neutral" &&
    rm -rf share lib/modules lib/*.la "$prefix" &&
    sed -i "s|^prefix=.*|prefix=\${pcfiledir}/../..|" lib/pkgconfig/*.pc &&
    cp -a . "$prefix"
}

options=(
  --enable-mpi --enable-fast --enable-maxcpus=256 --enable-maxbuffers=16 --enable-blas-lib=none
  --disable-opencl --disable-hip --disable-fortran --disable-build-doc --disable-build-examples
  --disable-build-tests --disable-starpufft --disable-socl --disable-starpupy --disable-static
  --disable-mlr
)
if pkg-config --exists fxt; then
  options+=(--with-fxt)
else
  echo "run: FxT was not found, so StarPU is built without tracing" >&2
fi
toolchain=$("${CC:-cc}" --version && mpicc -show)
if [[ ${HALOGRAPH_CUDA:-AUTO} != OFF ]] && nvcc=$(command -v nvcc); then
  cuda_home=$(dirname "$(dirname "$(realpath "$nvcc")")")
  # cuSPARSE and cuSOLVER would be loaded by every process, for helpers that we do not call.
  options+=(
    --enable-cuda --enable-maxcudadev=8 "--with-cuda-dir=$cuda_home"
    NVCCFLAGS=-arch=sm_80 ac_cv_lib_cusparse_cusparseCreate=no ac_cv_lib_cusolver_cusolverDnCreate=no
  )
  toolchain+=$(nvcc --version)
else
  options+=(--disable-cuda)
fi

tarball=${1:-}
[[ -z $tarball || -f $tarball ]] || fail "$tarball: no such file"
source_sha256=$([[ -n $tarball ]] && sha256 "$tarball" || echo "$pinned_sha256")
prefix="$cache/starpu-$(sha256 <(echo "$source_sha256 $(declare -f apply_patches build) ${options[*]} $toolchain") | cut -c1-12)"

mkdir -p "$cache"
exec 9>"$cache/lock"
flock 9 || true # some cluster file systems have no locks
if [[ ! -f $prefix/.complete ]]; then
  [[ -n $tarball ]] || tarball=$(pinned_tarball)
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  tar -xf "$tarball" -C "$work" --strip-components=1 || fail "$tarball is not a StarPU tarball"
  echo "run: building StarPU once, which takes a few minutes (log: $prefix.log)" >&2
  (cd "$work" && build) >"$prefix.log" 2>&1 || {
    tail -n 20 "$prefix.log" >&2
    fail "StarPU did not build; see $prefix.log"
  }
  touch "$prefix/.complete"
fi
echo "$prefix"
