#include "operators/symmetry.hpp"

#include "fields/boxes.hpp"
#include "graph/engine.hpp"

#include <cmath>

namespace halograph::detail {

SymmetryCheck::SymmetryCheck(Lattice lattice, int n, Precision precision, int matrices)
    : lattice_(std::move(lattice)), n_(n),
      tolerance_(
          std::array{0x1p-46, 0x1p-20, 0x1p-15, 0x1p-7}[static_cast<std::size_t>(precision)]),
      matrices_(matrices) {}

bool SymmetryCheck::passes(std::span<const std::complex<double>> site, int matrix) const {
  const auto at = [&](int i) { return Scalar{site[i].real(), site[i].imag()}; };
  const auto size = [](Scalar z) { return std::max(std::abs(z.re), std::abs(z.im)); };
  const int entries = n_.value() * n_.value();
  double largest = 0;
  double gap = 0;
  for (int i = matrix * entries; i < (matrix + 1) * entries; ++i) {
    const Twin twin = Twin::of(i, n_, matrices_);
    largest = std::max(largest, size(at(i)));
    gap = std::max(gap, size(at(i) - twin.image(at(twin.entry))));
  }
  return gap <= tolerance_ * largest;
}

void SymmetryCheck::inspect(const Box& box, std::span<const std::complex<double>> values) {
  const std::size_t per_site = values.size() / static_cast<std::size_t>(volume(box.extents));
  for (std::int64_t i = 0; i < volume(box.extents); ++i) {
    const std::int64_t site = index_in({.extents = lattice_.extents()}, coordinates_in(box, i));
    for (int mu = 0; mu < std::min(matrices_, dimensions) && site * dimensions + mu < first_;
         ++mu) {
      if (!passes(values.subspan(static_cast<std::size_t>(i) * per_site, per_site), mu)) {
        first_ = site * dimensions + mu;
      }
    }
  }
}

std::optional<std::string> SymmetryCheck::flaw(const Source& source) const {
  const SourceState& state = Internals::of(source);
  const auto* noise = std::get_if<Noise>(&state.values);
  const bool is_plain_noise = noise != nullptr && !noise->symmetric && noise->amplitude != 0;
  const std::int64_t first = std::ranges::min(
      Internals::of(lattice_.context()).communicator().gather(is_plain_noise ? 0 : first_));
  if (first == none) {
    return std::nullopt;
  }
  const std::int64_t mu = first % dimensions;
  return concat(state.name, ": the operator is not symmetric: ",
                matrices_ == 1 ? "X^+ is not G X G"
                               : concat("Y[", mu, "] is not G Y[", dimensions + mu, "] G"),
                " at the site x,y,z,t = ",
                join(coordinates_in({.extents = lattice_.extents()}, first / dimensions), ","));
}

} // namespace halograph::detail
