#include "dynamics.hpp"

#include "matrix.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <thread>

namespace reference {
namespace {

Colour matrix_at(const Values& field, std::int64_t index) {
  return matrix<3>([&](auto i, auto j) { return field[9 * index + 3 * i + j]; });
}

void store(Values& field, std::int64_t index, const Colour& m) {
  for (int i = 0; i < 9; ++i) {
    field[9 * index + i] = m[i / 3][i % 3];
  }
}

/// a + factor b
Colour sum_of(const Colour& a, double factor, const Colour& b) {
  return matrix<3>([&](auto i, auto j) { return a[i][j] + factor * b[i][j]; });
}

Complex trace(const Colour& m) {
  return m[0][0] + m[1][1] + m[2][2];
}

Colour in_algebra(const Colour& m) {
  const Complex mean(0, trace(m).imag() / 3);
  return matrix<3>(
      [&](auto i, auto j) { return (m[i][j] - std::conj(m[j][i])) / 2.0 - (i == j ? mean : 0); });
}

/// exp(size a) u, by Horner's rule, to rounding error for a step of 0.1.
Colour turned(const Colour& u, double size, const Colour& a) {
  Colour result = u;
  for (int order = 12; order > 0; --order) {
    result = sum_of(u, size / order, a * result);
  }
  return result;
}

/// U S, for the link of that index.
Colour loops_of(const Coordinates& lattice, const Values& links, std::int64_t index) {
  const auto mu = static_cast<int>(index % 4);
  const Coordinates site = site_coordinates(lattice, index / 4);
  Colour staples{};
  for (int nu = 0; nu < 4; ++nu) {
    const auto u = [&](int along_mu, int along_nu, int direction) {
      Coordinates x = site;
      x[mu] = (x[mu] + along_mu) % lattice[mu];
      x[nu] = (x[nu] + along_nu + lattice[nu]) % lattice[nu];
      return matrix_at(links, 4 * site_index(lattice, x) + direction);
    };
    if (nu != mu) {
      staples = sum_of(staples, 1, u(1, 0, nu) * dagger(u(0, 0, nu) * u(0, 1, mu)));
      staples = sum_of(staples, 1, dagger(u(0, -1, mu) * u(1, -1, nu)) * u(0, -1, nu));
    }
  }
  return matrix_at(links, index) * staples;
}

void for_each_link(const Coordinates& lattice, const std::function<void(std::int64_t)>& visit) {
  const std::int64_t links = 4 * volume(lattice);
  const std::int64_t count = std::max(std::thread::hardware_concurrency(), 1U);
  std::vector<std::jthread> threads;
  threads.reserve(static_cast<std::size_t>(count));
  for (std::int64_t thread = 0; thread < count; ++thread) {
    threads.emplace_back([&, thread] {
      for (std::int64_t i = links * thread / count; i < links * (thread + 1) / count; ++i) {
        visit(i);
      }
    });
  }
}

} // namespace

Dynamics::Dynamics(const Coordinates& lattice, Values links, double beta, std::uint32_t seed)
    : lattice_(lattice), links_(std::move(links)), momenta_(links_.size()), beta_(beta) {
  std::mt19937 bits(seed);
  std::normal_distribution<double> normal(0, std::sqrt(0.5));
  for (std::int64_t i = 0; i < 4 * volume(lattice); ++i) {
    store(momenta_, i,
          in_algebra(matrix<3>([&](auto, auto) { return Complex{normal(bits), normal(bits)}; })));
  }
}

void Dynamics::step(double size) {
  const auto drift = [&](std::int64_t i) {
    store(links_, i, turned(matrix_at(links_, i), size / 2, matrix_at(momenta_, i)));
  };
  for_each_link(lattice_, drift);
  for_each_link(lattice_, [&](std::int64_t i) {
    store(momenta_, i,
          sum_of(matrix_at(momenta_, i), -size * beta_ / 6,
                 in_algebra(loops_of(lattice_, links_, i))));
  });
  for_each_link(lattice_, drift);
}

double Dynamics::plaquette() const {
  std::vector<double> each(links_.size() / 9);
  for_each_link(lattice_,
                [&](std::int64_t i) { each[i] = trace(loops_of(lattice_, links_, i)).real(); });
  return std::reduce(each.begin(), each.end()) / (18 * static_cast<double>(each.size()));
}

double Dynamics::energy() const {
  double kinetic = 0;
  for (const Complex& entry : momenta_) {
    kinetic += std::norm(entry);
  }
  return kinetic - beta_ * 6 * static_cast<double>(volume(lattice_)) * plaquette();
}

} // namespace reference
