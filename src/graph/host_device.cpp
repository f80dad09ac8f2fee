#include "graph/device.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <new>
#include <utility>

namespace halograph::detail {
namespace {

constexpr std::align_val_t cache_line{64};
constexpr std::size_t huge_page = std::size_t{2} << 20;

class HostDevice final : public Device {
public:
  explicit HostDevice(std::string name) : name_(std::move(name)) {}

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::size_t capacity(Memory /*memory*/) const override { return host_capacity(); }

  void* allocate(std::size_t bytes, Memory /*memory*/) override {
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

std::unique_ptr<Device> open_host(std::string name) {
  return std::make_unique<HostDevice>(std::move(name));
}

} // namespace halograph::detail
