#include "graph/machine/placement.hpp"

#include "graph/machine/node_sharing.hpp"
#include "graph/util/environment.hpp"

#include <algorithm>
#include <array>

namespace halograph::detail {
namespace {

constexpr std::size_t max_visible = 16;

/// A `Claim` that MPI can carry.
struct FlatClaim {
  Cores bound;
  std::array<VisibleGpu, max_visible> gpus{};
  std::size_t visible = 0;
  int wanted = 0;
};

/// Ranks of different communicators cannot see each other's claims, so each starts to look at a GPU
/// that follows from its launcher's count.
void start_at_local_rank(std::vector<GpuAddress>& gpus, int wanted) {
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}) {
    if (int local = 0; std::istringstream(environment(name)) >> local && local >= 0) {
      std::ranges::rotate(gpus, gpus.begin() + std::int64_t{local} * wanted % std::ssize(gpus));
      return;
    }
  }
}

/// Cuts `gpus` down to those that the rank claims, and gives how many of them it wants.
int narrow(std::vector<GpuAddress>& gpus, const ContextOptions& options, std::size_t node_ranks) {
  if (gpus.empty()) {
    return 0;
  }
  std::vector<int> usable;
  std::ranges::transform(gpus, std::back_inserter(usable), &GpuAddress::number);
  if (!options.gpu_ids.empty()) {
    std::vector<GpuAddress> named;
    for (const int number : options.gpu_ids) {
      const auto found = std::ranges::find(gpus, number, &GpuAddress::number);
      require(found != gpus.end(), "GPU ", number,
              " is not among those usable: ", join(usable, ","));
      named.push_back(*found);
    }
    gpus = named;
    return static_cast<int>(gpus.size());
  }
  gpus.resize(std::min(gpus.size(), max_visible));
  const int fair = std::clamp(static_cast<int>(gpus.size() / node_ranks), 1, max_gpus);
  const int wanted = options.gpus > 0 ? options.gpus : fair;
  require(wanted <= std::ssize(gpus), wanted,
          " GPUs a rank are asked for, and the usable ones are ", join(usable, ","));
  start_at_local_rank(gpus, wanted);
  return wanted;
}

std::vector<GpuLink> links_with(const Communicator& communicator,
                                const std::vector<int>& neighbours, const GpuAddress& own) {
  std::vector<GpuLink> links;
  for (const std::uint64_t theirs :
       communicator.trade(neighbours, std::vector(neighbours.size(), own.identity))) {
    links.push_back(own.links.contains(theirs) ? own.links.at(theirs) : GpuLink::hidden);
  }
  std::ranges::transform(links, communicator.trade(neighbours, links), links.begin(),
                         std::ranges::min);
  return links;
}

} // namespace

std::vector<int> NodeShare::linked(GpuLink at_least) const {
  std::vector<int> ranks;
  for (std::size_t i = 0; i < neighbours.size(); ++i) {
    if (links.empty() || links[i] >= at_least) {
      ranks.push_back(neighbours[i]);
    }
  }
  return ranks;
}

NodeShare find_node_share(const Communicator& communicator, const Topology& topology,
                          std::vector<GpuAddress> gpus, const ContextOptions& options) {
  const std::string given = environment("HALOGRAPH_NODE");
  const std::string node = given.empty() ? host_name() : given;
  const std::vector<std::uint64_t> nodes = communicator.gather(digest(node));
  std::vector<int> neighbours;
  for (int rank = 0; rank < communicator.size(); ++rank) {
    if (nodes[rank] == digest(node) && rank != communicator.rank()) {
      neighbours.push_back(rank);
    }
  }

  FlatClaim mine{.bound = topology.bound_cores()};
  communicator.collectively([&] { mine.wanted = narrow(gpus, options, neighbours.size() + 1); });
  for (const GpuAddress& gpu : gpus) {
    mine.gpus[mine.visible++] = {gpu.identity, topology.cores_near(gpu.bus)};
  }
  std::vector<FlatClaim> flat =
      communicator.trade(neighbours, std::vector(neighbours.size(), mine));
  const auto place = std::ranges::lower_bound(neighbours, communicator.rank()) - neighbours.begin();
  flat.insert(flat.begin() + place, mine);
  std::vector<Claim> claims;
  claims.reserve(flat.size());
  for (const auto& [bound, all, visible, wanted] : flat) {
    claims.push_back({bound, {all.begin(), all.begin() + visible}, wanted});
  }

  const Share share = share_node(claims)[static_cast<std::size_t>(place)];
  NodeShare own{.placement = {.node = node, .cores = numbers_of(share.cores), .gpus = {}},
                .cores = share.cores,
                .workers = share.workers,
                .neighbours = neighbours,
                .gpu_is_shared = share.gpu_is_shared};
  for (const std::size_t i : share.gpus) {
    own.placement.gpus.push_back(gpus[i].number);
  }
  if (!share.gpus.empty()) {
    own.links = links_with(communicator, neighbours, gpus[share.gpus[0]]);
  }
  return own;
}

} // namespace halograph::detail
