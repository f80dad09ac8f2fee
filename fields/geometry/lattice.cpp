#include "fields/geometry/boxes.hpp"
#include "fields/geometry/domains.hpp"
#include "graph/context/parts.hpp"
#include "graph/mpi/communicator.hpp"
#include "graph/transport/all_gather.hpp"
#include "graph/util/text.hpp"

#include <map>
#include <utility>

namespace halograph {
namespace detail {

/// What a `Lattice` refers to.
class LatticeState {
public:
  LatticeState(const Context& given, const Extents& extents, const LatticeOptions& options,
               bool is_replica = false)
      : context(given), replicated(is_replica),
        gpus(replicated ? 1 : std::max(1, static_cast<int>(given.placement().gpus.size()))),
        decomposition(extents, options.grid, replicated ? 1 : given.size(), gpus,
                      options.rank_grid),
        box(decomposition.box_of(replicated ? 0 : given.rank())),
        domains(decomposition.domains_of(replicated ? 0 : given.rank())), all_gather(given) {
    const Extents& grid = decomposition.grid();
    for (int mu = 0; mu < dimensions; ++mu) {
      if (options.self_halo || grid[mu] > 1) {
        cut = cut.with(mu);
      }
    }
    if (volume(grid) > few_domains) {
      return;
    }
    std::vector<std::int32_t> order;
    for (std::int64_t i = 0; i < volume(grid); ++i) {
      const Owner owner = decomposition.owner(coordinates_in({{}, grid}, i));
      order.push_back(owner.rank * static_cast<int>(domains.size()) + owner.index);
    }
    domain_order = Buffer(context, std::span(order).size_bytes());
    domain_order.write(std::span(order));
  }

  Context context;
  bool replicated;
  int gpus;
  Decomposition decomposition;
  Box box;
  std::vector<Domain> domains;
  Dimensions cut;
  Buffer domain_order;
  std::map<std::pair<std::size_t, std::string_view>, Scratch> scratch;
  AllGather all_gather;
};

Lattice replicated_lattice(const Context& context, const Extents& extents) {
  std::shared_ptr<LatticeState> state;
  context.collectively(
      [&] { state = std::make_shared<LatticeState>(context, extents, LatticeOptions{}, true); });
  return Internals::make<Lattice>(state);
}

bool is_replicated(const Lattice& lattice) {
  return Internals::of(lattice).replicated;
}

bool on_any_rank(const Lattice& lattice, bool holds) {
  return is_replicated(lattice) ? communicator_of(lattice.context()).any(holds) : holds;
}

Lattice lattice_like(const Lattice& other, const Extents& extents) {
  if (is_replicated(other)) {
    return replicated_lattice(other.context(), extents);
  }
  bool self_halo = false;
  for (int mu = 0; mu < dimensions; ++mu) {
    self_halo = self_halo || (cut_of(other).has(mu) && other.grid()[mu] == 1);
  }
  return {other.context(),
          extents,
          {.grid = other.grid(),
           .self_halo = self_halo,
           .rank_grid = decomposition_of(other).rank_grid()}};
}

const Decomposition& decomposition_of(const Lattice& lattice) {
  return Internals::of(lattice).decomposition;
}

const std::vector<Domain>& domains_of(const Lattice& lattice) {
  return Internals::of(lattice).domains;
}

Dimensions cut_of(const Lattice& lattice) {
  return Internals::of(lattice).cut;
}

int gpu_count(const Lattice& lattice) {
  return Internals::of(lattice).gpus;
}

int gpu_of(const Lattice& lattice, std::size_t domain) {
  return static_cast<int>(domain) * gpu_count(lattice) /
         static_cast<int>(domains_of(lattice).size());
}

Buffer buffer_for(const Lattice& lattice, std::size_t domain, std::size_t bytes) {
  return buffer_on(lattice.context(), gpu_of(lattice, domain), bytes);
}

Buffer slot_for(const Lattice& lattice, std::size_t domain, std::size_t bytes) {
  return buffer_on(lattice.context(), gpu_of(lattice, domain), bytes, Storage::Kind::slot);
}

std::vector<Buffer> buffers_for(const Lattice& lattice, std::size_t bytes) {
  std::vector<Buffer> buffers;
  lattice.context().collectively([&] {
    while (buffers.size() < domains_of(lattice).size()) {
      buffers.push_back(buffer_for(lattice, buffers.size(), bytes));
    }
  });
  return buffers;
}

Buffer scratch_of(const Lattice& lattice, std::string_view purpose, std::size_t bytes,
                  Memory memory, std::optional<std::size_t> domain) {
  return Internals::of(lattice).scratch[{domain.value_or(0), purpose}].get(
      lattice.context(), bytes, memory,
      domain ? std::optional(gpu_of(lattice, *domain)) : std::nullopt);
}

Buffer record_all_gather(Program& program, const Lattice& lattice, const Buffer& mine, Merge merge,
                         const Buffer& guard) {
  return Internals::of(lattice).all_gather.record(program, mine, merge, guard);
}

const Buffer& domain_order(const Lattice& lattice) {
  return Internals::of(lattice).domain_order;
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

Lattice::Lattice(std::shared_ptr<detail::LatticeState> state) : state_(std::move(state)) {}

const Context& Lattice::context() const {
  return state_->context;
}

const Extents& Lattice::extents() const {
  return state_->decomposition.lattice();
}

const Extents& Lattice::grid() const {
  return state_->decomposition.grid();
}

bool Lattice::has_halos() const {
  return !state_->cut.empty();
}

Box Lattice::local_box() const {
  return state_->box;
}

std::vector<Box> Lattice::local_domains() const {
  std::vector<Box> boxes;
  for (const detail::Domain& domain : state_->domains) {
    boxes.push_back(domain.box);
  }
  return boxes;
}

} // namespace halograph
