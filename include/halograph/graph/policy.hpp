#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace halograph {

/// How halos travel. All give the same bits.
///
/// The first nine use MPI, and differ in the memory that it is given at each end: a copy on the
/// host (by default), host memory that the kernel uses itself (`zero_copy`), or GPU memory (`gdr`).
enum class Policy {
  basic,
  zero_copy_pack,
  zero_copy_read,
  zero_copy,
  gdr_send,
  gdr_recv,
  gdr,
  zero_copy_pack_gdr_recv,
  gdr_send_zero_copy_read,
  /// Kernels write into the neighbour's memory. Those that they cannot reach get one of the nine.
  peer
};

inline constexpr std::array<Policy, 10> all_policies{Policy::basic,
                                                     Policy::zero_copy_pack,
                                                     Policy::zero_copy_read,
                                                     Policy::zero_copy,
                                                     Policy::gdr_send,
                                                     Policy::gdr_recv,
                                                     Policy::gdr,
                                                     Policy::zero_copy_pack_gdr_recv,
                                                     Policy::gdr_send_zero_copy_read,
                                                     Policy::peer};

/// With hyphens, as in "zero-copy".
std::string_view to_string(Policy policy);

/// Reads names with commas between. Throws `InvalidArgument`.
std::vector<Policy> parse_policies(std::string_view names);

/// How an operator's policy, form and launch shapes are chosen. What is left empty here is taken
/// from the environment variable beside it.
struct TuningOptions {
  /// Whether to measure on first use, as by default, or to follow fixed rules.
  std::optional<bool> measure = {}; // HALOGRAPH_TUNE=on|off
  /// Overrides both lists, which then only say what `peer` may fall back on.
  std::optional<Policy> force = {}; // HALOGRAPH_POLICY
  /// By default all. Those that are not usable here are left out.
  std::vector<Policy> enable = {};  // HALOGRAPH_ENABLE_POLICIES
  std::vector<Policy> disable = {}; // HALOGRAPH_DISABLE_POLICIES
  /// The folder where rank 0 keeps the results; by default ~/.cache/halograph/tuning.
  std::filesystem::path cache = {}; // HALOGRAPH_TUNE_CACHE
};

} // namespace halograph
