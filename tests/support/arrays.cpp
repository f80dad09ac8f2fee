#include "support/arrays.hpp"

#if HALOGRAPH_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

#include <cmath>
#include <cstring>

namespace halograph::test {
namespace {

template <class Function>
auto with_type(Precision precision, Function function) {
  switch (precision) {
  case Precision::f64: return function(double{});
  case Precision::f32: return function(float{});
  case Precision::i16: return function(std::int16_t{});
  default: return function(std::int8_t{});
  }
}

int parity_of(const Extents& x) {
  return (x[0] + x[1] + x[2] + x[3]) % 2;
}

} // namespace

OwnMemory::OwnMemory(const Bytes& bytes, std::optional<int> gpu)
    : size_(bytes.size()), on_gpu_(gpu.has_value()) {
  if (!gpu) {
    const auto copy = std::make_shared<Bytes>(bytes);
    data_ = {copy, copy->data()};
    return;
  }
#if HALOGRAPH_WITH_CUDA
  void* address = nullptr;
  cudaSetDevice(*gpu);
  EXPECT_EQ(cudaMalloc(&address, size_), cudaSuccess);
  data_ = {address, cudaFree};
  EXPECT_EQ(cudaMemcpy(address, bytes.data(), size_, cudaMemcpyDefault), cudaSuccess);
#endif
}

Bytes OwnMemory::bytes() const {
  Bytes copy(size_);
  if (!on_gpu_) {
    std::memcpy(copy.data(), data(), size_);
    return copy;
  }
#if HALOGRAPH_WITH_CUDA
  EXPECT_EQ(cudaMemcpy(copy.data(), data(), size_, cudaMemcpyDefault), cudaSuccess);
#endif
  return copy;
}

std::size_t free_gpu_bytes() {
  std::array<std::size_t, 2> free_and_all{};
#if HALOGRAPH_WITH_CUDA
  EXPECT_EQ(cudaMemGetInfo(free_and_all.data(), &free_and_all[1]), cudaSuccess);
#endif
  return free_and_all[0];
}

bool is_gpu_memory([[maybe_unused]] const void* address) {
#if HALOGRAPH_WITH_CUDA
  if (why_no_gpu().empty()) {
    cudaPointerAttributes memory{};
    EXPECT_EQ(cudaPointerGetAttributes(&memory, address), cudaSuccess);
    return memory.type == cudaMemoryTypeDevice;
  }
#endif
  return false;
}

std::vector<bool> places_for(const Context& context) {
  return context.backend() == Backend::cuda ? std::vector{false, true} : std::vector{false};
}

Bytes encoded(const Values& values, Precision precision, double largest) {
  return with_type(precision, [&]<class T>(T) {
    std::vector<T> parts;
    for (const reference::Complex& value : values) {
      for (const double part : {value.real(), value.imag()}) {
        parts.push_back(static_cast<T>(
            std::is_integral_v<T> ? std::round(part / largest * std::numeric_limits<T>::max())
                                  : part));
      }
    }
    const auto bytes = std::as_bytes(std::span(parts));
    return Bytes(bytes.begin(), bytes.end());
  });
}

Values decoded(const Bytes& bytes, Precision precision, double largest) {
  return with_type(precision, [&]<class T>(T) {
    const double step = std::is_integral_v<T> ? largest / std::numeric_limits<T>::max() : 1;
    Values values;
    for (std::size_t at = 0; at < bytes.size(); at += 2 * sizeof(T)) {
      std::array<T, 2> parts{};
      std::memcpy(parts.data(), &bytes[at], sizeof(parts));
      values.emplace_back(step * parts[0], step * parts[1]);
    }
    return values;
  });
}

Values in_order(Order order, const reference::Field& field, const Lattice& lattice, int matrices,
                int size) {
  const Box box = lattice.local_box();
  const std::int64_t sites = volume(box.extents);
  const Values plain = part_of(field, lattice.extents(), box, matrices * size);
  Values values(plain.size());
  for (std::int64_t s = 0; s < sites; ++s) {
    const std::int64_t p = parity_of(reference::site_coordinates(box.extents, s));
    const std::int64_t place = order == Order::lexicographic ? s : p * (sites / 2) + s / 2;
    for (int d = 0; d < matrices; ++d) {
      const std::int64_t matrix = order == Order::qdp ? d * sites + place : place * matrices + d;
      std::copy_n(plain.begin() + (s * matrices + d) * size, size, values.begin() + matrix * size);
    }
  }
  return values;
}

Values in_order(Order order, std::span<const reference::Field> sources, const Lattice& lattice,
                const VectorShape& shape) {
  const auto holds = [&](int parity) {
    return shape.parity == Parity::both || static_cast<int>(shape.parity) == parity;
  };
  Values values;
  if (order == Order::lexicographic) {
    for (const reference::Field& field : sources) {
      const auto held = [&](std::int64_t i) {
        return holds(parity_of(reference::site_coordinates(lattice.extents(), i / shape.n)))
                   ? field(i)
                   : 0.0;
      };
      std::ranges::copy(in_order(order, held, lattice, 1, shape.n), std::back_inserter(values));
    }
    return values;
  }
  for (const int parity : {0, 1}) {
    for (const reference::Field& field : sources.first(holds(parity) ? sources.size() : 0)) {
      const Values whole = in_order(order, field, lattice, 1, shape.n);
      const std::int64_t half = std::ssize(whole) / 2;
      std::copy_n(whole.begin() + parity * half, half, std::back_inserter(values));
    }
  }
  return values;
}

MatrixArray::MatrixArray(const Context& context, const Bytes& bytes, Order order, int matrices,
                         bool on_gpu)
    : memory_(context, bytes, on_gpu) {
  for (int d = 0; order == Order::qdp && d < matrices; ++d) {
    parts_.push_back(static_cast<std::byte*>(memory_.data()) + d * std::ssize(bytes) / matrices);
  }
}

} // namespace halograph::test
