find_package(CLI11 2.1 REQUIRED)

add_executable(halograph_command
  apply.cpp
  bench.cpp bench_dot.cpp bench_operator.cpp bench_solver.cpp
  command_line.cpp
  dot.cpp example.cpp info.cpp
  main.cpp
  session.cpp
  solve.cpp)
set_target_properties(halograph_command PROPERTIES OUTPUT_NAME halograph)
target_link_libraries(halograph_command PRIVATE
  halograph::halograph halograph_reference halograph_warnings
  CLI11::CLI11 nlohmann_json::nlohmann_json)
