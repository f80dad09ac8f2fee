target_sources(halograph PRIVATE
  krylov/bicgstab.cpp
  krylov/ca_gcr.cpp
  krylov/cg.cpp
  krylov/gcr.cpp
  krylov/krylov_scalars.cpp
  krylov/krylov_solver.cpp
  krylov/local_rules.cpp
  krylov/methods.cpp
  krylov/mr.cpp
  krylov/observation.cpp
  krylov/solver.cpp
  krylov/two_solves.cpp
  multigrid/coarsening_plan.cpp
  multigrid/hierarchy.cpp
  multigrid/level.cpp
  multigrid/multigrid.cpp
  multigrid/multigrid_state.cpp
  multigrid/near_null.cpp
  multigrid/polynomial_smoother.cpp
  multigrid/setup.cpp
  multigrid/setup_file.cpp
  multigrid/slow_modes.cpp
  multigrid/systems.cpp
  multigrid/upkeep.cpp
  shortcuts/deflation.cpp
  shortcuts/dense_inverse.cpp
  shortcuts/low_modes.cpp
  shortcuts/shortcuts.cpp)

# Eigen's solver takes long to compile, and so is left to run beside the rest.
set_source_files_properties(shortcuts/low_modes.cpp TARGET_DIRECTORY halograph PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
