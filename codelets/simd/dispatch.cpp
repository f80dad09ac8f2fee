#include "codelets/simd/kernels.hpp"
#include "graph/util/environment.hpp"
#include "graph/util/text.hpp"

#include <algorithm>
#include <vector>

namespace halograph::detail::simd {
namespace {

std::vector<const Kernels*> find_usable() {
  const std::string ceiling = environment("HALOGRAPH_CPU_ISA");
  require(ceiling.empty() || ceiling == "avx512" || ceiling == "avx2" || ceiling == "portable",
          "HALOGRAPH_CPU_ISA is '", ceiling, "', but must be avx512, avx2 or portable");
  std::vector<const Kernels*> usable;
#ifdef __x86_64__
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (avx2 && __builtin_cpu_supports("avx512f") && ceiling != "avx2" && ceiling != "portable") {
    usable.push_back(&avx512_kernels());
  }
  if (avx2 && ceiling != "portable") {
    usable.push_back(&avx2_kernels());
  }
#endif
  usable.push_back(&portable_kernels());
  return usable;
}

} // namespace

std::span<const Kernels* const> usable_kernels() {
  static const auto& usable = *new auto(find_usable()); // tasks may run while the process exits
  return usable;
}

ProductKernels product_kernels(int n, Precision links) {
  const auto column_bytes = static_cast<std::size_t>(n) * (links == Precision::f64 ? 16 : 8);
  const auto fits = [&](const Kernels* set) { return column_bytes % set->register_bytes == 0; };
  return (*std::ranges::find_if(usable_kernels(), fits))->products(links);
}

} // namespace halograph::detail::simd
