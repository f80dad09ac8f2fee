#pragma once

#include "graph/dag.hpp"
#include "graph/engine.hpp"
#include "graph/gpu.hpp"

#include <halograph/graph/program.hpp>

#include <functional>
#include <memory>

namespace halograph::detail {

/// What a `Program` holds: its nodes, and their graphs once captured.
class ProgramState {
public:
  /// How a program's GPU work gets to the GPU under the captured executor.
  enum class Route : std::uint8_t { graphs_in_task, graphs, kernels };

  explicit ProgramState(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {}

  [[nodiscard]] Engine& engine() const { return *engine_; }
  [[nodiscard]] const Dag& dag() const { return dag_; }

  void add(Codelet codelet);
  void add(Messages messages);
  void add(Gather gather);
  void run(const std::vector<Binding>& bindings, Route route);

private:
  void require_recording() const;
  void run_kernels(const SlotValues& values);

  std::shared_ptr<Engine> engine_;
  Dag dag_;
  std::unique_ptr<CapturedProgram> captured_;
  bool recording_ = true;
};

/// Records with `record`, runs that once, with no capture, and waits for it.
void run_once(const Context& context, const std::function<void(Program&)>& record);

} // namespace halograph::detail
