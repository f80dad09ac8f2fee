#pragma once

#include "graph/storage.hpp"

#include <halograph/graph/codelet.hpp>

#include <cstddef>
#include <unordered_map>
#include <variant>
#include <vector>

namespace halograph::detail {

/// The highest tag that every MPI must take.
constexpr int max_tag = 32767;

/// The most allocations that a node may touch.
constexpr std::size_t max_allocations = 64;

struct Message {
  Buffer buffer;
  int peer = 0;
  int tag = 0;
};

/// Point-to-point messages, each a whole host buffer. All ranks record these in the same order.
struct Messages {
  std::vector<Message> sends;
  std::vector<Message> receives;
};

/// Lays every rank's `mine` into `all`, in rank order. Both are host buffers.
struct Gather {
  Buffer mine;
  Buffer all;
};

struct Node {
  std::variant<Codelet, Messages, Gather> work;
  std::vector<Access> accesses;
  /// Earlier nodes to wait for, without those that another of them waits for directly.
  std::vector<std::size_t> predecessors = {};
  bool on_gpu = false;
  bool uses_slots = false;
};

constexpr bool writes(Mode mode) {
  return mode == Mode::write || mode == Mode::read_write;
}

/// What the slots stand for in one run.
class SlotValues {
public:
  SlotValues() = default;
  explicit SlotValues(const std::vector<Binding>& bindings);

  /// `region` itself, or the bytes that it stands for.
  [[nodiscard]] Region resolve(const Region& region) const;
  [[nodiscard]] Operands operands(const Node& node) const;

private:
  std::unordered_map<const Storage*, Region> bound_;
};

/// A program's nodes, with the edges that follow from their accesses.
class Dag {
public:
  void add(Codelet codelet, bool on_gpu);
  void add(Messages messages);
  void add(Gather gather);

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }

  /// Whether any node writes any part of the allocation or slot behind `buffer`.
  [[nodiscard]] bool is_written(const Buffer& buffer) const;

  /// Throws unless every slot has a value and the edges still hold, which they do if no values
  /// overlap where one is written.
  void validate(const SlotValues& values) const;

private:
  struct Use {
    Region region;
    std::size_t node;
  };

  /// The uses of one allocation or slot that a later node may still conflict with.
  struct History {
    std::vector<Use> reads;
    std::vector<Use> writes;
    Region hull; ///< spans all uses, forgotten ones too
  };

  void append(Node node);
  void remember(const Access& access, std::size_t node);

  std::vector<Node> nodes_;
  std::vector<std::vector<std::size_t>> conflicts_; ///< predecessors before pruning
  std::unordered_map<const Storage*, History> histories_;
  std::vector<const Storage*> slots_;
};

} // namespace halograph::detail
