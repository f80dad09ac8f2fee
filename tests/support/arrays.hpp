#pragma once

// Arrays as a driver keeps them. Their offsets are worked out here, and not by the library.

#include "support/fields.hpp"

#include <memory>

namespace halograph::test {

using Bytes = std::vector<std::byte>;

/// Memory of the test's own.
class OwnMemory {
public:
  /// On the GPU with that number, or else on the host.
  OwnMemory(const Bytes& bytes, std::optional<int> gpu);
  OwnMemory(const Context& context, const Bytes& bytes, bool on_gpu)
      : OwnMemory(bytes, on_gpu ? std::optional(context.placement().gpus.at(0)) : std::nullopt) {}

  [[nodiscard]] void* data() const { return data_.get(); }

  /// As a driver would read it: after CUDA's default stream, and with no call to the library.
  [[nodiscard]] Bytes bytes() const;

private:
  std::shared_ptr<void> data_;
  std::size_t size_;
  bool on_gpu_;
};

/// Of the current GPU.
std::size_t free_gpu_bytes();

/// By CUDA's own account.
bool is_gpu_memory(const void* address);

/// False, and on the CUDA backend also true.
std::vector<bool> places_for(const Context& context);

/// Rounds to nearest; the tests' values have no ties.
Bytes encoded(const Values& values, Precision precision, double largest = 0);
Values decoded(const Bytes& bytes, Precision precision, double largest = 0);

/// The rank's part of a field with `matrices` of `size` numbers a site. QDP's arrays follow each
/// other.
Values in_order(Order order, const reference::Field& field, const Lattice& lattice, int matrices,
                int size);

/// The same for the sources of a vector.
Values in_order(Order order, std::span<const reference::Field> sources, const Lattice& lattice,
                const VectorShape& shape);

/// Links or clover terms in memory, and the pointer that the library is given for them.
class MatrixArray {
public:
  MatrixArray(const Context& context, const Bytes& bytes, Order order, int matrices, bool on_gpu);

  [[nodiscard]] void* pointer() { return parts_.empty() ? memory_.data() : parts_.data(); }
  [[nodiscard]] Bytes bytes() const { return memory_.bytes(); }

private:
  OwnMemory memory_;
  std::vector<void*> parts_;
};

} // namespace halograph::test
