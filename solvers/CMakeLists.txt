target_sources(halograph PRIVATE
  krylov/krylov_scalars.cpp
  krylov/methods.cpp
  krylov/solver.cpp
  multigrid/coarsening_plan.cpp
  multigrid/level.cpp
  multigrid/multigrid.cpp
  multigrid/near_null.cpp)
