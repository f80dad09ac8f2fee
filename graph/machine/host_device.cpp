#include "graph/machine/device.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <new>
#include <random>
#include <utility>

namespace halograph::detail {
namespace {

constexpr std::align_val_t cache_line{64};
constexpr std::size_t huge_page = std::size_t{2} << 20;

/// Maps the shared memory behind `descriptor`, and closes that.
Mapping map_shared(int descriptor, std::size_t bytes) {
  void* address = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  ::close(descriptor);
  if (address == MAP_FAILED) {
    return nullptr;
  }
  return {static_cast<std::byte*>(address),
          [bytes](std::byte* mapped) { ::munmap(mapped, bytes); }};
}

class HostDevice final : public Device {
public:
  explicit HostDevice(std::string name) : name_(std::move(name)) {}

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::size_t capacity(Memory /*memory*/) const override { return host_capacity(); }

  /// With the caches that Linux would give up.
  [[nodiscard]] std::size_t free_bytes() const override {
    std::ifstream table("/proc/meminfo");
    std::string word;
    while (table >> word && word != "MemAvailable:") {
    }
    std::size_t kibibytes = 0;
    return table >> kibibytes ? kibibytes << 10 : host_capacity();
  }

  void* allocate(std::size_t bytes, Memory /*memory*/, int /*gpu*/) override {
    if (bytes < huge_page) {
      void* address = ::operator new(bytes, cache_line, std::nothrow);
      return address != nullptr ? std::memset(address, 0, bytes) : nullptr;
    }
    // Fresh pages are zero, and land on the NUMA node of the worker that first writes them.
    void* address =
        ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address == MAP_FAILED) {
      return nullptr;
    }
    ::madvise(address, bytes, MADV_HUGEPAGE);
    return address;
  }

  void release(void* address, std::size_t bytes, Memory /*memory*/) noexcept override {
    if (bytes < huge_page) {
      ::operator delete(address, cache_line);
    } else {
      ::munmap(address, bytes);
    }
  }

  std::optional<SharedMemory> share(std::size_t bytes) override {
    std::random_device random;
    IpcHandle handle{};
    concat("/halograph-", random(), '-', random()).copy(handle.data(), handle.size() - 1);
    const int descriptor = ::shm_open(handle.data(), O_CREAT | O_EXCL | O_RDWR, 0600);
    if (descriptor < 0) {
      return std::nullopt;
    }
    const std::shared_ptr<void> name(nullptr, [handle](void*) { ::shm_unlink(handle.data()); });
    // Pages that were only promised would end the process when they are touched.
    const bool has_room = ::posix_fallocate(descriptor, 0, static_cast<off_t>(bytes)) == 0;
    const Mapping memory = map_shared(descriptor, bytes);
    return has_room && memory ? std::optional(SharedMemory{memory, handle, name}) : std::nullopt;
  }

  Mapping map(const IpcHandle& handle, std::size_t bytes) override {
    const int descriptor = ::shm_open(handle.data(), O_RDWR, 0);
    return descriptor < 0 ? nullptr : map_shared(descriptor, bytes);
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    std::memcpy(to, from, bytes);
  }

  void synchronize() override {}

private:
  std::string name_;
};

} // namespace

std::size_t host_capacity() {
  return static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES)) *
         static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
}

bool host_has_room(std::size_t bytes) {
  void* trial = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return trial != MAP_FAILED && ::munmap(trial, bytes) == 0;
}

bool host_can_read(std::span<const std::byte> bytes) {
  const auto can_read = [](const std::byte& byte) {
    std::byte copy{};
    const iovec to{&copy, 1};
    const iovec from{const_cast<std::byte*>(&byte), 1}; // NOLINT(*-const-cast): it is only read
    return ::process_vm_readv(::getpid(), &to, 1, &from, 1, 0) >= 0 || errno != EFAULT;
  };
  return bytes.empty() || (can_read(bytes.front()) && can_read(bytes.back()));
}

std::unique_ptr<Device> open_host(std::string name) {
  return std::make_unique<HostDevice>(std::move(name));
}

} // namespace halograph::detail
