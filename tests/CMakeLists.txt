find_package(GTest 1.11 CONFIG REQUIRED)
include(GoogleTest)

add_library(halograph_test_support OBJECT
  support/arrays.cpp support/backends.cpp support/fields.cpp support/mpi_leaks.cpp)
target_include_directories(halograph_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(halograph_test_support PUBLIC HALOGRAPH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# The tests' own code is mostly set-up, and compiles in half the time like this.
target_compile_options(halograph_test_support PUBLIC
  $<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-O1>)
target_link_libraries(halograph_test_support PUBLIC
  halograph::halograph halograph_internals halograph_reference GTest::gmock
  $<$<BOOL:${HALOGRAPH_WITH_CUDA}>:CUDA::cudart>)
halograph_unite_folders(halograph_test_support)

add_executable(halograph_tests
  support/main.cpp
  support/mpi_spy.cpp
  layers_test.cpp
  graph/context/context_test.cpp
  graph/executors/gpu_schedule_test.cpp
  graph/machine/node_sharing_test.cpp
  graph/machine/start_up_test.cpp
  graph/mpi/collectives_test.cpp
  graph/program/dag_test.cpp
  graph/program/loop_test.cpp
  graph/program/program_test.cpp
  graph/transport/halo_exchange_test.cpp
  graph/transport/policies_test.cpp
  graph/transport/relay_test.cpp
  graph/tuning/tuner_test.cpp
  fields/geometry/geometry_test.cpp
  fields/geometry/index_test.cpp
  fields/io/gauge_file_test.cpp
  fields/io/gauge_format_test.cpp
  fields/io/gauge_writer.cpp
  fields/io/npy_format_test.cpp
  fields/layout/milc_links_test.cpp
  codelets/dslash/launch_shape_test.cpp
  codelets/fine/swizzle_test.cpp
  codelets/launch/half_test.cpp
  codelets/reduce/binned_sum_test.cpp
  codelets/simd/simd_test.cpp
  operators/blas/blas_test.cpp
  operators/blas/many_domains_test.cpp
  operators/blas/reductions_test.cpp
  operators/coarse/coarse_edges_test.cpp
  operators/coarse/coarse_interface_test.cpp
  operators/coarse/coarse_properties_test.cpp
  operators/coarse/quda_test.cpp
  operators/coarse/symmetry_test.cpp
  operators/driver/halo_test.cpp
  operators/driver/operator_test.cpp
  operators/dslash/halo_test.cpp
  operators/dslash/launch_shapes_test.cpp
  operators/dslash/multi_rhs_test.cpp
  operators/even_odd/schur_test.cpp
  operators/fine/domain_wall_test.cpp
  operators/fine/staggered_test.cpp
  operators/fine/wilson_test.cpp
  operators/fine/wilson_formats_test.cpp
  operators/fine/wilson_terms_test.cpp
  operators/io/arrays_test.cpp
  operators/io/layouts_test.cpp
  operators/io/stream_test.cpp
  operators/io/vectors_test.cpp
  operators/transfer/agglomeration_test.cpp
  operators/transfer/transfer_test.cpp
  solvers/krylov/local_rules_test.cpp
  solvers/krylov/multi_rhs_test.cpp
  solvers/krylov/solver_test.cpp
  solvers/krylov/stall_test.cpp
  solvers/krylov/status_test.cpp
  solvers/multigrid/coarsest_test.cpp
  solvers/multigrid/ddalphaamg_test.cpp
  solvers/multigrid/multigrid_test.cpp
  solvers/multigrid/setup_file_test.cpp
  solvers/multigrid/systems_test.cpp
  solvers/multigrid/upkeep_test.cpp
  solvers/shortcuts/deflation_test.cpp
  solvers/shortcuts/direct_test.cpp
  capi/calls_test.cpp
  capi/driver.cpp
  capi/fine_test.cpp
  capi/misuse_test.cpp
  capi/multigrid_test.cpp
  capi/own_operators_test.cpp
  capi/release_test.cpp
  ddalphaamg/caller.cpp
  ddalphaamg/interface_test.cpp)
if(HALOGRAPH_WITH_CUDA)
  target_sources(halograph_tests PRIVATE fields/layout/add_ghosts.cu support/affine.cu support/delay.cu)
endif()
target_link_libraries(halograph_tests PRIVATE
  halograph_test_support halograph_ddalphaamg nlohmann_json::nlohmann_json ZLIB::ZLIB)
halograph_unite_folders(halograph_tests)

add_executable(halograph_guest_tests graph/starpu/shared_runtime_test.cpp)
target_link_libraries(halograph_guest_tests PRIVATE halograph_test_support PkgConfig::STARPU)

# On a cold or busy disk, a first start can outlast CMake's default of five seconds for listing.
set(discovery NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 300 PROPERTIES TIMEOUT 900)
gtest_discover_tests(halograph_tests TEST_FILTER "-*/cuda*" ${discovery})
# One of these counts the GPU's free memory, which any other process would change.
gtest_discover_tests(halograph_guest_tests ${discovery} RUN_SERIAL ON)

# Lets Open MPI run in a container, and with more ranks than cores. Its threads leak under a launcher.
set(mpi_environment ASAN_OPTIONS=detect_leaks=0
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)

# Further arguments are environment variables. Without a GPU, a cuda run is a skip.
function(add_mpi_test name ranks tests filter label)
  add_test(NAME ${name}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
                   $<TARGET_FILE:${tests}> --gtest_brief=1 --gtest_filter=${filter})
  set(environment ${mpi_environment} ${ARGN})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${environment}" LABELS ${label} RUN_SERIAL ON TIMEOUT 1800
    FAIL_REGULAR_EXPRESSION " 0 tests from " SKIP_REGULAR_EXPRESSION "the cuda backend has no GPU")
endfunction()

# The GPU's tests share a process, since most would take longer to start than to run or skip.
add_mpi_test(Ranks1/cuda 1 halograph_tests */cuda* mpi)

# The same tests on several ranks.
foreach(ranks 2 3)
  foreach(backend cpu cuda)
    set(filter "*/${backend}*")
    if(backend STREQUAL "cuda")
      string(APPEND filter ":*AcrossTargets*")
    endif()
    add_mpi_test(Ranks${ranks}/${backend} ${ranks} halograph_tests ${filter}-Large.* mpi)
  endforeach()
endforeach()
foreach(backend cpu cuda)
  add_mpi_test(CallersRuntime.Ranks2/${backend} 2 halograph_guest_tests */${backend}* mpi)
endforeach()

# Trees with several levels and with ranks left over; and on a GPU, nodes of two ranks each.
add_mpi_test(Ranks7/cpu 7 halograph_tests ManyDomains.*/cpu:PlayedRelays.Unequal* mpi)
add_mpi_test(Ranks4/cuda 4 halograph_tests
             ManyDomains.*/cuda_captured:Relays.*:CapturedExchanges.*:Halos.PeerFallsBack*/cuda_captured
             mpi)

add_mpi_test(Ranks4/cpu 4 halograph_tests CoarsestMessages.* mpi HALOGRAPH_TEST_THREADS=single)

# The drop-in library takes a GPU if there is one.
foreach(ranks 2 4)
  add_mpi_test(DropIn.Ranks${ranks} ${ranks} halograph_tests DropIn* mpi HALOGRAPH_TEST_THREADS=single)
endforeach()

# MPI started as most drivers do. The run fails if any other thread calls it.
set(communicating Exchanges.* Halos.PeerFallsBack* Halos.EachSub* HalosByPolicy.ASolve*
                  HalosByPolicy.Slow* ManyDomains.ASolve* Multigrids.ASolveRepeats* Relays.The*
                  OwnOperators.*)
foreach(backend cpu cuda)
  list(TRANSFORM communicating APPEND /${backend}* OUTPUT_VARIABLE filters)
  list(JOIN filters : filter)
  add_mpi_test(ThreadLevel.single/${backend} 3 halograph_tests ${filter} mpi
               HALOGRAPH_TEST_THREADS=single)
  foreach(level funneled serialized)
    add_mpi_test(ThreadLevel.${level}/${backend} 2 halograph_tests HalosByPolicy.ASolve*/${backend}*
                 mpi HALOGRAPH_TEST_THREADS=${level})
  endforeach()
endforeach()

foreach(target cpu cuda_tasks cuda_captured)
  foreach(stall peer basic astray)
    add_mpi_test(Stall.${stall}/${target} 2 halograph_tests Stalls.*/${target} mpi
                 HALOGRAPH_TEST_STALL=${stall})
  endforeach()
endforeach()

# For a machine with several GPUs: one process on all of them, and ranks on one each.
foreach(ranks 1 2)
  add_mpi_test(SeveralGpus/ranks${ranks} ${ranks} halograph_tests
               Exchanges*/cuda*:Halos*/cuda*:Tuning*/cuda*:*SeveralGpusKeeps*
               multi-gpu HALOGRAPH_TEST_SEVERAL_GPUS=1)
endforeach()

# The command's tests make their files with numpy itself, and report a skip without it.
set(python "")
foreach(candidate /usr/bin/python3 python3)
  execute_process(COMMAND ${candidate} -c "import numpy" RESULT_VARIABLE status
                  OUTPUT_QUIET ERROR_QUIET)
  if(status EQUAL 0)
    set(python ${candidate})
  endif()
endforeach()
list(JOIN MPIEXEC_PREFLAGS " " mpi_flags)
function(add_command_test script backend)
  set(name Command.${script}/${backend})
  if(python)
    add_test(NAME ${name} COMMAND ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/tools/test_${script}.py)
  else()
    add_test(NAME ${name} COMMAND sh -c "echo skipped: no Python has numpy; exit 77")
  endif()
  set(environment ${mpi_environment}
    HALOGRAPH_COMMAND=$<TARGET_FILE:halograph_command> HALOGRAPH_BACKEND=${backend}
    "HALOGRAPH_MPIEXEC=${MPIEXEC_EXECUTABLE} ${mpi_flags} ${MPIEXEC_NUMPROC_FLAG}")
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${environment}" LABELS mpi RUN_SERIAL $<STREQUAL:${backend},cuda> TIMEOUT 1800
    SKIP_RETURN_CODE 77)
endfunction()
foreach(script commands faults gauge halos input invert tools)
  add_command_test(${script} cpu)
  add_command_test(${script} cuda)
endforeach()
add_command_test(hosts cpu)

# Further arguments are those of the interpreter, which `launcher` starts.
function(add_python_test name backend launcher)
  if(HALOGRAPH_PYTHON)
    add_test(NAME ${name} COMMAND ${launcher} ${Python_EXECUTABLE} -B ${ARGN})
  else()
    add_test(NAME ${name} COMMAND sh -c "echo skipped: HALOGRAPH_PYTHON is off; exit 77")
  endif()
  set(environment ${mpi_environment} OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE=1
    HALOGRAPH_COMMAND=$<TARGET_FILE:halograph_command> HALOGRAPH_BACKEND=${backend}
    "HALOGRAPH_MPIEXEC=${MPIEXEC_EXECUTABLE} ${mpi_flags} ${MPIEXEC_NUMPROC_FLAG}"
    HALOGRAPH_BUILD=${PROJECT_BINARY_DIR} CMAKE_COMMAND=${CMAKE_COMMAND})
  if(name MATCHES "^Python")
    list(APPEND environment PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  endif()
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${environment}" LABELS python TIMEOUT 7200 SKIP_RETURN_CODE 77)
endfunction()
set(two_ranks ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 ${MPIEXEC_PREFLAGS})
foreach(backend cpu cuda)
  set(pytest -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/python)
  add_python_test(Python.Ranks1/${backend} ${backend} "" ${pytest})
  add_python_test(Python.Ranks2/${backend} ${backend} "${two_ranks}" ${pytest} --exitfirst)
endforeach()
set_tests_properties(Python.Ranks1/cuda Python.Ranks2/cpu Python.Ranks2/cuda PROPERTIES
  RUN_SERIAL ON TIMEOUT 900)
if(HALOGRAPH_INSTALL)
  foreach(way FromThisBuild ByPip)
    add_python_test(Package.${way} cpu "" ${CMAKE_CURRENT_SOURCE_DIR}/package/test_pip.py -v ${way})
  endforeach()
endif()

add_test(NAME Package.Setup COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/package/test_setup.py -v)
set_tests_properties(Package.Setup PROPERTIES LABELS package)

# A sanitized library cannot be linked by a plain driver.
if(HALOGRAPH_INSTALL AND NOT sanitized)
  foreach(way Installed Fetched)
    add_test(NAME Package.${way}
             COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/package/test_package.py -v ${way})
    set(environment ${mpi_environment}
      HALOGRAPH_BUILD=${PROJECT_BINARY_DIR} CMAKE_COMMAND=${CMAKE_COMMAND})
    set_tests_properties(Package.${way} PROPERTIES
      ENVIRONMENT "${environment}" LABELS package TIMEOUT 3600)
  endforeach()
endif()
