#pragma once

// A codelet of a driver's own, written against the public interface alone.

#include <halograph/graph/codelet.hpp>

namespace halograph::test {

/// out[i] = factor * in[i] + offset, in 64-bit integers.
struct Affine {
  std::int64_t* out;
  const std::int64_t* in;
  std::int64_t factor;
  std::int64_t offset;
  std::int64_t count;
};

/// Through `CudaQueue::launch`, or with <<<>>> on the queue's stream.
void launch_affine(const Affine& affine, CudaQueue& queue, bool on_stream);

inline Codelet affine_codelet(const Buffer& out, const Buffer& in, std::int64_t factor,
                              std::int64_t offset, [[maybe_unused]] bool on_stream = false) {
  const auto count = static_cast<std::int64_t>(out.size() / sizeof(std::int64_t));
  const auto bind = [=](const Operands& at) {
    return Affine{at.get<std::int64_t>(out), at.get<std::int64_t>(in), factor, offset, count};
  };
  Codelet codelet{.name = "affine",
                  .accesses = {{out, Mode::write}, {in, Mode::read}},
                  .items = count,
                  .tile = 7};
  codelet.cpu = [=](const Operands& at, Range range) {
    const Affine affine = bind(at);
    for (std::int64_t i = range.begin; i < range.end; ++i) {
      affine.out[i] = factor * affine.in[i] + offset;
    }
  };
#if HALOGRAPH_WITH_CUDA
  codelet.cuda = [=](const Operands& at, CudaQueue& queue) {
    launch_affine(bind(at), queue, on_stream);
  };
#endif
  return codelet;
}

} // namespace halograph::test
