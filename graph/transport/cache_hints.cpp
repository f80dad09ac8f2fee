#include "graph/transport/cache_hints.hpp"

#include <algorithm>

namespace halograph::detail {
namespace {

// A processor that lacks one of these instructions ignores it.
#ifdef __x86_64__
void demote(const std::byte* line) {
  asm volatile("cldemote %0" : : "m"(*line));
}

void claim(const std::byte* line) {
  asm volatile("prefetchw %0" : : "m"(*line));
}
#else
void demote(const std::byte* /*line*/) {}

void claim(const std::byte* line) {
  __builtin_prefetch(line, 1);
}
#endif

constexpr std::size_t line_bytes = 64;
constexpr std::size_t stretch_bytes = 2 << 10;

CacheHints::Ranges stretches_of(const CacheHints::Ranges& ranges) {
  CacheHints::Ranges stretches;
  for (const std::span<std::byte> range : ranges) {
    for (std::size_t at = 0; at < range.size(); at += stretch_bytes) {
      stretches.push_back(range.subspan(at, std::min(stretch_bytes, range.size() - at)));
    }
  }
  return stretches;
}

} // namespace

CacheHints::CacheHints(const Ranges& sent, const Ranges& received) {
  constexpr std::size_t cache_bytes = 2 << 20;
  const Ranges out = stretches_of(sent);
  const Ranges in = stretches_of(received);
  if ((out.size() + in.size()) * stretch_bytes > cache_bytes) {
    return;
  }
  const auto add = [&](std::span<const std::span<std::byte>> stretches, bool claims) {
    for (const std::span<std::byte> stretch : stretches) {
      hints_.push_back({stretch, claims});
    }
  };
  // The next exchange may come before all are given, so the most useful go first. Letting go takes
  // 10 ns a line, so only the last few that came can be let go before the GPU reads them. Those are
  // claimed later than the others, when it has.
  constexpr std::size_t few = 6;
  const auto last_in = std::span(in).last(std::min(few, in.size()));
  const auto first_out = std::span(out).first(std::min(few, out.size()));
  add(last_in, false);
  add(std::span(in).first(in.size() - last_in.size()), true);
  add(first_out, false);
  add(last_in, true);
  add(std::span(out).subspan(first_out.size()), false);
}

void CacheHints::give_some() {
  if (next_ == hints_.size()) {
    return;
  }
  const auto [bytes, claims] = hints_[next_++];
  for (std::size_t at = 0; at < bytes.size(); at += line_bytes) {
    if (claims) {
      claim(&bytes[at]);
    } else {
      demote(&bytes[at]);
    }
  }
}

} // namespace halograph::detail
