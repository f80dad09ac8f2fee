target_sources(halograph PRIVATE
  boundary.cpp
  context.cpp
  driver.cpp
  fine.cpp
  gauge.cpp
  multigrid.cpp
  operator.cpp
  solver.cpp
  vector.cpp)
