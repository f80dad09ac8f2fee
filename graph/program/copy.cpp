#include "graph/program/copy.hpp"

#include "graph/program/recorder.hpp"

#include <cstring>

namespace halograph::detail {

void record_copy(Program& program, const Buffer& to, const Buffer& from) {
  require(to.size() == from.size(), "a copy needs buffers of equal size");
  Gpus* gpus = Internals::of(program).engine().gpus();
  program.add({.name = "copy",
               .accesses = {{to, Mode::write}, {from, Mode::read}},
               .cpu = [=](const Operands& at,
                          Range /*all*/) { std::memcpy(at.get(to), at.get(from), to.size()); },
               .cuda =
                   [=](const Operands& at, CudaQueue& queue) {
                     gpus->copy_async(queue, at.get(to), at.get(from), to.size());
                   },
               .urgent = true});
}

} // namespace halograph::detail
