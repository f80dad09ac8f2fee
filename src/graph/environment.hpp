#pragma once

#include <cstdlib>
#include <string>
#include <vector>

namespace halograph::detail {

// NOLINTBEGIN(concurrency-mt-unsafe): MPI and StarPU take these settings in no other way

/// The value of an environment variable; empty if it is not set.
inline std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// Environment variables that hold while a library starts, unless the user has set them.
class EnvironmentDefaults {
public:
  EnvironmentDefaults() = default;
  EnvironmentDefaults(const EnvironmentDefaults&) = delete;
  EnvironmentDefaults& operator=(const EnvironmentDefaults&) = delete;

  ~EnvironmentDefaults() {
    for (const char* name : ours_) {
      ::unsetenv(name);
    }
  }

  void set(const char* name, const std::string& value) {
    if (std::getenv(name) == nullptr) {
      ::setenv(name, value.c_str(), 0);
      ours_.push_back(name);
    }
  }

private:
  std::vector<const char*> ours_;
};

// NOLINTEND(concurrency-mt-unsafe)

} // namespace halograph::detail
