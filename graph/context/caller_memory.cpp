#include "graph/context/caller_memory.hpp"

#include "graph/context/work_queue.hpp"

#include <algorithm>

namespace halograph::detail {

std::optional<int> CallerMemory::locate(std::string_view argument, std::span<const std::byte> bytes,
                                        std::size_t alignment) const {
  const Gpus* gpus = devices_->gpus();
  const std::vector<int>& numbers = devices_->share().placement.gpus;
  require(bytes.data() != nullptr, argument, " is null");
  require(reinterpret_cast<std::uintptr_t>(bytes.data()) % alignment == 0, argument,
          " is not aligned to ", alignment, " bytes");
  if (const std::optional<int> number =
          gpus != nullptr ? gpus->holder(bytes.data()) : std::nullopt) {
    const auto found = std::ranges::find(numbers, *number);
    if (found == numbers.end()) {
      throw InvalidArgument(concat(argument, " is on GPU ", *number, ", and the context drives ",
                                   join(numbers, ","), ": choose it with gpu_ids"));
    }
    return static_cast<int>(found - numbers.begin());
  }
  require(host_can_read(bytes), argument, " is not ", bytes.size(), " bytes of host memory",
          gpus != nullptr ? " or of a GPU's" : ", which the cpu backend needs");
  return std::nullopt;
}

std::optional<int> CallerMemory::borrow(std::span<const std::byte> bytes) {
  require(!bytes.empty(), "there are no bytes to wrap");
  const std::optional<int> gpu = locate("data", bytes, 16);
  require(gpu || devices_->gpus() == nullptr,
          "data is on the host, and the context computes on a GPU");
  const auto next = borrowed_.lower_bound(bytes.data() + bytes.size());
  require(next == borrowed_.begin() ||
              std::prev(next)->first + std::prev(next)->second <= bytes.data(),
          "data overlaps memory that is wrapped already");
  follow_callers_stream();
  borrowed_.emplace(bytes.data(), bytes.size());
  return gpu;
}

void CallerMemory::follow_callers_stream() {
  if (!queue_->follows_caller()) {
    queue_->set_stream(nullptr);
  }
}

} // namespace halograph::detail
