#pragma once

#include <filesystem>
#include <functional>
#include <span>

namespace halograph::detail {

/// A hidden file that is to take the place of another once it is whole. It is removed if this
/// object ends first, or by `abandon_writes`.
class Draft {
public:
  Draft(std::filesystem::path path, std::filesystem::path target);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  /// A new one.
  [[nodiscard]] static std::filesystem::path name_beside(const std::filesystem::path& target);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Has `open` make the file, but never after `abandon_writes`.
  static void create(const std::function<void()>& open);

  /// Replaces all targets, or throws and leaves all as they were. Of several, the old files first
  /// step aside as hidden `.old` ones, so that even a killed process leaves no old beside a new.
  static void publish(std::span<const Draft* const> drafts);

private:
  std::filesystem::path path_;
  std::filesystem::path target_;
};

} // namespace halograph::detail
