#pragma once

// Collectives as lists of point-to-point messages. A thread can carry these on between other work,
// and a time-out can say which rank is missing.

#include "graph/mpi/pending_messages.hpp"
#include "graph/util/merge.hpp"

#include <functional>
#include <span>
#include <vector>

namespace halograph::detail {

/// Messages that travel together, and what the host does when all have ended.
struct Phase {
  std::vector<MpiMessage> sends;
  std::vector<MpiMessage> receives;
  std::function<void()> then = {};
};

/// Up to so many ranks, a message to each is a quick way to gather.
constexpr int few_ranks = 32;

/// One rank's part in a collective.
struct Participant {
  int rank;
  int size;
  int tag;
};

/// Without `merge`, lays every rank's `mine` into `all`, in rank order: with a message to each of
/// `few_ranks`, and otherwise in log2(size) phases.
///
/// With it, merges them into `all`, which has the size of one, and spoils `mine`. A rank then sends
/// and receives at most log2(size) + 1 messages.
std::vector<Phase> phases_of(Participant self, std::span<std::byte> mine, std::span<std::byte> all,
                             Merge merge = nullptr);

} // namespace halograph::detail
