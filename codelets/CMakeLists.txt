target_sources(halograph PRIVATE
  blas/blas.cpp
  dense/dense.cpp
  dense/lu.cpp
  dslash/coarse_dslash.cpp
  dslash/halo_pack.cpp
  dslash/launch_shape.cpp
  dslash/multi_rhs_dslash.cpp
  dslash/symmetric_dslash.cpp
  dslash/symmetric_schur.cpp
  even_odd/even_odd_links.cpp
  fine/clover.cpp
  fine/domain_wall_dslash.cpp
  fine/fine_dslash.cpp
  fine/gauge.cpp
  fine/half_fields.cpp
  fine/open_boundary.cpp
  fine/slices.cpp
  fine/staggered_dslash.cpp
  fine/wilson_dslash.cpp
  launch/pass.cpp
  reduce/block_dot.cpp
  reduce/exact_dot.cpp
  reduce/magnitude.cpp
  reorder/chunk.cpp
  reorder/reorder.cpp
  simd/dispatch.cpp
  simd/portable.cpp
  timing/read_probe.cpp
  timing/stopwatch.cpp
  transfer/copy_sites.cpp
  transfer/galerkin.cpp
  transfer/transfer.cpp)

if(HALOGRAPH_WITH_CUDA)
  target_sources(halograph PRIVATE
    blas/blas.cu
    dense/dense.cu
    dslash/coarse_dslash.cu
    dslash/halo_pack.cu
    dslash/multi_rhs_dslash.cu
    dslash/symmetric_dslash.cu
    dslash/symmetric_schur.cu
    even_odd/even_odd_links.cu
    fine/clover.cu
    fine/domain_wall_dslash.cu
    fine/gauge.cu
    fine/half_fields.cu
    fine/open_boundary.cu
    fine/slices.cu
    fine/staggered_dslash.cu
    fine/wilson_dslash.cu
    krylov/bicgstab.cu
    krylov/ca_gcr.cu
    krylov/cg.cu
    krylov/gcr.cu
    krylov/mr.cu
    krylov/solve_steps.cu
    reduce/reduce.cu
    reorder/reorder.cu
    timing/read_probe.cu
    timing/stopwatch.cu
    transfer/transfer.cu)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_sources(halograph PRIVATE simd/avx2.cpp simd/avx512.cpp)
  set_source_files_properties(simd/avx2.cpp TARGET_DIRECTORY halograph PROPERTIES
    COMPILE_OPTIONS "-mavx2;-mfma")
  set_source_files_properties(simd/avx512.cpp TARGET_DIRECTORY halograph PROPERTIES
    COMPILE_OPTIONS "-mavx512f;-mfma")
endif()

# Vectors wider than the baseline's pass only between functions that are inlined: see simd/lanes.hpp.
target_compile_options(halograph_internals INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wno-psabi>)

set_source_files_properties(dense/lu.cpp TARGET_DIRECTORY halograph PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)

# These run bodies in lanes. They take the longest to compile, and so are left to run beside the rest.
set(in_lanes even_odd/even_odd_links.cpp fine/clover.cpp fine/domain_wall_dslash.cpp
  fine/staggered_dslash.cpp fine/wilson_dslash.cpp transfer/transfer.cpp)
set_source_files_properties(${in_lanes} TARGET_DIRECTORY halograph PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND NOT sanitized) # whose `flatten` goes one call deep
  set_source_files_properties(${in_lanes} TARGET_DIRECTORY halograph PROPERTIES
    COMPILE_OPTIONS "-mllvm;-inline-threshold=100000;-ffp-contract=fast")
endif()
