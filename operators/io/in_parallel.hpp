#pragma once

#include <halograph/graph/context.hpp>

#include <algorithm>
#include <functional>
#include <future>

namespace halograph::detail {

/// Shares the `count` indices of a copy of `bytes` among a few of the rank's cores, since one
/// copies at a fraction of the speed of a GPU's link.
inline void copy_in_parallel(const Context& context, int count, std::int64_t bytes,
                             const std::function<void(int)>& copy) {
  constexpr std::int64_t least_share = 4 << 20;
  const std::int64_t threads = std::max<std::int64_t>(
      std::min(bytes / least_share, std::ssize(context.placement().cores)), 1);
  const auto copy_share = [&](std::int64_t thread) {
    for (std::int64_t i = count * thread / threads; i < count * (thread + 1) / threads; ++i) {
      copy(static_cast<int>(i));
    }
  };
  std::vector<std::future<void>> helpers;
  for (std::int64_t thread = 1; thread < threads; ++thread) {
    helpers.push_back(std::async(std::launch::async, copy_share, thread));
  }
  copy_share(0);
  for (std::future<void>& helper : helpers) {
    helper.get();
  }
}

} // namespace halograph::detail
