#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace halograph::detail {

/// An open regular file. Errors name it by `label`, which is the path that the user gave.
class File {
public:
  /// `flags` are those of POSIX `open`. Throws `InvalidArgument`.
  File(const std::filesystem::path& path, int flags, std::filesystem::path label);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  [[nodiscard]] const std::string& label() const { return label_.native(); }

  /// As it was when opened.
  [[nodiscard]] std::int64_t size() const { return size_; }

  /// The same for all that have opened one file, on any node; a copy has another.
  [[nodiscard]] std::uint64_t identity() const { return identity_; }

  /// The CRC-32 of all of it, which is read the first time.
  [[nodiscard]] std::uint32_t checksum() const;

  void read(std::int64_t offset, std::span<std::byte> bytes) const;
  void write(std::int64_t offset, std::span<const std::byte> bytes) const;

  /// Returns when all that was written is on the disk.
  void flush() const;

  /// The whole file, read-only. Only the pages that are touched are read.
  [[nodiscard]] std::shared_ptr<const std::byte> map() const;

private:
  std::filesystem::path label_;
  int descriptor_;
  std::int64_t size_ = 0;
  std::uint64_t identity_ = 0;
  mutable std::optional<std::uint32_t> checksum_;
};

} // namespace halograph::detail
