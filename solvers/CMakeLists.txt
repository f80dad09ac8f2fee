target_sources(halograph PRIVATE
  krylov/bicgstab.cpp
  krylov/ca_gcr.cpp
  krylov/cg.cpp
  krylov/gcr.cpp
  krylov/krylov_scalars.cpp
  krylov/local_rules.cpp
  krylov/methods.cpp
  krylov/mr.cpp
  krylov/solver.cpp
  multigrid/coarsening_plan.cpp
  multigrid/level.cpp
  multigrid/multigrid.cpp
  multigrid/near_null.cpp
  multigrid/polynomial_smoother.cpp)
