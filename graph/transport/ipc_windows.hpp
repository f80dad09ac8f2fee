#pragma once

#include "graph/machine/device.hpp"
#include "graph/mpi/communicator.hpp"

#include <map>
#include <memory>
#include <vector>

namespace halograph::detail {

/// Device memory of this rank, and as much of each rank within reach, mapped into this process.
class IpcWindow {
public:
  explicit IpcWindow(std::size_t bytes) : bytes_(bytes) {}

  [[nodiscard]] std::size_t size() const { return bytes_; }
  [[nodiscard]] bool has(int rank) const { return parts_.contains(rank); }
  [[nodiscard]] std::byte* of(int rank) const { return parts_.at(rank).get(); }
  void add(int rank, Mapping part) { parts_.emplace(rank, std::move(part)); }

  /// Unmaps the other ranks' parts.
  void keep_only(int rank) {
    std::erase_if(parts_, [&](const auto& part) { return part.first != rank; });
  }

private:
  std::size_t bytes_;
  std::map<int, Mapping> parts_;
};

/// A context's windows. They are slow to map, and no rank knows when the others have done with one,
/// so they are kept and lent again until the context ends.
class IpcWindows {
public:
  /// Finds which of the other ranks `to_try` can be mapped, both ways. Collective.
  IpcWindows(const Communicator& communicator, Device& device, std::vector<int> to_try);
  IpcWindows(const IpcWindows&) = delete;
  IpcWindows& operator=(const IpcWindows&) = delete;
  ~IpcWindows();

  /// Whether `rank` is this one, or shares windows with it.
  [[nodiscard]] bool reach(int rank) const;

  /// Whether some two ranks share windows, and whether every two do. The same on all ranks.
  [[nodiscard]] bool in_use() const { return in_use_; }
  [[nodiscard]] bool reach_all() const { return reach_all_; }

  /// A zeroed window. Collective, and no work may be pending.
  [[nodiscard]] std::shared_ptr<const IpcWindow> lease(std::size_t bytes);

private:
  /// Leaves out the parts that cannot be made or mapped.
  [[nodiscard]] std::shared_ptr<IpcWindow> open(std::size_t bytes) const;

  const Communicator* communicator_;
  /// A rank may come to its end while others are in another collective.
  std::unique_ptr<Communicator> at_end_;
  Device* device_;
  std::vector<int> others_;
  bool in_use_ = false;
  bool reach_all_ = false;
  std::vector<std::shared_ptr<IpcWindow>> pool_;
};

} // namespace halograph::detail
