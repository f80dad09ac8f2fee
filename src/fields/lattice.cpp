#include "fields/boxes.hpp"
#include "fields/lattice_state.hpp"

#include <bit>
#include <utility>

namespace halograph {
namespace detail {

static_assert(Decomposition::max_rank_domains * directions <= max_tag + 1);

LatticeState::LatticeState(Context context, const Extents& extents, const LatticeOptions& options)
    : context_(std::move(context)), decomposition_(extents, options.grid, context_.size()),
      domains_(decomposition_.domains_of(context_.rank())) {
  const Extents& grid = decomposition_.grid();
  for (int mu = 0; mu < dimensions; ++mu) {
    if (options.self_halo || grid[mu] > 1) {
      cut_ = cut_.with(mu);
    }
  }
  std::vector<std::int32_t> order;
  for (std::int64_t i = 0; i < volume(grid); ++i) {
    const Owner owner = decomposition_.owner(coordinates_in({{}, grid}, i));
    order.push_back(owner.rank * static_cast<int>(domains_.size()) + owner.index);
  }
  domain_order_ = Buffer(context_, std::span(order).size_bytes());
  domain_order_.write(std::span(order));
}

void LatticeState::add_shift(Messages& messages, std::size_t domain, int direction,
                             const Buffer& sent, const Buffer& received) const {
  const auto& neighbours = domains_[domain].neighbours;
  const auto tag = [&](int receiver) { return receiver * directions + direction; };
  messages.sends.push_back({sent, neighbours[direction].rank, tag(neighbours[direction].index)});
  messages.receives.push_back(
      {received, neighbours[reversed(direction)].rank, tag(static_cast<int>(domain))});
}

Buffer LatticeState::scratch(std::string_view purpose, std::size_t bytes, Memory memory,
                             std::size_t domain) {
  Buffer& buffer = scratch_[{domain, purpose}];
  if (!buffer || buffer.size() < bytes) {
    buffer = Buffer(context_, std::bit_ceil(bytes), memory);
  }
  return buffer.slice(0, bytes);
}

} // namespace detail

Lattice::Lattice(const Context& context, const Extents& extents, const LatticeOptions& options) {
  context.collectively(
      [&] { state_ = std::make_shared<detail::LatticeState>(context, extents, options); });
}

const Context& Lattice::context() const {
  return state_->context();
}

const Extents& Lattice::extents() const {
  return state_->decomposition().lattice();
}

const Extents& Lattice::grid() const {
  return state_->decomposition().grid();
}

Box Lattice::local_box() const {
  return state_->decomposition().box_of(context().rank());
}

std::vector<Box> Lattice::local_domains() const {
  std::vector<Box> boxes;
  for (const detail::Domain& domain : state_->domains()) {
    boxes.push_back(domain.box);
  }
  return boxes;
}

} // namespace halograph
