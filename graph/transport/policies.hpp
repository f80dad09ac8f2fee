#pragma once

#include <halograph/graph/policy.hpp>

#include <cstdint>
#include <span>
#include <string>

namespace halograph::detail {

/// Where one end of a message is kept.
enum class Side : std::uint8_t {
  staged, ///< on the device, with a copy on the host for MPI
  mapped, ///< on the host, for kernel and MPI alike
  direct  ///< on the GPU, for both
};

struct Sides {
  Side send;
  Side receive;
};

/// Of one of the nine MPI policies.
Sides sides_of(Policy policy);

/// Whether it gives MPI GPU memory.
bool is_gdr(Policy policy);

/// One policy, or `peer` with another for the ranks out of its reach.
struct HaloPolicy {
  bool peer = false;
  Policy mpi = Policy::basic; ///< for all messages, or with `peer` for those out of its reach

  friend auto operator<=>(const HaloPolicy&, const HaloPolicy&) = default;
};

std::string names_of(std::span<const Policy> policies);

/// Fills in what is empty from the environment, and then from the defaults.
TuningOptions completed(TuningOptions options);

/// Whether `policy` is forced, or named among those to choose from.
bool is_asked_for(const TuningOptions& options, Policy policy);

/// The policies that a context may use.
class Policies {
public:
  struct Platform {
    bool gpu = false;
    bool cuda_aware_mpi = false;
    /// Some ranks of a node cannot map each other's GPU memory. An MPI that tries may abort the
    /// job, so it is given none unless the user asks for that.
    bool ipc_fails = false;
  };

  Policies() = default;

  /// Throws `InvalidArgument` if the forced policy, or every enabled one, is unusable.
  Policies(const TuningOptions& options, const Platform& platform);

  /// Empty if it is usable.
  [[nodiscard]] std::string why_unusable(Policy policy) const;

  /// The most promising first.
  [[nodiscard]] const std::vector<Policy>& enabled() const { return enabled_; }
  [[nodiscard]] bool has_peer() const { return enabled_.front() == Policy::peer; }

  /// The distinct ways to serve neighbours of which some are `near`, within `peer`'s reach, and
  /// some `far`. The most promising first.
  [[nodiscard]] std::vector<HaloPolicy> candidates(bool near, bool far) const;

private:
  Platform platform_;
  std::vector<Policy> enabled_{Policy::basic};
  std::vector<Policy> fallbacks_;
};

} // namespace halograph::detail
