#pragma once

#include <halograph/graph/buffer.hpp>
#include <halograph/graph/codelet.hpp>
#include <halograph/graph/context.hpp>

#include <memory>
#include <vector>

namespace halograph {
namespace detail {
class ProgramState;
}

/// Work that is recorded once and run many times.
///
/// A run gives the result of doing the nodes one after another, in the order of recording; nodes
/// that do not conflict in their accesses may overlap. The runs of a context take effect in the
/// order in which they were started. Recording ends with the first run.
class Program {
public:
  explicit Program(const Context& context);
  Program(Program&& other) noexcept;
  Program& operator=(Program&& other) noexcept;
  /// Waits for the context's work.
  ~Program();

  void add(Codelet codelet);

  /// Hands one run to StarPU and returns; a captured program is a single task. `bindings` must
  /// cover every slot in use, and what a run writes must not overlap another of its operands.
  void submit(const std::vector<Binding>& bindings = {});

  /// As `submit`, but a captured program goes straight from this thread onto the GPU, which saves
  /// the trip through StarPU. The call then lasts until the program's last message has arrived.
  void launch(const std::vector<Binding>& bindings = {});

private:
  friend struct detail::Internals;
  std::unique_ptr<detail::ProgramState> state_;
};

} // namespace halograph
