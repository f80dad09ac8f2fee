#include "graph/machine/topology.hpp"

#include "graph/util/text.hpp"

#include <hwloc.h>

#include <fstream>

namespace halograph::detail {
namespace {

using Bitmap = std::shared_ptr<hwloc_bitmap_s>;

Bitmap make_bitmap() {
  return {hwloc_bitmap_alloc(), hwloc_bitmap_free};
}

Bitmap binding_of(hwloc_topology_t topology, hwloc_cpubind_flags_t whose) {
  Bitmap bound = make_bitmap();
  if (hwloc_get_cpubind(topology, bound.get(), whose) != 0) {
    hwloc_bitmap_fill(bound.get());
  }
  return bound;
}

/// Calls `visit` with each core's place in `Cores`, and its hardware threads.
template <class Visit>
void for_each_core(hwloc_topology_t topology, Visit visit) {
  const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
  hwloc_obj_t core = nullptr;
  while ((core = hwloc_get_next_obj_by_depth(topology, depth, core)) != nullptr) {
    visit(static_cast<std::size_t>(hwloc_bitmap_first(core->cpuset)) % Cores().size(),
          core->cpuset);
  }
}

} // namespace

std::vector<int> numbers_of(const Cores& cores) {
  std::vector<int> numbers;
  for (std::size_t core = 0; core < cores.size(); ++core) {
    if (cores[core]) {
      numbers.push_back(static_cast<int>(core));
    }
  }
  return numbers;
}

Topology::Topology(const std::string& synthetic) {
  hwloc_topology_t raw = nullptr;
  if (hwloc_topology_init(&raw) != 0) {
    throw Error("hwloc could not start");
  }
  topology_.reset(raw, hwloc_topology_destroy);
  if ((!synthetic.empty() && hwloc_topology_set_synthetic(raw, synthetic.c_str()) != 0) ||
      hwloc_topology_load(raw) != 0) {
    throw Error("hwloc could not read the machine's topology");
  }
}

std::string Topology::processor_name() const {
  hwloc_obj_t package = hwloc_get_obj_by_type(topology_.get(), HWLOC_OBJ_PACKAGE, 0);
  const char* model =
      package != nullptr ? hwloc_obj_get_info_by_name(package, "CPUModel") : nullptr;
  const std::string name = model != nullptr ? model : "CPU";
  return name.substr(0, name.find_last_not_of(' ') + 1);
}

Cores Topology::cores_of(const hwloc_bitmap_s* threads) const {
  Cores cores;
  for_each_core(topology_.get(), [&](std::size_t core, hwloc_const_cpuset_t its_threads) {
    cores[core] = cores[core] || hwloc_bitmap_intersects(its_threads, threads) != 0;
  });
  return cores;
}

Cores Topology::cores_in(const std::string& threads) const {
  const Bitmap listed = make_bitmap();
  return hwloc_bitmap_list_sscanf(listed.get(), threads.c_str()) == 0 ? cores_of(listed.get())
                                                                      : Cores();
}

Cores Topology::bound_cores() const {
  return cores_of(binding_of(topology_.get(), HWLOC_CPUBIND_PROCESS).get());
}

// This is what hwloc would read, but its discovery of all devices takes far longer.
Cores Topology::cores_near(const std::string& bus) const {
  std::string threads;
  std::ifstream("/sys/bus/pci/devices/" + bus + "/local_cpulist") >> threads;
  return cores_in(threads);
}

std::shared_ptr<void> Topology::confine_to(const Cores& cores) const {
  const Bitmap before = binding_of(topology_.get(), HWLOC_CPUBIND_THREAD);
  const Bitmap threads = make_bitmap();
  for_each_core(topology_.get(), [&](std::size_t core, hwloc_const_cpuset_t its_threads) {
    if (cores[core]) {
      hwloc_bitmap_or(threads.get(), threads.get(), its_threads);
    }
  });
  hwloc_bitmap_and(threads.get(), threads.get(),
                   binding_of(topology_.get(), HWLOC_CPUBIND_PROCESS).get());
  if (hwloc_bitmap_iszero(threads.get()) != 0 ||
      hwloc_set_cpubind(topology_.get(), threads.get(), HWLOC_CPUBIND_THREAD) != 0) {
    return nullptr;
  }
  return {nullptr, [topology = topology_, before](void* /*none*/) {
            hwloc_set_cpubind(topology.get(), before.get(), HWLOC_CPUBIND_THREAD);
          }};
}

} // namespace halograph::detail
