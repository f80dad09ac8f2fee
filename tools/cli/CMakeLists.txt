add_executable(halograph_command
  info.cpp
  main.cpp
  bench/bench.cpp
  bench/block_dot.cpp
  bench/calls.cpp
  bench/coarse_dslash.cpp
  bench/drift.cpp
  bench/fine_dslash.cpp
  bench/solver.cpp
  coarse/apply.cpp
  coarse/dot.cpp
  coarse/solve.cpp
  common/multigrid.cpp
  common/session.cpp
  common/signals.cpp
  fine/example.cpp
  fine/fermion.cpp
  fine/fine.cpp
  fine/gauge.cpp
  fine/invert.cpp
  fine/pion.cpp
  fine/propagate.cpp
  parse/command_line.cpp)
target_include_directories(halograph_command PRIVATE .)
set_target_properties(halograph_command PROPERTIES OUTPUT_NAME halograph)
target_link_libraries(halograph_command PRIVATE
  halograph::halograph halograph_reference halograph_warnings
  CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads
  $<$<BOOL:${HALOGRAPH_WITH_CUDA}>:CUDA::cudart>) # to keep arrays as a driver would
target_compile_definitions(halograph_command PRIVATE HALOGRAPH_WITH_CUDA=$<BOOL:${HALOGRAPH_WITH_CUDA}>)
halograph_unite_folders(halograph_command WHOLE)
