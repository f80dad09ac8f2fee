#include "graph/starpu/calibration_folder.hpp"

#include "graph/util/environment.hpp"
#include "graph/util/text.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>

namespace halograph::detail {
namespace {

namespace fs = std::filesystem;

constexpr int folders_in_series = 16;
constexpr const char* finished_mark = "finished";

} // namespace

CalibrationFolder::CalibrationFolder(const char* series) {
  if (const fs::path cache = user_cache(); !cache.empty()) {
    for (int i = 0; i < folders_in_series; ++i) {
      if (claim(cache / "calibration" / concat(host_name(), '-', series, '-', i))) {
        return;
      }
    }
  }
  for (const std::string& parent : {environment("TMPDIR"), concat("/tmp"), concat("/dev/shm")}) {
    std::string pattern = parent + "/halograph-XXXXXX";
    if (!parent.empty() && ::mkdtemp(pattern.data()) != nullptr) {
      path_ = pattern;
      return;
    }
  }
  throw Error("StarPU needs a writable folder: set XDG_CACHE_HOME or TMPDIR to one");
}

bool CalibrationFolder::claim(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder.parent_path(), error);
  const int lock = ::open((folder.string() + ".lock").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0600);
  if (lock < 0) {
    return false;
  }
  if (::flock(lock, LOCK_EX | LOCK_NB) == 0) {
    if (!fs::remove(folder / finished_mark, error)) {
      fs::remove_all(folder, error);
      if (!error) {
        fs::create_directory(folder, error);
      }
    }
    if (!error) {
      path_ = folder;
      lock_ = lock;
      return true;
    }
  }
  ::close(lock);
  return false;
}

CalibrationFolder::~CalibrationFolder() {
  if (lock_ < 0) {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
    return;
  }
  std::ofstream(path_ / finished_mark).close();
  ::close(lock_);
}

} // namespace halograph::detail
