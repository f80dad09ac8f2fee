#include "graph/program/copy.hpp"

#include "graph/context/parts.hpp"
#include "graph/machine/gpus.hpp"
#include "graph/program/recorder.hpp"

#include <cstring>

namespace halograph::detail {
namespace {

/// To the buffer `to`, or if that is empty, to `address`.
void add_copy(Program& program, const Buffer& to, void* address, const Buffer& from) {
  Gpus* gpus = gpus_of(recorder_of(program).context());
  const auto target = [=](const Operands& at) { return to ? at.get(to) : address; };
  program.add({.name = "copy",
               .accesses = {{to, Mode::write}, {from, Mode::read}},
               .cpu = [=](const Operands& at,
                          Range /*all*/) { std::memcpy(target(at), at.get(from), from.size()); },
               .cuda =
                   [=](const Operands& at, CudaQueue& queue) {
                     gpus->copy_async(queue, target(at), at.get(from), from.size());
                   },
               .urgent = true});
}

} // namespace

void record_copy(Program& program, const Buffer& to, const Buffer& from) {
  require(to.size() == from.size(), "a copy needs buffers of equal size");
  add_copy(program, to, nullptr, from);
}

void record_copy(Program& program, std::span<std::byte> to, const Buffer& from) {
  require(to.size() == from.size(), "a copy needs buffers of equal size");
  add_copy(program, {}, to.data(), from);
}

} // namespace halograph::detail
