#include "caller_order.hpp"

#include "require.hpp"

#include <algorithm>
#include <future>

namespace halograph::ddalphaamg {
namespace {

constexpr std::size_t spinor_reals = 24;
constexpr std::size_t link_reals = 18;

/// The caller's spins (p0, p1, p2, p3) are our (p3, -p2, -p1, p0), and the other way round.
void change_basis(double* to, const double* from) {
  for (int spin = 0; spin < 4; ++spin) {
    const double sign = spin % 3 == 0 ? 1 : -1;
    for (int i = 0; i < 6; ++i) {
      to[6 * spin + i] = sign * from[6 * (3 - spin) + i];
    }
  }
}

} // namespace

CallerOrder::CallerOrder(const Lattice& lattice)
    : lattice_(lattice), offsets_(static_cast<std::size_t>(volume(lattice.local_box().extents))) {
  const std::size_t reals = offsets_.size() * spinor_reals;
  lattice.context().collectively(
      [&] { staging_ = Buffer(lattice.context(), reals * sizeof(double), Memory::host); });
  staged_ = {static_cast<double*>(staging_.data()), reals};
}

template <class Visit>
void CallerOrder::for_each_site(Visit visit) const {
  const auto [nx, ny, nz, nt] = lattice_.local_box().extents;
  std::size_t site = 0;
  for (int t = 0; t < nt; ++t) {
    for (int z = 0; z < nz; ++z) {
      for (int y = 0; y < ny; ++y) {
        for (int x = 0; x < nx; ++x) {
          visit(site++, t, z, y, x);
        }
      }
    }
  }
}

template <class Work>
void CallerOrder::in_parallel(std::size_t items, Work work) const {
  constexpr std::size_t worth_a_thread = 1 << 14;
  constexpr std::size_t most_threads = 8; // which fill a socket's bandwidth
  const std::size_t cores = lattice_.context().placement().cores.size();
  const std::size_t threads =
      std::clamp<std::size_t>(std::min(cores, items / worth_a_thread), 1, most_threads);
  const auto share = [&](std::size_t thread) {
    for (std::size_t i = items * thread / threads; i < items * (thread + 1) / threads; ++i) {
      work(i);
    }
  };
  std::vector<std::future<void>> others; // whose destructors wait
  for (std::size_t thread = 1; thread < threads; ++thread) {
    others.push_back(std::async(std::launch::async, share, thread));
  }
  share(0);
}

void CallerOrder::locate_spinors(const DDalphaAMG_parameters& parameters) {
  const Extents origin = lattice_.local_box().origin;
  const int corner = (origin[0] + origin[1] + origin[2] + origin[3]) % 2;
  const std::size_t even_sites = (offsets_.size() + (corner == 0 ? 1 : 0)) / 2;
  const auto index = parameters.vector_index_fct;
  for_each_site([&](std::size_t site, int t, int z, int y, int x) {
    offsets_[site / 2 + ((corner + t + z + y + x) % 2 == 0 ? 0 : even_sites)] =
        index != nullptr ? index(t, z, y, x) : static_cast<std::int64_t>(site * spinor_reals);
  });
  require(std::ranges::min(offsets_) >= 0, "vector_index_fct gives a negative offset");
}

void CallerOrder::read(const Vector& to, const double* from) const {
  in_parallel(offsets_.size(),
              [&](std::size_t i) { change_basis(&staged_[i * spinor_reals], from + offsets_[i]); });
  to.buffers()[0].write(staged_);
}

void CallerOrder::write(double* to, const Vector& from) const {
  from.buffers()[0].read(staged_);
  in_parallel(offsets_.size(),
              [&](std::size_t i) { change_basis(to + offsets_[i], &staged_[i * spinor_reals]); });
}

Buffer CallerOrder::links(const double* from, const DDalphaAMG_parameters& parameters) const {
  std::vector<std::int64_t> offsets(4 * offsets_.size());
  const auto index = parameters.conf_index_fct;
  for_each_site([&](std::size_t site, int t, int z, int y, int x) {
    for (int mu = 0; mu < 4; ++mu) {
      offsets[4 * site + 3 - mu] = index != nullptr
                                       ? index(t, z, y, x, mu)
                                       : static_cast<std::int64_t>((4 * site + mu) * link_reals);
    }
  });
  require(std::ranges::min(offsets) >= 0, "conf_index_fct gives a negative offset");

  Buffer all(lattice_.context(), offsets.size() * link_reals * sizeof(double));
  const std::size_t room = staged_.size() / link_reals;
  for (std::size_t first = 0; first < offsets.size(); first += room) {
    const std::size_t count = std::min(room, offsets.size() - first);
    in_parallel(count, [&](std::size_t i) {
      std::copy_n(from + offsets[first + i], link_reals, &staged_[i * link_reals]);
    });
    const std::span piece = staged_.first(count * link_reals);
    all.slice(first * link_reals * sizeof(double), piece.size_bytes()).write(piece);
  }
  return all;
}

} // namespace halograph::ddalphaamg
