#pragma once

#include <halograph/graph/fwd.hpp>

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <vector>

namespace halograph::detail {

/// Counts the changes after which something that was recorded no longer fits.
using Edition = std::shared_ptr<const int>;

/// How a program was recorded, so that it can be recorded again.
class Script {
public:
  using Step = std::function<void(Program&)>;

  void add(Step step) { steps_.push_back(std::move(step)); }

  void add(const Script& other) {
    steps_.insert(steps_.end(), other.steps_.begin(), other.steps_.end());
    depend_as(other);
  }

  void depend_on(const Edition& edition) { seen_.emplace(edition, *edition); }

  void depend_as(const Script& other) {
    for (const auto& [edition, seen] : other.seen_) {
      int& earliest = seen_.try_emplace(edition, seen).first->second;
      earliest = std::min(earliest, seen);
    }
  }

  [[nodiscard]] bool is_outdated() const {
    return std::ranges::any_of(seen_, [](const auto& each) { return *each.first != each.second; });
  }

  void play(Program& program) const {
    for (const Step& step : steps_) {
      step(program);
    }
  }

private:
  std::vector<Step> steps_;
  std::map<Edition, int> seen_;
};

} // namespace halograph::detail
