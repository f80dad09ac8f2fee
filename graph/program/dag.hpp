#pragma once

#include "graph/context/storage.hpp"
#include "graph/program/contact.hpp"
#include "graph/util/merge.hpp"

#include <halograph/graph/codelet.hpp>

#include <cstddef>
#include <memory>
#include <set>
#include <unordered_map>
#include <variant>
#include <vector>

namespace halograph::detail {

/// The highest tag that every MPI must take.
constexpr int max_tag = 32767;

/// The most allocations that a node may touch, beside the ordering token.
constexpr std::size_t max_allocations = 64;

struct Message {
  Buffer buffer;
  int peer = 0;
  int tag = 0;
  Buffer staging = {}; ///< if not empty, a copy of `buffer` on the host, which MPI gets instead
};

/// Point-to-point messages. All ranks record these in the same order.
struct Messages {
  std::vector<Message> sends;
  std::vector<Message> receives;
  /// Keeps them from StarPU-MPI, which takes only whole allocations on the host. Alike on all
  /// ranks.
  bool plain = false;
};

/// As `phases_of` says, between host buffers.
struct Gather {
  Buffer mine;
  Buffer all;
  Merge merge = nullptr;
};

/// A function of the caller's, which may use the library and MPI. It runs on the thread that runs
/// the program, after all earlier nodes and before all later ones.
struct Callback {
  std::function<void()> function;
};

class Dag;
class Relayed;

/// Repeats `body` while the 32-bit integer in `condition` is not zero.
struct Loop {
  Buffer condition;
  std::shared_ptr<const Dag> body;
};

struct Node {
  std::variant<Codelet, Messages, Gather, Callback, Loop> work;
  std::vector<Access> accesses;
  /// Earlier nodes to wait for, without those that another of them is found to wait for.
  std::vector<std::size_t> predecessors = {};
  bool on_gpu = false;
  int gpu = 0; ///< which of the rank's, for a codelet
  bool uses_slots = false;
  bool fenced = false;     ///< it and all later nodes come after all earlier ones
  bool calls_back = false; ///< it is a `Callback`, or a loop around one
  Contact contact = Contact::none;
  /// Those that the host must serve while it runs.
  std::set<std::shared_ptr<Relayed>> relayed = {};
};

/// Nodes with their accesses filled in, and no edges yet.
Node make_node(Codelet codelet, bool on_gpu);
Node make_node(Messages messages);
Node make_node(Gather gather);
Node make_node(Callback callback);
Node make_node(Loop loop, bool on_gpu);

/// What traces and drawings call it.
std::string name_of(const Node& node);

/// Whether it holds no other loop. The trips of such loops are a solver's iterations.
bool is_innermost(const Loop& loop);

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
  /// Replaces any edges that `node` had elsewhere.
  void add(Node node);

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] bool calls_back() const { return calls_back_; }
  [[nodiscard]] bool has_messages() const { return has_messages_; } ///< in its loops too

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

  [[nodiscard]] std::vector<std::size_t> pruned(std::set<std::size_t> conflicts) const;
  void remember(const Access& access, std::size_t node);

  std::vector<Node> nodes_;
  std::unordered_map<const Storage*, History> histories_;
  std::vector<const Storage*> slots_;
  std::set<std::size_t> sinks_;        ///< the nodes that no other comes after
  std::size_t fence_ = 0;              ///< the latest fenced node
  std::set<std::size_t> before_fence_; ///< the sinks just before it
  bool calls_back_ = false;
  bool has_messages_ = false;
};

} // namespace halograph::detail
