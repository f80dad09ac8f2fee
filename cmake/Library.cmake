add_library(halograph SHARED
  graph/all_gather.cpp
  graph/buffer.cpp
  graph/calibration_folder.cpp
  graph/communicator.cpp
  graph/context.cpp
  graph/copy.cpp
  graph/dag.cpp
  graph/engine.cpp
  graph/engine_start.cpp
  graph/exchange.cpp
  graph/graphviz.cpp
  graph/host_device.cpp
  graph/host_step.cpp
  graph/mailbox.cpp
  graph/mpi_library.cpp
  graph/placement.cpp
  graph/policies.cpp
  graph/program.cpp
  graph/runtime.cpp
  graph/schedule.cpp
  graph/sharing.cpp
  graph/starpu_start.cpp
  graph/starpu_tasks.cpp
  graph/storage.cpp
  graph/strands.cpp
  graph/task_executor.cpp
  graph/task_messages.cpp
  graph/task_tracker.cpp
  graph/topology.cpp
  graph/trace.cpp
  graph/tuner.cpp
  graph/tuning_cache.cpp
  graph/windows.cpp
  fields/boxes.cpp
  fields/caller_array.cpp
  fields/decomposition.cpp
  fields/file.cpp
  fields/gauge/binary_headers.cpp
  fields/gauge/gauge_file.cpp
  fields/gauge/header.cpp
  fields/gauge/layout.cpp
  fields/gauge/lime.cpp
  fields/gauge/links.cpp
  fields/gauge/nersc.cpp
  fields/gauge/survey.cpp
  fields/gauge/verdict.cpp
  fields/gauge/words.cpp
  fields/ghost_field.cpp
  fields/lattice.cpp
  fields/link_field.cpp
  fields/npy_file.cpp
  fields/npy_format.cpp
  fields/source.cpp
  fields/vector.cpp
  codelets/blas.cpp
  codelets/block_dot.cpp
  codelets/both_hops.cpp
  codelets/chunk.cpp
  codelets/clover.cpp
  codelets/dense.cpp
  codelets/domain_wall.cpp
  codelets/even_odd.cpp
  codelets/exact_dot.cpp
  codelets/galerkin.cpp
  codelets/gauge.cpp
  codelets/gcr_algebra.cpp
  codelets/magnitude.cpp
  codelets/pack.cpp
  codelets/pass.cpp
  codelets/read_probe.cpp
  codelets/reorder.cpp
  codelets/round_trip.cpp
  codelets/simd/dispatch.cpp
  codelets/simd/portable.cpp
  codelets/site_stencil.cpp
  codelets/slices.cpp
  codelets/staggered.cpp
  codelets/stencil.cpp
  codelets/stencil_shape.cpp
  codelets/stopwatch.cpp
  codelets/transfer.cpp
  codelets/wide_stencil.cpp
  codelets/wilson.cpp
  operators/all_reduce.cpp
  operators/bandwidth.cpp
  operators/blas.cpp
  operators/checked_source.cpp
  operators/chunk_stream.cpp
  operators/coarse_kernels.cpp
  operators/coarse_operator.cpp
  operators/coarse_state.cpp
  operators/device_factors.cpp
  operators/dirac.cpp
  operators/domain_wall_operator.cpp
  operators/even_odd_links.cpp
  operators/fine_operator.cpp
  operators/fine_state.cpp
  operators/galerkin.cpp
  operators/inverse_health.cpp
  operators/link_ghosts.cpp
  operators/link_import.cpp
  operators/operator_file.cpp
  operators/padded_gauge.cpp
  operators/reductions.cpp
  operators/schur_hops.cpp
  operators/schur_operator.cpp
  operators/slices.cpp
  operators/staggered_operator.cpp
  operators/stencil_pipeline.cpp
  operators/time_slices.cpp
  operators/transfer.cpp
  operators/transfer_state.cpp
  operators/tuned_stencil.cpp
  operators/vector_io.cpp
  operators/wilson_operator.cpp
  solvers/coarsening_plan.cpp
  solvers/krylov_scalars.cpp
  solvers/level.cpp
  solvers/methods.cpp
  solvers/multigrid.cpp
  solvers/near_null.cpp
  solvers/solver.cpp
  capi/boundary.cpp
  capi/context.cpp
  capi/fine.cpp
  capi/gauge.cpp
  capi/multigrid.cpp
  capi/operator.cpp
  capi/solver.cpp
  capi/vector.cpp)
add_library(halograph::halograph ALIAS halograph)
set_target_properties(halograph PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(halograph PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Lets the library inline its own exported functions; a host call has only microseconds to spare.
target_compile_options(halograph PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
# StarPU notes where a task was submitted, which would put the checkout's path in the library.
set_source_files_properties(graph/starpu_tasks.cpp PROPERTIES
  COMPILE_OPTIONS -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)

target_compile_options(halograph PRIVATE $<${sanitized}:-O1>)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_sources(halograph PRIVATE codelets/simd/avx2.cpp codelets/simd/avx512.cpp)
  set_source_files_properties(codelets/simd/avx2.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
  set_source_files_properties(codelets/simd/avx512.cpp PROPERTIES COMPILE_OPTIONS "-mavx512f;-mfma")
endif()

# What the library's own sources, and the tests of its insides, compile with.
add_library(halograph_internals INTERFACE)
target_include_directories(halograph_internals INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(halograph_internals INTERFACE
  HALOGRAPH_WITH_CUDA=$<BOOL:${HALOGRAPH_WITH_CUDA}>)
target_link_libraries(halograph_internals INTERFACE halograph_warnings)

if(HALOGRAPH_WITH_CUDA)
  target_sources(halograph PRIVATE
    graph/cuda/annotation.cpp
    graph/cuda/capture.cpp
    graph/cuda/captured_graphs.cpp
    graph/cuda/card.cpp
    graph/cuda/census.cpp
    graph/cuda/courier.cpp
    graph/cuda/cuda_gpus.cpp
    graph/cuda/stage_clock.cpp
    graph/cuda/strand_graph.cpp
    graph/cuda/flags.cu
    graph/cuda/stamp.cu
    codelets/blas.cu
    codelets/both_hops.cu
    codelets/clover.cu
    codelets/dense.cu
    codelets/domain_wall.cu
    codelets/even_odd.cu
    codelets/gauge.cu
    codelets/gcr_algebra.cu
    codelets/krylov_steps.cu
    codelets/pack.cu
    codelets/read_probe.cu
    codelets/reduce.cu
    codelets/reorder.cu
    codelets/round_trip.cu
    codelets/slices.cu
    codelets/staggered.cu
    codelets/stencil.cu
    codelets/stopwatch.cu
    codelets/transfer.cu
    codelets/wide_stencil.cu
    codelets/wilson.cu)
  # Device code calls the constexpr functions that it shares with the host.
  target_compile_options(halograph_internals INTERFACE
    "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-Xfatbin=-compress-all>"
    $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<CONFIG:RelWithDebInfo>>:-lineinfo>)
  target_link_libraries(halograph PRIVATE CUDA::cudart CUDA::cublas)
else()
  target_sources(halograph PRIVATE graph/no_cuda.cpp)
endif()
halograph_unite_folders(halograph)

configure_file(${PROJECT_SOURCE_DIR}/cmake/version.hpp.in
               ${PROJECT_BINARY_DIR}/include/halograph/version.hpp)
target_include_directories(halograph PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
if(parent_has_cxx) # CMake fails on a feature of a language that the driver's folder lacks
  target_compile_features(halograph INTERFACE $<BUILD_INTERFACE:cxx_std_20>)
endif()
target_link_libraries(halograph
  PUBLIC $<BUILD_INTERFACE:MPI::MPI_CXX> # once installed, it goes by the driver's languages
  PRIVATE halograph_internals Eigen3::Eigen nlohmann_json::nlohmann_json PkgConfig::STARPU
          PkgConfig::HWLOC Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS} rt)
