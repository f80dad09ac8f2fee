#pragma once

#include <halograph/fields/vector.hpp>
#include <halograph/graph/policy.hpp>
#include <halograph/graph/program.hpp>

#include <array>
#include <functional>
#include <memory>

namespace halograph {
namespace detail {
struct HaloState;
}

/// The ghosts of a vector, for a stencil of the caller's. They are packed and sent as those of the
/// library's operators are, under the policy that is fastest for them. Copies refer to the same
/// ghosts.
class Halo {
public:
  /// For vectors of `shape`, or with one parity also for those of the other, and for hops along an
  /// axis of up to `depth` sites. A domain must be that thick in each cut dimension.
  Halo(const Lattice& lattice, const VectorShape& shape, int depth = 1);

  /// Those of one of `Lattice::local_domains`: at mu the last `depth` slices of the neighbour
  /// behind it, and at 4 + mu the first of the one ahead. They are empty for a dimension that is
  /// not cut, where hops wrap around the domain. Number i of a source lies at
  ///
  ///     ((slice F + f) sources + source) n + i
  ///
  /// Slices count from 0 by rising coordinate. f is the lexicographic index of the other three
  /// coordinates in the domain, and F their volume. For one parity both are halved, f rounded down
  /// and F up. Not collective.
  [[nodiscard]] std::array<Buffer, 8> ghosts(std::size_t domain = 0) const;

  [[nodiscard]] Policy policy() const;

  /// Records the pack and the sends, then what `interior` adds, which overlaps the exchange and
  /// must leave the ghosts alone, and then the wait. Later codelets may read the ghosts.
  void record(Program& program, const Vector& vector,
              const std::function<void()>& interior = {}) const;

  /// Starts the same by itself, as an operator's `apply` does.
  void exchange(const Vector& vector) const;

private:
  std::shared_ptr<detail::HaloState> state_;
};

} // namespace halograph
