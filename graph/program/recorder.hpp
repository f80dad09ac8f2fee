#pragma once

#include "graph/context/engine.hpp"
#include "graph/machine/gpus.hpp"
#include "graph/program/dag.hpp"
#include "graph/program/script.hpp"

#include <halograph/graph/program.hpp>

#include <functional>
#include <memory>
#include <set>
#include <utility>

namespace halograph::detail {

/// Throws if a program must not run just now.
using Precondition = std::shared_ptr<const std::function<void()>>;

/// What a `Program` holds: its nodes, and their graphs once captured.
class ProgramState {
public:
  /// How a program's graphs get to the GPU under the captured executor.
  enum class Route : bool { in_task, direct };

  explicit ProgramState(std::shared_ptr<Engine> engine)
      : engine_(std::move(engine)), executor_(engine_->executor()) {}

  [[nodiscard]] Engine& engine() const { return *engine_; }
  [[nodiscard]] const Dag& dag() const { return dag_; }

  void add(Codelet codelet);
  void add(Messages messages) { append_urgent(make_node(std::move(messages))); }
  void add(Gather gather) { append_urgent(make_node(std::move(gather))); }
  void add(Precondition precondition);
  void add_loop(const Buffer& condition, const std::function<void()>& body, int unroll);

  /// For a codelet that may as well run once its loop's condition has fallen, and so does not stand
  /// in the way of unrolling.
  void add_harmless(Codelet codelet) {
    codelet.accesses.push_back({guard(), Mode::read});
    add(std::move(codelet));
  }

  /// Calls `record` on `self`, whose state this is: now, and again before any run for which
  /// `edition` has moved on.
  void add_revisable(Program& self, const Edition& edition, const Script::Step& record);

  /// Records `self` anew if a revisable part of it is outdated.
  void revise(Program& self);

  /// Adds all that `other` has recorded.
  void include(const ProgramState& other);

  /// Inside an unrolled loop, its condition: a codelet that finds it zero need not run. Else empty.
  [[nodiscard]] Buffer guard() const { return loops_.empty() ? Buffer() : loops_.back().guard; }

  /// Inside a loop that asked to be unrolled, whether it is or not.
  [[nodiscard]] bool in_short_trip() const { return !loops_.empty() && loops_.back().short_trips; }

  /// Whether what is being recorded should keep each domain to itself.
  [[nodiscard]] bool domain_local() const { return domain_local_; }
  void set_domain_local(bool local) { domain_local_ = local; }

  /// In place of the context's, before anything is recorded.
  void set_executor(Executor executor) { executor_ = executor; }

  /// Makes each node go onto the GPU's stream as it is added, and not be kept.
  void start_eagerly() { eager_ = true; }

  void run(const std::vector<Binding>& bindings, Route route);

private:
  struct OpenLoop {
    Dag body;
    Script script;
    Buffer guard;
    bool short_trips;
  };

  [[nodiscard]] Script& script() { return loops_.empty() ? script_ : loops_.back().script; }
  [[nodiscard]] bool keeps_script() const { return !eager_ && !in_revisable_; }

  /// Adds to the nodes, and `append` to the script as well.
  void place(Node node);
  void append(Node node);
  void append_urgent(Node node);
  void start(const Node& node);

  std::shared_ptr<Engine> engine_;
  Executor executor_;
  Dag dag_;
  Script script_;
  std::vector<OpenLoop> loops_; ///< being recorded, the innermost last
  std::set<Precondition> preconditions_;
  std::unique_ptr<CapturedProgram> captured_;
  bool recording_ = true;
  bool eager_ = false;
  bool in_revisable_ = false;
  bool domain_local_ = false;
};

/// Runs what `record` adds once, with no capture. What can go straight onto the GPU's stream is not
/// waited for.
void start_once(const Context& context, const std::function<void(Program&)>& record);

/// The same, and waits. `done` may cut that wait short: a result shows in host memory some
/// microseconds before CUDA says that its kernel has ended.
void run_once(const Context& context, const std::function<void(Program&)>& record,
              const std::function<bool()>& done = {});

} // namespace halograph::detail
