// What programs that were built against the first release have compiled in. None of these numbers
// may ever change; new members and constants are added here with their release.

#include "capi/boundary.hpp"

#include <gtest/gtest.h>

#include <initializer_list>

namespace halograph::test {
namespace {

using detail::capi::first_size;

struct Member {
  const char* name;
  std::size_t offset;
  std::size_t released;
};

#define AT(member, released) (Member{#member, offsetof(Struct, member), released})

#define EXPECT_LAYOUT(Type, size, ...)                                                             \
  {                                                                                                \
    using Struct = Type;                                                                           \
    expect_layout(#Type, first_size<Struct>, size, {__VA_ARGS__});                                 \
  }

void expect_layout(const char* name, std::size_t smallest_taken, std::size_t released,
                   std::initializer_list<Member> members) {
  EXPECT_EQ(smallest_taken, released) << name;
  for (const Member& member : members) {
    EXPECT_EQ(member.offset, member.released) << name << "::" << member.name;
  }
}

#define EXPECT_RISING(first, ...) expect_rising(#__VA_ARGS__, first, {__VA_ARGS__})

void expect_rising(const char* names, int first, std::initializer_list<int> constants) {
  for (const int constant : constants) {
    EXPECT_EQ(constant, first++) << names;
  }
}

TEST(CRelease, StructsKeepTheirLayouts) {
  if (sizeof(void*) != 8) {
    GTEST_SKIP() << "the layouts are those of 64-bit machines";
  }
  EXPECT_LAYOUT(halograph_context_options, 120, AT(rank_grid, 8), AT(rank_at, 24),
                AT(rank_at_data, 32), AT(backend, 40), AT(executor, 44), AT(cpu_workers, 48),
                AT(gpus, 52), AT(gpu_ids, 56), AT(timeout, 64), AT(tune, 72), AT(policy, 80),
                AT(enable_policies, 88), AT(disable_policies, 96), AT(tune_cache, 104),
                AT(trace, 112));
  EXPECT_LAYOUT(halograph_context_info, 96, AT(rank, 8), AT(ranks, 12), AT(backend, 16),
                AT(executor, 20), AT(cpu_workers, 24), AT(gpus, 28), AT(gpu_ids, 32),
                AT(captures, 64), AT(graph_launches, 72), AT(allocations, 80),
                AT(device_bytes, 88));
  EXPECT_LAYOUT(halograph_lattice_options, 32, AT(self_halo, 8), AT(grid, 16));
  EXPECT_LAYOUT(halograph_format, 24, AT(order, 8), AT(precision, 12), AT(largest, 16));
  EXPECT_LAYOUT(halograph_extended_format, 48, AT(stride, 24), AT(parity_offset, 32),
                AT(column_major, 40), AT(forward_only, 44));
  EXPECT_LAYOUT(halograph_dot_options, 32, AT(copy_y_to, 8), AT(real, 16), AT(hermitian, 20),
                AT(reproducible, 24), AT(domain_local, 28));
  EXPECT_LAYOUT(halograph_gauge_info, 56, AT(format, 8), AT(precision, 12), AT(extents, 16),
                AT(verified, 32), AT(mismatches, 36), AT(plaquette, 40), AT(link_trace, 48),
                AT(boundary, 56), AT(warnings, 60));
  EXPECT_LAYOUT(halograph_gauge_options, 32, AT(extents, 8), AT(ignore_mismatch, 24));
  EXPECT_LAYOUT(halograph_coarse_options, 32, AT(n, 8), AT(precision, 12), AT(links, 16),
                AT(halo, 20), AT(form, 24), AT(symmetry, 28));
  EXPECT_LAYOUT(halograph_operator_info, 48, AT(n, 8), AT(precision, 12), AT(parity, 16),
                AT(symmetric_links, 20), AT(kappa, 24), AT(twisted_mass, 32), AT(mass, 40));
  EXPECT_LAYOUT(halograph_wilson_options, 40, AT(mass, 8), AT(csw, 16), AT(periodic_time, 24),
                AT(precision, 28), AT(f32_halo, 32), AT(form, 36), AT(theta, 40),
                AT(twisted_mass, 72), AT(twist_shifts, 80), AT(space_hop, 96), AT(space_csw, 104),
                AT(cf, 112), AT(has_space_csw, 120), AT(open_time, 124), AT(own_clover, 128));
  EXPECT_LAYOUT(halograph_staggered_options, 40, AT(mass, 8), AT(three_hop, 16), AT(phases, 20),
                AT(periodic_time, 24), AT(precision, 28), AT(f32_halo, 32), AT(form, 36),
                AT(theta, 40));
  EXPECT_LAYOUT(halograph_domain_wall_options, 48, AT(mass, 8), AT(m5, 16), AT(ls, 24),
                AT(periodic_time, 28), AT(precision, 32), AT(f32_halo, 36), AT(form, 40),
                AT(theta, 48));
  EXPECT_LAYOUT(halograph_schur_options, 32, AT(parity, 8), AT(asymmetric, 12), AT(drop_dim, 16));
  EXPECT_LAYOUT(halograph_solver_options, 80, AT(tolerance, 8), AT(method, 16),
                AT(max_iterations, 20), AT(fixed_steps, 24), AT(basis, 28), AT(relaxation, 32),
                AT(initial_guess, 40), AT(domain_local, 44), AT(sources, 48),
                AT(preconditioner, 56), AT(progress, 64), AT(progress_data, 72),
                AT(slice_tolerance, 80), AT(heavy_quark_tolerance, 88), AT(deflate, 96),
                AT(preconditioner_operator, 104));
  EXPECT_LAYOUT(halograph_solve_report, 40, AT(outcome, 8), AT(iterations, 12),
                AT(true_residual, 16), AT(singular_site, 24), AT(slice_residual, 40),
                AT(heavy_quark_residual, 48), AT(fell_back, 56));
  EXPECT_LAYOUT(halograph_multigrid_options, 160, AT(levels, 8), AT(links, 12), AT(block, 16),
                AT(vectors, 64), AT(setup_passes, 76), AT(smoothing_steps, 88),
                AT(max_iterations, 100), AT(tolerance, 112), AT(seed, 136), AT(progress, 144),
                AT(progress_data, 152), AT(smoother, 160), AT(coarsest, 164), AT(agglomerate, 168),
                AT(deflate, 172), AT(twist_factor, 176), AT(load, 200));
  EXPECT_LAYOUT(halograph_multigrid_info, 96, AT(levels, 8), AT(block, 12), AT(vectors, 60),
                AT(seconds, 72), AT(coarsest, 96), AT(agglomerated, 100), AT(all_levels, 104),
                AT(deflated, 108), AT(other_links, 112), AT(advice, 116), AT(updates, 120),
                AT(slowdown, 128), AT(lost_iterations, 136), AT(pass_iterations, 144),
                AT(upkeep_seconds, 152));
  EXPECT_LAYOUT(halograph_multigrid_system, 24, AT(schur, 8), AT(dagger, 16), AT(normal, 20));
}

TEST(CRelease, ConstantsKeepTheirValues) {
  EXPECT_RISING(0, HALOGRAPH_SUCCESS, HALOGRAPH_INVALID_ARGUMENT, HALOGRAPH_OUT_OF_MEMORY,
                HALOGRAPH_TIMEOUT, HALOGRAPH_SINGULAR, HALOGRAPH_NOT_CONVERGED, HALOGRAPH_FAILURE);
  EXPECT_EQ(HALOGRAPH_DEFAULT, 0);
  EXPECT_RISING(1, HALOGRAPH_BACKEND_CPU, HALOGRAPH_BACKEND_CUDA);
  EXPECT_RISING(1, HALOGRAPH_EXECUTOR_TASKS, HALOGRAPH_EXECUTOR_CAPTURED);
  EXPECT_RISING(1, HALOGRAPH_TUNE_ON, HALOGRAPH_TUNE_OFF);
  EXPECT_EQ(HALOGRAPH_ALL_GPUS, -1);
  EXPECT_RISING(1, HALOGRAPH_F64, HALOGRAPH_F32, HALOGRAPH_I16, HALOGRAPH_I8);
  EXPECT_RISING(1, HALOGRAPH_LEXICOGRAPHIC, HALOGRAPH_MILC, HALOGRAPH_QDP,
                HALOGRAPH_SPACE_SPIN_COLOUR, HALOGRAPH_NATIVE);
  EXPECT_RISING(0, HALOGRAPH_EVEN, HALOGRAPH_ODD, HALOGRAPH_BOTH_PARITIES);
  EXPECT_EQ(HALOGRAPH_ALL_SOURCES, -1);
  EXPECT_RISING(1, HALOGRAPH_FILE_NERSC, HALOGRAPH_FILE_ILDG, HALOGRAPH_FILE_SCIDAC,
                HALOGRAPH_FILE_MILC, HALOGRAPH_FILE_OPENQCD, HALOGRAPH_FILE_DDALPHAAMG);
  EXPECT_RISING(0, HALOGRAPH_BOUNDARY_PERIODIC, HALOGRAPH_BOUNDARY_OPEN, HALOGRAPH_BOUNDARY_SF);
  EXPECT_RISING(1, HALOGRAPH_FORM_FUSED, HALOGRAPH_FORM_SPLIT, HALOGRAPH_FORM_SPLIT_BY_DIMENSION);
  EXPECT_RISING(0, HALOGRAPH_SYMMETRY_DETECT, HALOGRAPH_SYMMETRY_REQUIRE,
                HALOGRAPH_SYMMETRY_REFUSE);
  EXPECT_RISING(0, HALOGRAPH_PHASES_STANDARD, HALOGRAPH_PHASES_MILC, HALOGRAPH_PHASES_TIFR,
                HALOGRAPH_PHASES_NONE);
  EXPECT_RISING(1, HALOGRAPH_SMOOTHER_HALF, HALOGRAPH_SMOOTHER_F32);
  EXPECT_RISING(1, HALOGRAPH_COARSEST_KRYLOV, HALOGRAPH_COARSEST_DEFLATED,
                HALOGRAPH_COARSEST_DIRECT);
  EXPECT_RISING(1, HALOGRAPH_AGGLOMERATE_ON, HALOGRAPH_AGGLOMERATE_OFF);
  EXPECT_EQ(HALOGRAPH_DEFLATE_NONE, -1);
  EXPECT_RISING(0, HALOGRAPH_UPKEEP_UPDATE, HALOGRAPH_UPKEEP_IMPROVE, HALOGRAPH_UPKEEP_RENEW);
  EXPECT_RISING(1, HALOGRAPH_WALLS, HALOGRAPH_SLICES);
  EXPECT_RISING(0, HALOGRAPH_GCR, HALOGRAPH_CA_GCR, HALOGRAPH_BICGSTAB, HALOGRAPH_MR, HALOGRAPH_CG,
                HALOGRAPH_CGNR, HALOGRAPH_DIRECT);
  EXPECT_RISING(0, HALOGRAPH_SOLVE_CONVERGED, HALOGRAPH_SOLVE_COMPLETED,
                HALOGRAPH_SOLVE_ITERATION_LIMIT, HALOGRAPH_SOLVE_STAGNATED,
                HALOGRAPH_SOLVE_BREAKDOWN, HALOGRAPH_SOLVE_NOT_FINITE, HALOGRAPH_SOLVE_SINGULAR,
                HALOGRAPH_SOLVE_UNDERFLOW);
}

#undef AT
#undef EXPECT_LAYOUT
#undef EXPECT_RISING

} // namespace
} // namespace halograph::test
