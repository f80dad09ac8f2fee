#pragma once

#include <halograph/graph/buffer.hpp>
#include <halograph/graph/codelet.hpp>
#include <halograph/graph/context.hpp>

#include <functional>
#include <memory>
#include <string>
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

  /// Records a loop that repeats what `body` adds to this program, for as long as the one
  /// `std::int32_t` in the device buffer `condition` is not zero. Loops nest.
  ///
  /// In a CUDA graph it is a conditional node, and its codelets must not allocate. With a host
  /// codelet inside, or a halo under a `gdr` policy, the host runs the loop.
  ///
  /// A trip of a conditional node costs as much as six kernels. So if every codelet of the body has
  /// the condition among its buffers, a graph tests it only after `unroll` trips, from 1 to 64.
  /// Once it is zero, the codelets must leave it so, and the library's operators may do nothing.
  void repeat_while(const Buffer& condition, const std::function<void()>& body, int unroll = 1);

  /// While the body of a loop that may be unrolled is recorded, its condition; otherwise empty. A
  /// CUDA body that has it among its buffers may return at once if it is zero.
  [[nodiscard]] Buffer guard() const;

  /// Hands one run to StarPU; a captured program is a single task. Under `tasks` the call lasts
  /// until the last loop and all-reduce are over. `bindings` must cover every slot in use, and what
  /// a run writes must not overlap another of its operands.
  void submit(const std::vector<Binding>& bindings = {});

  /// As `submit`, but a captured program goes straight from this thread onto the GPU, which saves
  /// the trip through StarPU. If it has MPI messages, the call lasts until the last has arrived,
  /// or until the end of a graph that holds one. On CPUs with one worker and `Executor::automatic`,
  /// this thread does a program without MPI messages itself.
  void launch(const std::vector<Binding>& bindings = {});

  /// This rank's nodes and edges, in Graphviz's language. GPU nodes are boxes.
  [[nodiscard]] std::string to_dot() const;

private:
  friend struct detail::Internals;
  std::unique_ptr<detail::ProgramState> state_;
};

} // namespace halograph
