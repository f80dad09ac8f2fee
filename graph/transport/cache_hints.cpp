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

} // namespace

CacheHints::CacheHints(const Ranges& sent, const Ranges& received) {
  constexpr std::size_t line = 64;
  constexpr std::size_t most_lines = (2 << 20) / line; // what a core's own cache holds
  const auto add = [&](const Ranges& ranges) {
    for (const std::span<std::byte> range : ranges) {
      for (std::size_t at = 0; at < range.size() && lines_.size() <= most_lines; at += line) {
        lines_.push_back(&range[at]);
      }
    }
  };
  add(sent);
  sent_lines_ = lines_.size();
  add(received);
  if (lines_.size() > most_lines) {
    lines_ = {};
  }
}

void CacheHints::give_some() {
  constexpr std::size_t few = 32;
  for (const std::size_t end = std::min(next_ + few, lines_.size()); next_ < end; ++next_) {
    if (next_ < sent_lines_) {
      demote(lines_[next_]);
    } else {
      claim(lines_[next_]);
    }
  }
}

} // namespace halograph::detail
