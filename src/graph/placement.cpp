#include "graph/placement.hpp"

#include <hwloc.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <memory>

namespace halograph::detail {
namespace {

struct Seat {
  std::array<char, MPI_MAX_PROCESSOR_NAME> node{};
  std::bitset<2048> cores; ///< by the system's number of a core's first hardware thread
};

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

Topology load_topology() {
  hwloc_topology_t raw = nullptr;
  if (hwloc_topology_init(&raw) != 0) {
    throw Error("hwloc could not start");
  }
  Topology topology(raw, hwloc_topology_destroy);
  if (hwloc_topology_load(raw) != 0) {
    throw Error("hwloc could not read the machine's topology");
  }
  return topology;
}

Seat find_seat(hwloc_topology_t topology) {
  Seat seat;
  int length = 0;
  MPI_Get_processor_name(seat.node.data(), &length);
  const std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)> bound(hwloc_bitmap_alloc(),
                                                                            hwloc_bitmap_free);
  if (hwloc_get_cpubind(topology, bound.get(), HWLOC_CPUBIND_THREAD) != 0) {
    hwloc_bitmap_fill(bound.get());
  }
  const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
  hwloc_obj_t core = nullptr;
  while ((core = hwloc_get_next_obj_by_depth(topology, depth, core)) != nullptr) {
    if (hwloc_bitmap_intersects(core->cpuset, bound.get()) != 0) {
      seat.cores.set(static_cast<std::size_t>(hwloc_bitmap_first(core->cpuset)) %
                     seat.cores.size());
    }
  }
  return seat;
}

std::string processor_name(hwloc_topology_t topology) {
  hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
  const char* model =
      package != nullptr ? hwloc_obj_get_info_by_name(package, "CPUModel") : nullptr;
  const std::string name = model != nullptr ? model : "CPU";
  return name.substr(0, name.find_last_not_of(' ') + 1);
}

} // namespace

Placement find_placement(const Communicator& communicator) {
  Seat mine;
  std::string processor;
  communicator.collectively([&] {
    const Topology topology = load_topology();
    mine = find_seat(topology.get());
    processor = processor_name(topology.get());
  });
  const auto seats = communicator.gather(mine);
  const auto same_node = [&](const Seat& seat) { return seat.node == mine.node; };
  const auto lower = std::count_if(seats.begin(), seats.begin() + communicator.rank(), same_node);
  const auto sharing = std::ranges::count_if(
      seats, [&](const Seat& seat) { return same_node(seat) && (seat.cores & mine.cores).any(); });
  const int cores = static_cast<int>(mine.cores.count()) / std::max(1, static_cast<int>(sharing));
  return {
      .node_rank = static_cast<int>(lower), .cores = std::max(1, cores), .processor = processor};
}

} // namespace halograph::detail
