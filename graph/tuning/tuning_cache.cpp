#include "graph/tuning/tuning_cache.hpp"

#include "graph/util/draft.hpp"
#include "graph/util/text.hpp"

#include <nlohmann/json.hpp>

#include <fstream>
#include <iomanip>

namespace halograph::detail {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::uintmax_t max_file_bytes = 1 << 20;

/// What a file must have in common with the run that reads it.
Json heading_of(const TuningKey& key) {
  return {{"format", "halograph-tuning"}, {"version", TuningCache::format_version}, {"key", key}};
}

std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

} // namespace

fs::path TuningCache::path_for(const TuningKey& key) const {
  return folder_ / concat("tuning-", std::hex, std::setfill('0'), std::setw(16),
                          digest(text_of(heading_of(key))), ".json");
}

std::optional<std::string> TuningCache::find(const TuningKey& key) const {
  const fs::path path = path_for(key);
  // The size of anything but a regular file is an error, and so the largest number.
  if (std::error_code error; folder_.empty() || fs::file_size(path, error) > max_file_bytes) {
    return std::nullopt;
  }
  try {
    const Json found = Json::parse(std::ifstream(path));
    const Json heading = heading_of(key);
    for (const auto& field : heading.items()) {
      if (found.at(field.key()) != field.value()) {
        return std::nullopt;
      }
    }
    return found.at("choice").get<std::string>();
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void TuningCache::keep(const TuningKey& key, const std::string& choice,
                       const std::map<std::string, double>& microseconds) const {
  if (folder_.empty()) {
    return;
  }
  Json entry = heading_of(key);
  entry["choice"] = choice;
  entry["microseconds"] = microseconds;
  const fs::path path = path_for(key);
  const Draft draft(Draft::name_beside(path), path);
  try {
    fs::create_directories(folder_);
    std::ofstream file;
    file.exceptions(std::ios::failbit | std::ios::badbit);
    Draft::create([&] { file.open(draft.path()); });
    file << text_of(entry) << '\n';
    file.close();
    Draft::publish(std::array{&draft});
  } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): a cache need not be writable
  }
}

} // namespace halograph::detail
