#pragma once

#include <halograph/fields/box.hpp>
#include <halograph/graph/context.hpp>

#include <memory>
#include <optional>
#include <vector>

namespace halograph {
namespace detail {
class LatticeState;
}

/// The caller's own division of the lattice among the ranks.
struct RankGrid {
  Extents extents; ///< ranks along x, y, z and t
  /// The context's rank at each position, with x fastest. If empty, they are 0, 1, 2 and so on.
  std::vector<int> ranks = {};
};

struct LatticeOptions {
  /// Domains along x, y, z and t. Each divides its extent, and their product is a multiple of the
  /// number of ranks. The default has the least surface with one domain for each GPU, or on CPUs
  /// for each rank. A rank deals its domains to its GPUs in runs.
  std::optional<Extents> grid = {};
  /// Sends dimensions that are not split through pack and exchange as well.
  bool self_halo = false;
  /// By default, the ranks share the domains with the least surface. `grid` must be a multiple.
  std::optional<RankGrid> rank_grid = {};
};

/// A periodic four-dimensional lattice, cut into equal domains. Copies refer to the same lattice.
///
/// Limits: 2^24 sites a domain, 4096 domains a rank, 2^40 sites in all.
class Lattice {
public:
  Lattice(const Context& context, const Extents& extents, const LatticeOptions& options = {});

  [[nodiscard]] const Context& context() const;
  [[nodiscard]] const Extents& extents() const;
  [[nodiscard]] const Extents& grid() const;

  /// Whether it is split, or has `self_halo`.
  [[nodiscard]] bool has_halos() const;

  /// The sites of this rank. Its domains tile them.
  [[nodiscard]] Box local_box() const;
  [[nodiscard]] std::vector<Box> local_domains() const;

  friend bool operator==(const Lattice&, const Lattice&) = default;

private:
  friend struct detail::Internals;
  explicit Lattice(std::shared_ptr<detail::LatticeState> state);

  std::shared_ptr<detail::LatticeState> state_;
};

} // namespace halograph
