#include "wilson.hpp"

#include <cmath>
#include <map>

namespace reference {
namespace {

template <std::size_t N>
using Matrix = std::array<std::array<Complex, N>, N>;
using Colour = Matrix<3>;
using Spin = Matrix<4>;

constexpr Complex i1{0, 1};
constexpr Complex i3{0, -1};

/// DeGrand and Rossi's.
constexpr std::array<Spin, 4> gammas{{
    {{{0, 0, 0, i1}, {0, 0, i1, 0}, {0, i3, 0, 0}, {i3, 0, 0, 0}}},
    {{{0, 0, 0, -1}, {0, 0, 1, 0}, {0, 1, 0, 0}, {-1, 0, 0, 0}}},
    {{{0, 0, i1, 0}, {0, 0, 0, i3}, {i3, 0, 0, 0}, {0, i1, 0, 0}}},
    {{{0, 0, 1, 0}, {0, 0, 0, 1}, {1, 0, 0, 0}, {0, 1, 0, 0}}},
}};

template <std::size_t N, class Entry>
Matrix<N> matrix(Entry entry) {
  Matrix<N> m{};
  for (std::size_t i = 0; i < N * N; ++i) {
    m[i / N][i % N] = entry(i / N, i % N);
  }
  return m;
}

template <std::size_t N>
Matrix<N> operator*(const Matrix<N>& a, const Matrix<N>& b) {
  return matrix<N>([&](auto i, auto j) {
    Complex sum = 0;
    for (std::size_t k = 0; k < N; ++k) {
      sum += a[i][k] * b[k][j];
    }
    return sum;
  });
}

Colour dagger(const Colour& u) {
  return matrix<3>([&](auto i, auto j) { return std::conj(u[j][i]); });
}

Coordinates moved(const Wilson& d, Coordinates x, int mu, int step) {
  x[mu] = (x[mu] + step + d.lattice[mu]) % d.lattice[mu];
  return x;
}

Colour link(const Wilson& d, const Coordinates& x, int mu) {
  const std::int64_t first = (site_index(d.lattice, x) * 4 + mu) * 9;
  return matrix<3>([&](auto i, auto j) { return d.links(first + static_cast<int>(3 * i + j)); });
}

Colour field_strength(const Wilson& d, const Coordinates& x, int mu, int nu) {
  const auto a = [&](int m, int n) { return link(d, moved(d, moved(d, x, mu, m), nu, n), mu); };
  const auto b = [&](int m, int n) { return link(d, moved(d, moved(d, x, mu, m), nu, n), nu); };
  const std::array leaves{a(0, 0) * b(1, 0) * dagger(a(0, 1)) * dagger(b(0, 0)),
                          b(0, 0) * dagger(a(-1, 1)) * dagger(b(-1, 0)) * a(-1, 0),
                          dagger(a(-1, 0)) * dagger(b(-1, -1)) * a(-1, -1) * b(0, -1),
                          dagger(b(0, -1)) * a(0, -1) * b(1, -1) * dagger(a(0, 0))};
  return matrix<3>([&](auto i, auto j) {
    Complex sum = 0;
    for (const Colour& q : leaves) {
      sum += q[i][j] - std::conj(q[j][i]);
    }
    return sum / 8.0;
  });
}

/// out += factor (spin x colour) in(site)
void add(Values& out, double factor, const Spin& spin, const Colour& colour, const Field& in,
         std::int64_t site) {
  for (int j = 0; j < 12; ++j) {
    const Complex value = factor * in(site * 12 + j);
    for (int i = 0; i < 12; ++i) {
      out[i] += spin[i / 3][j / 3] * colour[i % 3][j % 3] * value;
    }
  }
}

void add_hop(Values& out, const Wilson& d, const Field& in, const Flags& flags,
             const Coordinates& x, int mu, int step) {
  const Coordinates y = moved(d, x, mu, step);
  const Coordinates& behind = step > 0 ? x : y;
  if (flags.walls[mu] > 1 && (behind[mu] + 1) % (d.lattice[mu] / flags.walls[mu]) == 0) {
    return;
  }
  const double boundary = mu == 3 && behind[mu] + 1 == d.lattice[mu] ? d.time_sign : 1;
  const double sign = flags.dagger ? step : -step;
  const Spin projector =
      matrix<4>([&](auto i, auto j) { return (i == j ? 1.0 : 0.0) + sign * gammas[mu][i][j]; });
  const Colour u = link(d, behind, mu);
  add(out, -0.5 * boundary, projector, step > 0 ? u : dagger(u), in, site_index(d.lattice, y));
}

/// X^-1 b at `x`, by elimination.
Values divide_by_clover(const Wilson& d, Values b, const Coordinates& x) {
  Matrix<12> clover = matrix<12>([&](auto i, auto j) { return i == j ? 4 + d.mass : 0; });
  for (int mu = 0; mu < 4; ++mu) {
    for (int nu = mu + 1; nu < 4; ++nu) {
      const Spin spin = gammas[mu] * gammas[nu];
      const Colour colour = field_strength(d, x, mu, nu);
      clover = matrix<12>([&](auto i, auto j) {
        return clover[i][j] - d.csw / 2 * spin[i / 3][j / 3] * colour[i % 3][j % 3];
      });
    }
  }
  for (int k = 0; k < 12; ++k) {
    for (int i = 0; i < 12; ++i) {
      const Complex factor = i != k ? clover[i][k] / clover[k][k] : 0;
      b[i] -= factor * b[k];
      for (int j = 0; j < 12; ++j) {
        clover[i][j] -= factor * clover[k][j];
      }
    }
  }
  for (int k = 0; k < 12; ++k) {
    b[k] /= clover[k][k];
  }
  return b;
}

} // namespace

Field random_gauge(std::uint32_t seed, double disorder) {
  return [noise = random_field(seed, disorder)](std::int64_t index) {
    Colour u = matrix<3>([&](auto i, auto j) {
      return (i == j ? 1.0 : 0.0) + noise(index / 9 * 9 + static_cast<int>(3 * i + j));
    });
    const auto dot = [&](int i, int j) {
      return std::conj(u[i][0]) * u[j][0] + std::conj(u[i][1]) * u[j][1] +
             std::conj(u[i][2]) * u[j][2];
    };
    const Complex along = dot(0, 1) / dot(0, 0);
    for (int k = 0; k < 3; ++k) {
      u[1][k] -= along * u[0][k];
    }
    for (int row = 0; row < 2; ++row) {
      const double size = std::sqrt(dot(row, row).real());
      for (Complex& entry : u[row]) {
        entry /= size;
      }
    }
    for (int k = 0; k < 3; ++k) {
      u[2][k] =
          std::conj(u[0][(k + 1) % 3] * u[1][(k + 2) % 3] - u[0][(k + 2) % 3] * u[1][(k + 1) % 3]);
    }
    return u[index % 9 / 3][index % 3];
  };
}

Values apply_at(const Wilson& d, const Field& in, const Flags& flags, const Coordinates& x) {
  Values out(12);
  if (flags.parity && (x[0] + x[1] + x[2] + x[3]) % 2 != *flags.parity) {
    return out;
  }
  const std::int64_t site = site_index(d.lattice, x);
  for (int i = 0; i < 12 && flags.clover; ++i) {
    out[i] = (4 + d.mass) * in(site * 12 + i);
  }
  for (int mu = 0; mu < 4; ++mu) {
    for (int nu = mu + 1; nu < 4 && flags.clover && d.csw != 0; ++nu) {
      add(out, -d.csw / 2, gammas[mu] * gammas[nu], field_strength(d, x, mu, nu), in, site);
    }
    if (flags.hop) {
      add_hop(out, d, in, flags, x, mu, 1);
      add_hop(out, d, in, flags, x, mu, -1);
    }
  }
  return out;
}

Values schur_at(const Wilson& d, const Field& in, const Coordinates& x) {
  if ((x[0] + x[1] + x[2] + x[3]) % 2 != 0) {
    return Values(12);
  }
  const auto hop = [&](const Field& from, const Coordinates& to) {
    return divide_by_clover(d, apply_at(d, from, {.clover = false}, to), to);
  };
  std::map<std::int64_t, Values> neighbours;
  const Field middle = [&](std::int64_t index) {
    if (!neighbours.contains(index / 12)) {
      neighbours[index / 12] = hop(in, site_coordinates(d.lattice, index / 12));
    }
    return neighbours[index / 12][index % 12];
  };
  Values out = hop(middle, x);
  for (int i = 0; i < 12; ++i) {
    out[i] = in(site_index(d.lattice, x) * 12 + i) - out[i];
  }
  return out;
}

} // namespace reference
