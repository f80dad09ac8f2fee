#include "fields/geometry/domains.hpp"
#include "fields/layout/formats.hpp"
#include "fields/storage/caller_array.hpp"
#include "fields/storage/vector_block.hpp"
#include "graph/util/text.hpp"

#include <algorithm>
#include <utility>

namespace halograph {
namespace {

using detail::Domain;
using detail::require;

std::size_t bytes_of(const Domain& domain, const VectorShape& shape) {
  return static_cast<std::size_t>(domain.geometry.sites(shape.parity)) *
         static_cast<std::size_t>(shape.sources * shape.n * complex_bytes(shape.precision));
}

const char* describe(Parity parity) {
  if (parity == Parity::both) {
    return "all sites";
  }
  return parity == Parity::even ? "the even sites" : "the odd sites";
}

void require_common(const Lattice& lattice, const VectorShape& shape) {
  lattice.context().require_same(
      "vectors", detail::concat("n ", shape.n, ", ", to_string(shape.precision), ", ",
                                describe(shape.parity), ", sources ", shape.sources));
  detail::validate(lattice, shape);
}

} // namespace

namespace detail {

void validate(const Lattice& lattice, const VectorShape& shape) {
  const Domain& domain = domains_of(lattice).front();
  const std::int64_t sites = domain.geometry.sites();
  require(is_vector_n(shape.n), "n is ", shape.n, ", but must be 3, or even and from 2 to ",
          max_vector_n);
  if (shape.n % 2 != 0 && sites % 4 != 0) { // or else a parity would end in half a `Pair`
    throw InvalidArgument("vectors of three numbers a site need a multiple of 4 sites in a domain, "
                          "and a domain is " +
                          join(domain.box.extents, ","));
  }
  require(shape.precision == Precision::f64 || shape.precision == Precision::f32,
          "the precision of vectors is f64 or f32, not ", to_string(shape.precision));
  require(shape.sources >= 1 && shape.sources <= max_sources, "there are ", shape.sources,
          " sources, but there must be from 1 to ", max_sources);
  require(shape.sources * sites <= 1 << 26,
          "too large: the sources times a domain's sites are limited to 2^26");
  require(shape.sources * sites * shape.n <= std::int64_t{1} << 34,
          "too large: a vector is limited to 2^34 numbers in a domain");
  if (shape.parity != Parity::both && !has_even_extents(lattice.extents())) {
    throw InvalidArgument("a single parity needs even extents, and the lattice is " +
                          join(lattice.extents(), ","));
  }
}

void require_shape(std::string_view argument, const Vector& vector, const Lattice& lattice,
                   const VectorShape& shape) {
  const VectorShape& has = vector.shape();
  require(vector.lattice() == lattice, argument, " is on another lattice");
  require(has.n == shape.n, argument, " has n = ", has.n, ", not ", shape.n);
  require(has.precision == shape.precision, argument, " is ", to_string(has.precision), ", not ",
          to_string(shape.precision));
  require(has.parity == shape.parity, argument, " holds ", describe(has.parity), ", not ",
          describe(shape.parity));
  require(has.sources == shape.sources, argument, " has sources = ", has.sources, ", not ",
          shape.sources);
}

void require_single(std::string_view function, const Vector& vector, std::string_view instead) {
  require(vector.shape().sources == 1, function, " takes one source, and the vector has ",
          vector.shape().sources, ": use ", instead);
}

void require_source(std::string_view argument, int source, const VectorShape& shape) {
  require(source >= 0 && source < shape.sources, argument, " is ", source,
          ", but must be from 0 to ", shape.sources - 1);
}

bool overlap(const Vector& a, const Vector& b) {
  return !std::ranges::equal(a.buffers(), b.buffers(),
                             [](const Buffer& x, const Buffer& y) { return !x.overlaps(y); });
}

VectorBlock::VectorBlock(const Lattice& lattice, const VectorShape& shape, int count)
    : lattice_(lattice), shape_(shape), count_(count) {
  require_common(lattice, shape);
  lattice.context().collectively([&] {
    for (const Domain& domain : domains_of(lattice)) {
      buffers_.push_back(buffer_for(lattice, buffers_.size(),
                                    bytes_of(domain, shape) * static_cast<std::size_t>(count)));
    }
  });
}

VectorBlock::VectorBlock(const Vector& vector)
    : lattice_(vector.lattice()), shape_(vector.shape()), count_(1), buffers_(vector.buffers()) {}

VectorBlock VectorBlock::within(const Vector& vector, const VectorShape& shape) {
  const auto size = [](const VectorShape& of) {
    return std::int64_t{of.n} * of.sources * complex_bytes(of.precision) *
           (of.parity == Parity::both ? 2 : 1);
  };
  const bool halves_alike = domains_of(vector.lattice())[0].geometry.sites() % 2 == 0;
  VectorBlock block(vector);
  block.shape_ = shape;
  return block.range(0, halves_alike || shape.parity == vector.shape().parity
                            ? static_cast<int>(size(vector.shape()) / size(shape))
                            : 0);
}

std::vector<Vector> VectorBlock::vectors() const {
  std::vector<Vector> each;
  while (std::ssize(each) < count_) {
    each.push_back((*this)[static_cast<int>(each.size())]);
  }
  return each;
}

VectorBlock VectorBlock::range(int first, int count) const {
  VectorBlock part = *this;
  part.count_ = count;
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    const std::size_t bytes = bytes_of(domains_of(lattice_)[i], shape_);
    part.buffers_[i] = buffers_[i].slice(bytes * static_cast<std::size_t>(first),
                                         bytes * static_cast<std::size_t>(count));
  }
  return part;
}

Vector VectorBlock::operator[](int i) const {
  return Internals::make<Vector>(lattice_, shape_, range(i, 1).buffers_);
}

} // namespace detail

Vector::Vector(const Lattice& lattice, const VectorShape& shape)
    : Vector(detail::VectorBlock(lattice, shape, 1)[0]) {}

Vector::Vector(Lattice lattice, const VectorShape& shape, std::vector<Buffer> buffers)
    : lattice_(std::move(lattice)), shape_(shape), buffers_(std::move(buffers)) {}

Vector Vector::slot(const Lattice& lattice, const VectorShape& shape) {
  detail::validate(lattice, shape);
  std::vector<Buffer> slots;
  for (const Domain& domain : detail::domains_of(lattice)) {
    slots.push_back(detail::slot_for(lattice, slots.size(), bytes_of(domain, shape)));
  }
  return {lattice, shape, std::move(slots)};
}

Vector Vector::wrap(const Lattice& lattice, const VectorShape& shape, void* data) {
  require_common(lattice, shape);
  const std::vector<Domain>& domains = detail::domains_of(lattice);
  require(domains.size() == 1, "wrapping needs one domain a rank, and lattice has ",
          domains.size());
  detail::require_order("data", Order::space_spin_colour, lattice, {shape.n});
  Buffer buffer;
  lattice.context().collectively(
      [&] { buffer = Buffer::wrap(lattice.context(), data, bytes_of(domains[0], shape)); });
  return {lattice, shape, {buffer}};
}

Vector Vector::view(Parity parity) const {
  if (parity == shape_.parity) {
    return *this;
  }
  require(shape_.parity == Parity::both, "a vector of ", describe(shape_.parity),
          " has no view of ", describe(parity));
  Vector half = *this;
  half.shape_.parity = parity;
  detail::validate(lattice_, half.shape_);
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    const std::size_t bytes = bytes_of(detail::domains_of(lattice_)[i], half.shape_);
    half.buffers_[i] =
        buffers_[i].slice(parity == Parity::even ? 0 : buffers_[i].size() - bytes, bytes);
  }
  return half;
}

Binding Vector::bind(const Vector& value) const {
  detail::require_shape("the slot's value", value, lattice_, shape_);
  Binding binding;
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    binding.slots_and_values.push_back(buffers_[i].bind(value.buffers_[i]).slots_and_values[0]);
  }
  return binding;
}

} // namespace halograph
