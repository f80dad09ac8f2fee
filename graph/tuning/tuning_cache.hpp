#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace halograph::detail {

/// All that a choice depends on, by name.
using TuningKey = std::map<std::string, std::string>;

/// The tuner's results: a folder with a JSON file for each key, so that jobs can share it with no
/// lock. Nothing here throws; what cannot be read is missing, and what cannot be written is lost.
class TuningCache {
public:
  static constexpr int format_version = 1;

  /// With an empty path, it keeps nothing.
  explicit TuningCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] std::optional<std::string> find(const TuningKey& key) const;

  /// `microseconds` has the time of each candidate that was tried, for people to read.
  void keep(const TuningKey& key, const std::string& choice,
            const std::map<std::string, double>& microseconds) const;

private:
  [[nodiscard]] std::filesystem::path path_for(const TuningKey& key) const;

  std::filesystem::path folder_;
};

} // namespace halograph::detail
