#include "graph/mpi/communicator.hpp"

#include <algorithm>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <new>
#include <set>

namespace halograph::detail {
namespace {

enum class Failure : std::uint8_t { none, invalid_argument, out_of_memory, other };

struct Kept {
  std::unique_ptr<Communicator> ranks; ///< Open MPI 4 crashes if this is freed under the barrier
  std::shared_ptr<void> thing;
  MPI_Request barrier = MPI_REQUEST_NULL;
};

std::list<Kept>& kept_for_barriers() {
  static auto& kept = *new std::list<Kept>; // which the end of the process must not drop
  return kept;
}

} // namespace

std::string ranks_or_gpu(const std::set<int>& ranks) {
  return ranks.empty() ? "the GPU" : "rank " + join(ranks, " or ");
}

Communicator::Communicator(MPI_Comm comm, Watchdog& watchdog) : watchdog_(&watchdog) {
  require(comm != MPI_COMM_NULL, "comm is MPI_COMM_NULL");
  start_mpi();
  comm_ = duplicate(comm);
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
  MPI_Comm_rank(comm_, &rank_);
  MPI_Comm_size(comm_, &size_);
}

Communicator::~Communicator() {
  if (mpi_is_running()) {
    MPI_Comm_free(&comm_);
  }
}

bool Communicator::has_ranks_of(MPI_Comm other) const {
  int likeness = MPI_UNEQUAL;
  MPI_Comm_compare(comm_, other, &likeness);
  return likeness == MPI_CONGRUENT;
}

void Communicator::require_same(std::string_view what, const std::string& value) const {
  const std::vector<std::uint64_t> all = gather(digest(value));
  const auto odd = std::ranges::find_if(all, [&](std::uint64_t other) { return other != all[0]; });
  if (odd != all.end()) {
    const auto rank = static_cast<int>(odd - all.begin());
    const std::string first = broadcast(value, 0);
    throw InvalidArgument(concat("the ranks were given different ", what, ": rank 0 has '", first,
                                 "', and rank ", rank, " has '", broadcast(value, rank), "'"));
  }
}

void Communicator::collectively(const std::function<void()>& step) const {
  Failure mine = Failure::none;
  std::string message;
  const auto fail = [&](Failure kind, const std::exception& error) {
    mine = kind;
    message = error.what();
  };
  try {
    step();
  } catch (const Timeout&) {
    throw;
  } catch (const InvalidArgument& error) {
    fail(Failure::invalid_argument, error);
  } catch (const OutOfMemory& error) {
    fail(Failure::out_of_memory, error);
  } catch (const std::bad_alloc&) {
    fail(Failure::out_of_memory, OutOfMemory("out of memory on the host"));
  } catch (const std::exception& error) {
    fail(Failure::other, error);
  }
  const auto all = gather(mine);
  const auto first = std::ranges::find_if(all, [](Failure f) { return f != Failure::none; });
  if (first == all.end()) {
    return;
  }
  message = broadcast(message, static_cast<int>(first - all.begin()));
  switch (*first) {
  case Failure::invalid_argument: throw InvalidArgument(message);
  case Failure::out_of_memory: throw OutOfMemory(message);
  default: throw Error(message);
  }
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows MPI_Wait, but not MPI_Test

MPI_Comm Communicator::duplicate(MPI_Comm comm) const {
  auto copy = std::make_unique<MPI_Comm>(MPI_COMM_NULL);
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(MPI_Comm_idup(comm, copy.get(), &request));
  MPI_Comm* pending = copy.release(); // after a time-out, MPI may still write there
  finish(request, MPI_ANY_SOURCE);
  copy.reset(pending);
  return *copy;
}

void Communicator::exchange(std::span<const MpiMessage> sends, std::span<const MpiMessage> receives,
                            const std::function<bool(std::size_t)>& is_ready,
                            const std::function<void(std::size_t)>& has_arrived) const {
  PendingMessages pending = begin(sends, receives);
  const auto advance = [&] {
    if (pending.sent() < sends.size() && (!is_ready || is_ready(pending.sent()))) {
      pending.send_next();
    }
    for (const int receive : pending.test()) {
      if (has_arrived) {
        has_arrived(static_cast<std::size_t>(receive));
      }
    }
    return pending.is_done();
  };
  watchdog_->poll(advance, [&] { return ranks_or_gpu(pending.missing()); });
}

void Communicator::combine(std::span<std::byte> mine, std::span<std::byte> all, Merge merge) const {
  for (const auto& [sends, receives, then] : phases_of({rank_, size_, 0}, mine, all, merge)) {
    exchange(sends, receives);
    if (then) {
      then();
    }
  }
}

void Communicator::gather(std::span<const std::byte> mine, std::span<std::byte> all) const {
  if (size_ <= few_ranks) {
    // NOLINTNEXTLINE(*-const-cast): without a merge it is only read
    combine({const_cast<std::byte*>(mine.data()), mine.size()}, all, nullptr);
    return;
  }
  const auto count = static_cast<int>(mine.size());
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(
      MPI_Iallgather(mine.data(), count, MPI_BYTE, all.data(), count, MPI_BYTE, comm_, &request));
  finish(request, MPI_ANY_SOURCE);
}

std::string Communicator::broadcast(std::string text, int root) const {
  const std::size_t length = gather(text.size())[static_cast<std::size_t>(root)];
  text.resize(length);
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(MPI_Ibcast(text.data(), static_cast<int>(length), MPI_CHAR, root, comm_, &request));
  finish(request, root);
  return text;
}

void Communicator::drop_after_barrier(std::unique_ptr<Communicator> ranks,
                                      std::shared_ptr<void> thing) noexcept {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  std::list<Kept>& kept = kept_for_barriers();
  Kept& mine = kept.emplace_back(Kept{std::move(ranks), std::move(thing)});
  if (!mpi_is_running() || Watchdog::any_expired() ||
      MPI_Ibarrier(mine.ranks->comm_, &mine.barrier) != MPI_SUCCESS) {
    return;
  }
  const auto has_passed = [](Kept& each) {
    int done = 0;
    return each.barrier != MPI_REQUEST_NULL &&
           MPI_Test(&each.barrier, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done != 0;
  };
  const auto start = std::chrono::steady_clock::now();
  for (Watchdog::Seconds waited{}; waited.count() < 1;
       waited = std::chrono::steady_clock::now() - start) {
    if (has_passed(mine)) {
      kept.pop_back();
      break;
    }
    give_way_after(waited);
  }
  kept.remove_if(has_passed);
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

void Communicator::finish(MPI_Request& request, int peer) const {
  watchdog_->poll(
      [&] {
        int done = 0;
        check_mpi(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
        return done != 0;
      },
      [&] { return peer == MPI_ANY_SOURCE ? "the other ranks" : concat("rank ", peer); });
}

} // namespace halograph::detail
