#include "fields/io/file.hpp"

#include "graph/util/text.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <system_error>
#include <utility>
#include <vector>

namespace halograph::detail {
namespace {

std::string last_error(const std::filesystem::path& label) {
  const int code = errno;
  return label.string() + ": " + std::generic_category().message(code);
}

} // namespace

File::File(const std::filesystem::path& path, int flags, std::filesystem::path label)
    : label_(std::move(label)), descriptor_(::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK,
                                                   0666)) { // a pipe would block
  if (descriptor_ < 0) {
    throw InvalidArgument(last_error(label_));
  }
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    ::close(descriptor_);
    throw InvalidArgument(label_.string() + ": not a regular file");
  }
  size_ = status.st_size;
  identity_ = digest(
      concat(status.st_ino, ' ', size_, ' ', status.st_ctim.tv_sec, ' ', status.st_ctim.tv_nsec));
}

File::~File() {
  ::close(descriptor_);
}

void File::read(std::int64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pread(descriptor_, bytes.data(), bytes.size(), offset);
    require(count != 0, label_.string(), ": cut short");
    if (count > 0) {
      offset += count;
      bytes = bytes.subspan(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      throw Error(last_error(label_));
    }
  }
}

std::uint32_t File::checksum() const {
  if (!checksum_) {
    uLong sum = 0;
    std::vector<Bytef> piece;
    for (std::int64_t at = 0; at < size_; at += std::ssize(piece)) {
      piece.resize(std::min<std::int64_t>(size_ - at, 1 << 20));
      read(at, std::as_writable_bytes(std::span(piece)));
      sum = ::crc32_z(sum, piece.data(), piece.size());
    }
    checksum_ = static_cast<std::uint32_t>(sum);
  }
  return *checksum_;
}

void File::write(std::int64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count >= 0) {
      offset += count;
      bytes = bytes.subspan(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      throw Error(last_error(label_));
    }
  }
}

void File::flush() const {
  if (::fsync(descriptor_) != 0) {
    throw Error(last_error(label_));
  }
}

std::shared_ptr<const std::byte> File::map() const {
  const auto bytes = static_cast<std::size_t>(size_);
  void* address = ::mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, descriptor_, 0);
  if (address == MAP_FAILED) {
    throw Error(last_error(label_));
  }
  return {static_cast<const std::byte*>(address),
          [=](const std::byte* /*unused*/) { ::munmap(address, bytes); }};
}

} // namespace halograph::detail
