#include "graph/transport.hpp"

#include "graph/program_state.hpp"

#include <climits>
#include <cstring>
#include <map>

namespace halograph::detail {
namespace {

/// StarPU-MPI sends whole handles, and MPI reads host memory.
bool is_fit_for_mpi(const Buffer& buffer) {
  const Storage& storage = Internals::of(buffer);
  return !storage.on_gpu() && !storage.is_slot() && buffer.size() == storage.size();
}

} // namespace

void record_copy(Program& program, const Buffer& to, const Buffer& from) {
  require(to.size() == from.size(), "a copy needs buffers of equal size");
  Gpu* gpu = Internals::of(program).engine().gpu();
  program.add({.name = "copy",
               .accesses = {{to, Mode::write}, {from, Mode::read}},
               .cpu = [=](const Operands& at,
                          Range /*all*/) { std::memcpy(at.get(to), at.get(from), to.size()); },
               .cuda =
                   [=](const Operands& at, CudaQueue& queue) {
                     gpu->copy_async(queue, at.get(to), at.get(from), to.size());
                   },
               .urgent = true});
}

Exchange::Exchange(const Context& context, const Messages& messages)
    : messages_(messages), on_host_(messages) {
  // MPI cannot send from a buffer while it receives into it, so then both ends are staged.
  std::map<const Storage*, int> uses;
  for (const auto* list : {&messages.sends, &messages.receives}) {
    for (const Message& message : *list) {
      ++uses[&Internals::of(message.buffer)];
    }
  }
  const auto stage = [&](Message& message) {
    require(message.buffer.size() <= INT_MAX, "a message of ", message.buffer.size(),
            " bytes is past MPI's limit of 2 GiB");
    if (!is_fit_for_mpi(message.buffer) || uses[&Internals::of(message.buffer)] > 1) {
      message.buffer = Buffer(context, message.buffer.size(), Memory::host);
    }
  };
  for (Message& send : on_host_.sends) {
    stage(send);
  }
  for (Message& receive : on_host_.receives) {
    stage(receive);
  }
}

void Exchange::include(const Exchange& other) {
  const auto append = [](Messages& to, const Messages& from) {
    to.sends.insert(to.sends.end(), from.sends.begin(), from.sends.end());
    to.receives.insert(to.receives.end(), from.receives.begin(), from.receives.end());
  };
  append(messages_, other.messages_);
  append(on_host_, other.on_host_);
}

void Exchange::record(Program& program) const {
  const auto copy_staged = [&](const std::vector<Message>& to, const std::vector<Message>& from) {
    for (std::size_t i = 0; i < to.size(); ++i) {
      if (to[i].buffer != from[i].buffer) {
        record_copy(program, to[i].buffer, from[i].buffer);
      }
    }
  };
  copy_staged(on_host_.sends, messages_.sends);
  Internals::of(program).add(on_host_);
  copy_staged(messages_.receives, on_host_.receives);
}

void record_gather(Program& program, const Buffer& all, const Buffer& mine, const Buffer& staging) {
  if (!Internals::of(mine).on_gpu()) {
    Internals::of(program).add(Gather{.mine = mine, .all = all});
    return;
  }
  const Gather staged{.mine = staging.slice(0, mine.size()),
                      .all = staging.slice(mine.size(), all.size())};
  record_copy(program, staged.mine, mine);
  Internals::of(program).add(staged);
  record_copy(program, all, staged.all);
}

} // namespace halograph::detail
