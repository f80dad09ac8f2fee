#pragma once

#include "graph/program/dag.hpp"
#include "graph/program/script.hpp"

#include <halograph/graph/program.hpp>

#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace halograph::detail {

/// Throws if a program must not run just now, or makes ready what it needs. It may run other
/// programs, since all ranks call a program's preconditions in the same order.
using Precondition = std::shared_ptr<const std::function<void()>>;

/// Turns what is added to a `Program` into a `Dag`. It runs nothing: executors/runner.hpp does.
class Recorder {
public:
  /// What the executor asks of the nodes.
  struct Rules {
    bool loops_in_graphs; ///< a loop of GPU nodes is a GPU node
    bool unrolls;
    bool relays;           ///< graphs drive MPI, through the context's `Relay`
    bool fences;           ///< see `fence`
    Buffer ordering_token; ///< see `Engine::ordering_token`
  };

  Recorder(Context context, Rules rules) : context_(std::move(context)), rules_(std::move(rules)) {}

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] bool relays() const { return rules_.relays && !start_now_; }
  [[nodiscard]] const Dag& dag() const { return dag_; }

  void add(Codelet codelet, Contact contact = Contact::none, std::shared_ptr<Relayed> relayed = {});
  void add(Messages messages) { append_on_host(make_node(std::move(messages))); }
  void add(Gather gather) { append_on_host(make_node(std::move(gather))); }
  void add(Callback callback) { append(make_node(std::move(callback))); }
  void add(const Precondition& precondition);
  void add_loop(const Buffer& condition, const std::function<void()>& body, int unroll);

  /// For a codelet that may as well run once its loop's condition has fallen, and so does not stand
  /// in the way of unrolling.
  void add_harmless(Codelet codelet) {
    codelet.accesses.push_back({guard(), Mode::read});
    add(std::move(codelet));
  }

  /// The same for each codelet that `record` adds to the present loop's own body. Revisable parts
  /// are the library's, and still decide that for themselves.
  void add_harmless(const std::function<void()>& record);

  /// Puts all later nodes after all earlier ones, in a graph on one GPU. A chain of short kernels
  /// is quicker than branches, since each can start early.
  void fence() { fence_is_due_ = rules_.fences; }

  /// Calls `record` on `self`, whose recorder this is: now, and again before any run for which
  /// `edition` has moved on.
  void add_revisable(Program& self, const Edition& edition, const Script::Step& record);

  /// Whether a revisable part no longer fits. No work may be pending during `record_again`.
  [[nodiscard]] bool is_outdated() const { return loops_.empty() && script_.is_outdated(); }
  void record_again(Program& self);

  /// Adds all that `other` has recorded.
  void include(const Recorder& other);

  /// Inside an unrolled loop, its condition: a codelet that finds it zero need not run. Else empty.
  [[nodiscard]] Buffer guard() const { return loops_.empty() ? Buffer() : loops_.back().guard; }

  /// Inside a loop that asked to be unrolled, whether it is or not.
  [[nodiscard]] bool in_short_trip() const { return !loops_.empty() && loops_.back().short_trips; }

  /// Whether what is being recorded should keep each domain to itself.
  [[nodiscard]] bool domain_local() const { return domain_local_; }
  void set_domain_local(bool local) { domain_local_ = local; }

  /// Has each node handed to `start` as it is added, and not kept.
  void start_eagerly(std::function<void(const Node&)> start) { start_now_ = std::move(start); }

  void meet_preconditions() const;

  /// Throws unless the nodes can run with `values`, and ends the recording.
  void close(const SlotValues& values);

private:
  struct OpenLoop {
    Dag body;
    Script script;
    Buffer guard;
    bool short_trips;
  };

  [[nodiscard]] Script& script() { return loops_.empty() ? script_ : loops_.back().script; }
  [[nodiscard]] bool keeps_script() const { return !start_now_ && !in_revisable_; }

  /// Adds to the nodes, and `append` to the script as well.
  void place(Node node);
  void append(Node node);
  void append_on_host(Node node);
  void keep(const Precondition& precondition);

  Context context_;
  Rules rules_;
  Dag dag_;
  Script script_;
  std::vector<OpenLoop> loops_; ///< being recorded, the innermost last
  std::vector<Precondition> preconditions_;
  std::function<void(const Node&)> start_now_;
  bool recording_ = true;
  bool fence_is_due_ = false;
  bool in_revisable_ = false;
  bool all_harmless_ = false;
  bool domain_local_ = false;
};

Recorder& recorder_of(const Program& program);

/// A program for another executor than the context's.
Program program_for(const Context& context, Executor executor);

} // namespace halograph::detail
