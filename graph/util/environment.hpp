#pragma once

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace halograph::detail {

// NOLINTBEGIN(concurrency-mt-unsafe): MPI and StarPU take these settings in no other way

/// The value of an environment variable; empty if it is not set.
inline std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// The library's folder in the user's cache; empty if there is no such place.
inline std::filesystem::path user_cache() {
  if (const std::filesystem::path cache = environment("XDG_CACHE_HOME"); !cache.empty()) {
    return cache / "halograph";
  }
  const std::filesystem::path home = environment("HOME");
  return home.empty() ? home : home / ".cache" / "halograph";
}

inline std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

/// Environment variables that hold while a library starts, unless the user has set them.
class EnvironmentDefaults {
public:
  EnvironmentDefaults() = default;
  EnvironmentDefaults(const EnvironmentDefaults&) = delete;
  EnvironmentDefaults& operator=(const EnvironmentDefaults&) = delete;

  ~EnvironmentDefaults() {
    for (const auto& [name, before] : changed_) {
      if (before) {
        ::setenv(name.c_str(), before->c_str(), 1);
      } else {
        ::unsetenv(name.c_str());
      }
    }
  }

  void set(const char* name, const std::string& value) {
    if (std::getenv(name) == nullptr) {
      force(name, value);
    }
  }

  /// Even if the user has set it.
  void force(const char* name, const std::string& value) {
    const char* before = std::getenv(name);
    changed_.try_emplace(name,
                         before != nullptr ? std::optional<std::string>(before) : std::nullopt);
    ::setenv(name, value.c_str(), 1);
  }

private:
  std::map<std::string, std::optional<std::string>> changed_;
};

// NOLINTEND(concurrency-mt-unsafe)

} // namespace halograph::detail
