#include "graph/transport/ipc_windows.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

namespace halograph::detail {
namespace {

constexpr std::size_t least_bytes = 64 << 10;

} // namespace

IpcWindows::IpcWindows(const Communicator& communicator, Device& device, std::vector<int> to_try)
    : communicator_(&communicator), at_end_(communicator.twin()), device_(&device),
      others_(std::move(to_try)) {
  if (communicator.any(!others_.empty())) {
    pool_.push_back(open(least_bytes));
    std::vector<char> mapped;
    mapped.reserve(others_.size());
    for (const int rank : others_) {
      mapped.push_back(pool_[0]->has(rank) ? 1 : 0);
    }
    const std::vector<char> in_return = communicator.trade(others_, mapped);
    std::size_t i = 0;
    for (const int rank : std::exchange(others_, {})) {
      if (mapped[i] != 0 && in_return[i] != 0) {
        others_.push_back(rank);
      }
      ++i;
    }
  }
  in_use_ = communicator.any(!others_.empty());
  reach_all_ = !communicator.any(std::ssize(others_) + 1 < communicator.size());
}

// CUDA leaves it undefined what happens if memory is freed while another process has it mapped.
IpcWindows::~IpcWindows() {
  if (!pool_.empty()) {
    for (const std::shared_ptr<IpcWindow>& window : pool_) {
      window->keep_only(communicator_->rank());
    }
    Communicator::drop_after_barrier(std::move(at_end_),
                                     std::make_shared<decltype(pool_)>(std::move(pool_)));
  }
}

bool IpcWindows::reach(int rank) const {
  return rank == communicator_->rank() || std::ranges::find(others_, rank) != others_.end();
}

std::shared_ptr<IpcWindow> IpcWindows::open(std::size_t bytes) const {
  auto window = std::make_shared<IpcWindow>(bytes);
  std::optional<SharedMemory> mine = others_.empty() ? std::nullopt : device_->share(bytes);
  const std::vector<std::optional<IpcHandle>> handles = communicator_->trade(
      others_, std::vector(others_.size(), mine ? std::optional(mine->handle) : std::nullopt));
  for (std::size_t i = 0; i < others_.size(); ++i) {
    const std::optional<IpcHandle>& handle = handles[i];
    if (Mapping part = handle ? device_->map(*handle, bytes) : nullptr) {
      window->add(others_[i], std::move(part));
    }
  }
  communicator_->barrier();
  if (mine) {
    window->add(communicator_->rank(), std::move(mine->memory));
  }
  return window;
}

std::shared_ptr<const IpcWindow> IpcWindows::lease(std::size_t bytes) {
  bytes = std::bit_ceil(std::max(least_bytes, std::ranges::max(communicator_->gather(bytes))));
  const auto is_complete = [&](const IpcWindow& window) {
    return std::ranges::all_of(others_, [&](int rank) { return window.has(rank); });
  };
  for (const std::shared_ptr<IpcWindow>& window : pool_) {
    if (window->size() == bytes && !communicator_->any(window.use_count() > 1)) {
      if (window->has(communicator_->rank())) {
        const std::vector<std::byte> zeros(bytes);
        device_->copy(window->of(communicator_->rank()), zeros.data(), bytes);
      }
      return window;
    }
  }
  std::shared_ptr<IpcWindow> window = open(bytes);
  if (communicator_->any(!is_complete(*window))) {
    window->keep_only(communicator_->rank());
    communicator_->barrier();
    throw OutOfMemory(
        concat("there is no room for ", bytes,
               " bytes that the ranks of a node share; only the policy peer needs them"));
  }
  return pool_.emplace_back(std::move(window));
}

} // namespace halograph::detail
