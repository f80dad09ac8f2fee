#pragma once

#include <halograph/fields/vector.hpp>

#include <string_view>
#include <vector>

namespace halograph::detail {

/// Vectors of one shape, one after another in one buffer a domain: a Krylov basis, or a part of it.
class VectorBlock {
public:
  /// `count` new vectors, all zero.
  VectorBlock(const Lattice& lattice, const VectorShape& shape, int count);

  /// A block of one, which shares the values of `vector`.
  VectorBlock(const Vector& vector); // NOLINT(*-explicit-constructor)

  /// As many as there is room for in the memory of `vector`, on every rank alike.
  [[nodiscard]] static VectorBlock within(const Vector& vector, const VectorShape& shape);

  [[nodiscard]] const Lattice& lattice() const { return lattice_; }
  [[nodiscard]] const VectorShape& shape() const { return shape_; }
  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] const std::vector<Buffer>& buffers() const { return buffers_; }

  [[nodiscard]] VectorBlock range(int first, int count) const;
  [[nodiscard]] Vector operator[](int i) const;
  [[nodiscard]] std::vector<Vector> vectors() const;

private:
  Lattice lattice_;
  VectorShape shape_;
  int count_;
  std::vector<Buffer> buffers_;
};

/// Throws unless the library offers vectors of `shape` on `lattice`.
void validate(const Lattice& lattice, const VectorShape& shape);

/// Throws, naming the argument, unless `vector` is on `lattice` and has `shape`.
void require_shape(std::string_view argument, const Vector& vector, const Lattice& lattice,
                   const VectorShape& shape);

/// Throws for a vector of several sources, and names what to use `instead` of `function`.
void require_single(std::string_view function, const Vector& vector, std::string_view instead);

/// Throws, naming the argument, unless `source` is one of those that `shape` has.
void require_source(std::string_view argument, int source, const VectorShape& shape);

/// Whether two vectors of one lattice share any values.
bool overlap(const Vector& a, const Vector& b);

} // namespace halograph::detail
