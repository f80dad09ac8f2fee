#!/usr/bin/env bash
# Builds StarPU with MPI and FxT, then prints its prefix. cmake/Starpu.cmake calls this.
# Builds are cached outside the source tree, one for each toolchain, and can be moved.
#
#   tools/setup/starpu.sh [TARBALL]
#
# Without TARBALL it downloads the pinned release, and exits with status 3 if it cannot.
# The environment names the toolchain. Lists are separated by spaces.
#
#   CC, MPI_CFLAGS, MPI_LIBS                        the compiler, and what MPI adds to its arguments
#   STARPU_NVCC, CUDAHOSTCXX                        without the first, the build is for CPUs
#   STARPU_CUDA_INCLUDE_DIRS, STARPU_CUDA_LIB_DIRS  of the CUDA runtime and cuBLAS
set -euo pipefail

readonly release=1.4.7
readonly cache="${HALOGRAPH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/halograph}"
# The StarPU project's file, and Debian's, which leaves out some documents.
readonly pinned_sha256=(
  1eb3df551089153fe6e0b172ad95118434b4a81ea9eaa5a2c38725d0db53b13e
  3e310ee8742307fec981ca0d83f14a974507f47f5ba589041c9aaf6d0b93b250
)
readonly project_url="https://files.inria.fr/starpu/starpu-$release/starpu-$release.tar.gz"

fail() {
  echo "run: $1" >&2
  exit "${2:-1}"
}

sha256() { sha256sum "$1" | cut -d' ' -f1; }

is_pinned() { [[ -f $1 && " ${pinned_sha256[*]} " == *" $(sha256 "$1") "* ]]; }

apt_mirrors() {
  local mirror
  # shellcheck disable=SC2016  # apt expands $(REPO_URI)
  for mirror in $(apt-get indextargets --no-release-info --format '$(REPO_URI)' 2>/dev/null | sort -u); do
    if [[ $mirror == mirror+file:* ]]; then
      mirror=${mirror#mirror+file:}
      grep -o '^[a-z]*://[^[:space:]]*' "${mirror%/}" || true
    else
      echo "$mirror"
    fi
  done
}

# Prints the path of the pinned release, which it downloads if the cache lacks it.
pinned_tarball() {
  local file="$cache/starpu-$release.tar.gz" urls=() mirror url
  for mirror in ${HALOGRAPH_DEBIAN_MIRROR:-} $(apt_mirrors); do
    urls+=("${mirror%/}/pool/main/s/starpu/starpu_$release+dfsg.orig.tar.gz")
  done
  for url in "${urls[@]}" "${HALOGRAPH_STARPU_URL:-$project_url}"; do
    is_pinned "$file" && break
    curl --fail --silent --location --connect-timeout 20 --retry 2 --output "$file" "$url" || true
  done
  if ! is_pinned "$file"; then
    rm -f "$file"
    fail "StarPU $release could not be downloaded; fetch $project_url elsewhere, and pass --starpu-tarball FILE (CMake: HALOGRAPH_STARPU_TARBALL)" 3
  fi
  echo "$file"
}

apply_patches() {
  # CUDA 13 dropped cudaDeviceProp::computeMode, which StarPU 1.4 reads in two places.
  sed -i 's/props\[devid\]\.computeMode/({ int m = 0; cudaDeviceGetAttribute(\&m, cudaDevAttrComputeMode, devid); m; })/' \
    src/drivers/cuda/driver_cuda*.c
  # Where NVML does not say how two GPUs are linked, it asks hwloc, which may know neither.
  sed -i 's/ancestor = \(hwloc_get_common_ancestor_obj(.*, obj, obj2)\)/ancestor = obj \&\& obj2 ? \1 : NULL/' \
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

# StarPU wants a compiler wrapper, and those on the PATH may belong to another MPI.
write_mpicc() {
  cat >mpicc <<SCRIPT
#!/bin/sh
case " \$* " in *" -c "* | *" -E "*) libs= ;; *) libs="$MPI_LIBS" ;; esac
exec $CC $MPI_CFLAGS "\$@" \$libs
SCRIPT
  chmod +x mpicc
}

# Builds in the current folder, and leaves in $prefix what does not depend on where that is.
build() {
  local neutral=/opt/starpu run_path="\$ORIGIN:\$ORIGIN/../lib" folder
  for folder in ${STARPU_CUDA_LIB_DIRS:-} $(grep -o '\(^\| \)-L[^ ]*' <<<"$MPI_LIBS" | sed 's/^ *-L//') \
    $(pkg-config --variable=libdir hwloc) $(pkg-config --variable=libdir fxt 2>/dev/null); do
    [[ $folder == /usr/lib* ]] || run_path+=":$folder"
  done
  apply_patches && write_mpicc &&
    LD_RUN_PATH=$run_path ./configure "--prefix=$neutral" "--with-mpicc=$PWD/mpicc" "${options[@]}" &&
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
toolchain="$($CC --version | sed 's/^[^ ]* //') $MPI_CFLAGS $MPI_LIBS"
if [[ -n ${STARPU_NVCC:-} ]]; then
  # cuSPARSE and cuSOLVER would be loaded by every process, for helpers that we do not call.
  options+=(
    --enable-cuda --enable-maxcudadev=8 "NVCC=$STARPU_NVCC"
    "--with-cuda-include-dir=${STARPU_CUDA_INCLUDE_DIRS// / -I}"
    "--with-cuda-lib-dir=${STARPU_CUDA_LIB_DIRS// / -L}"
    "NVCCFLAGS=-arch=sm_80${CUDAHOSTCXX:+ -ccbin $CUDAHOSTCXX}"
    ac_cv_lib_cusparse_cusparseCreate=no ac_cv_lib_cusolver_cusolverDnCreate=no
  )
  toolchain+=$("$STARPU_NVCC" --version)
else
  options+=(--disable-cuda)
fi

tarball=${1:-}
[[ -z $tarball || -f $tarball ]] || fail "$tarball: no such file"
origin=$([[ -n $tarball ]] && sha256 "$tarball" || echo $release)
prefix="$cache/starpu-$(sha256 <(echo "$origin $(declare -f apply_patches write_mpicc build) ${options[*]} $toolchain") | cut -c1-12)"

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
    grep 'error: ' "$prefix.log" | tail -n 10 >&2 || true
    fail "StarPU did not build; see $prefix.log"
  }
  touch "$prefix/.complete"
fi
echo "$prefix"
