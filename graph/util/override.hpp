#pragma once

#include <utility>

namespace halograph::detail {

/// Sets a flag for as long as it lives.
class Override {
public:
  Override(bool& flag, bool value) : flag_(&flag), before_(std::exchange(flag, value)) {}
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;
  ~Override() { *flag_ = before_; }

private:
  bool* flag_;
  bool before_;
};

} // namespace halograph::detail
