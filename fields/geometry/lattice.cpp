#include "fields/geometry/boxes.hpp"
#include "fields/geometry/domains.hpp"
#include "graph/context/engine.hpp"

#include <utility>

namespace halograph {
namespace detail {

static_assert(Decomposition::max_rank_domains * directions <= max_tag + 1);

LatticeState::LatticeState(Context context, const Extents& extents, const LatticeOptions& options)
    : context_(std::move(context)), gpus_(std::max(1, Internals::of(context_).gpu_count())),
      decomposition_(extents, options.grid, context_.size(), gpus_, options.rank_grid),
      box_(decomposition_.box_of(context_.rank())),
      domains_(decomposition_.domains_of(context_.rank())), all_gather_(context_) {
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

void LatticeState::add_shift(Shipments& shipments, std::size_t domain, int direction,
                             std::size_t bytes) const {
  const auto between = [&](int peer, int sender, int receiver) -> Shipment {
    return {.peer = peer,
            .tag = receiver * directions + direction,
            .bytes = bytes,
            .from_gpu = gpu_of(static_cast<std::size_t>(sender)),
            .to_gpu = gpu_of(static_cast<std::size_t>(receiver))};
  };
  const Owner ahead = domains_[domain].neighbours[direction];
  const Owner behind = domains_[domain].neighbours[reversed(direction)];
  shipments.sends.push_back(between(ahead.rank, static_cast<int>(domain), ahead.index));
  shipments.receives.push_back(between(behind.rank, behind.index, static_cast<int>(domain)));
}

Exchange LatticeState::plain_shift(int direction, std::size_t bytes) const {
  Shipments shipments;
  for (std::size_t i = 0; i < domains_.size(); ++i) {
    add_shift(shipments, i, direction, bytes);
  }
  return {context_, shipments, {.peer = false, .mpi = Policy::zero_copy}};
}

Buffer LatticeState::scratch(std::string_view purpose, std::size_t bytes, Memory memory,
                             std::optional<std::size_t> domain) {
  return scratch_[{domain.value_or(0), purpose}].get(
      context_, bytes, memory, domain ? std::optional(gpu_of(*domain)) : std::nullopt);
}

} // namespace detail

namespace {

std::string describe(const RankGrid& grid) {
  constexpr std::size_t longest = 64;
  const std::string ranks = detail::join(grid.ranks, ",");
  return detail::concat(
      ", rank_grid ", detail::join(grid.extents, ","), ranks.empty() ? "" : " of ",
      ranks.size() <= longest ? ranks
                              : detail::concat("ranks whose hash is ", detail::digest(ranks)));
}

} // namespace

Lattice::Lattice(const Context& context, const Extents& extents, const LatticeOptions& options) {
  context.require_same("lattices",
                       detail::concat(detail::join(extents, ","), ", grid ",
                                      options.grid ? detail::join(*options.grid, ",") : "auto",
                                      options.self_halo ? ", self-halo" : "",
                                      options.rank_grid ? describe(*options.rank_grid) : ""));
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

bool Lattice::has_halos() const {
  return !state_->cut().empty();
}

Box Lattice::local_box() const {
  return state_->box();
}

std::vector<Box> Lattice::local_domains() const {
  std::vector<Box> boxes;
  for (const detail::Domain& domain : state_->domains()) {
    boxes.push_back(domain.box);
  }
  return boxes;
}

} // namespace halograph
