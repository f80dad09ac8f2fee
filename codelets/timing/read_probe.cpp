#include "codelets/timing/read_probe.hpp"

#include "codelets/launch/team.hpp"
#include "codelets/simd/kernels.hpp"

namespace halograph::detail {

Codelet read_probe_codelet(const Buffer& data, const Buffer& sink, int streams) {
  const auto blocks = static_cast<std::int64_t>(data.size() / probe_block);
  Codelet codelet{.name = "read",
                  .accesses = {{data, Mode::read}, {sink, Mode::write}},
                  .items = blocks,
                  .tile = tile_for(blocks, probe_block)};
  codelet.cpu = [=](const Operands& at, Range range) {
    const float sum = simd::widest_kernels().read(
        at.get<std::byte>(data) + static_cast<std::size_t>(range.begin) * probe_block,
        static_cast<std::size_t>(range.end - range.begin) * probe_block, streams);
    std::atomic_ref(*at.get<float>(sink)).store(sum, std::memory_order_relaxed);
  };
  if constexpr (built_with_cuda) {
    codelet.cuda = [=](const Operands& at, CudaQueue& queue) {
      launch_read_probe({at.get(data), data.size(), at.get<unsigned>(sink)}, queue);
    };
  }
  return codelet;
}

} // namespace halograph::detail
