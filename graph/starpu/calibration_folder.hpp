#pragma once

#include <filesystem>

namespace halograph::detail {

/// A folder for StarPU's bus calibration, held by this process alone while StarPU starts.
///
/// StarPU aborts on a folder that it cannot write and on files that another process is writing or
/// left half-written. So this takes the first unlocked folder of a numbered series in the user's
/// cache, empties it unless its last holder finished, and falls back on a temporary one.
class CalibrationFolder {
public:
  /// Starts that differ in `series` would invalidate each other's calibration.
  explicit CalibrationFolder(const char* series);
  CalibrationFolder(const CalibrationFolder&) = delete;
  CalibrationFolder& operator=(const CalibrationFolder&) = delete;
  ~CalibrationFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
  bool claim(const std::filesystem::path& folder);

  std::filesystem::path path_;
  int lock_ = -1; ///< stays -1 for a temporary folder
};

} // namespace halograph::detail
