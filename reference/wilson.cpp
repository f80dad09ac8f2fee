#include "wilson.hpp"

#include "matrix.hpp"

#include <cmath>
#include <map>
#include <numbers>

namespace reference {
namespace {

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
void add(Values& out, Complex factor, const Spin& spin, const Colour& colour, const Field& in,
         std::int64_t site) {
  for (int j = 0; j < 12; ++j) {
    const Complex value = factor * in(site * 12 + j);
    for (int i = 0; i < 12; ++i) {
      out[i] += spin[i / 3][j / 3] * colour[i % 3][j % 3] * value;
    }
  }
}

bool is_on_boundary(const Wilson& d, const Coordinates& x) {
  return d.is_open && (x[3] == 0 || x[3] == d.lattice[3] - 1);
}

/// X, or its adjoint.
Matrix<12> clover_term(const Wilson& d, const Coordinates& x, bool is_adjoint) {
  const bool is_beside =
      d.is_open && !is_on_boundary(d, x) && (x[3] == 1 || x[3] == d.lattice[3] - 2);
  const double mass = d.mass + 1 + 3 * d.space_hop + (is_beside ? d.cf - 1 : 0);
  const double twist =
      (is_adjoint ? -1 : 1) * (d.twisted_mass + d.twist_shifts[(x[0] + x[1] + x[2] + x[3]) % 2]);
  Matrix<12> clover = matrix<12>([&](auto i, auto j) {
    const auto entry = static_cast<std::int64_t>(6 * i + j % 6);
    const Complex given =
        d.clover && i / 6 == j / 6 ? d.clover(site_index(d.lattice, x) * 72 + entry) : 0;
    return given + (i == j ? Complex(mass, i < 6 ? twist : -twist) : 0);
  });
  for (int mu = 0; mu < 4 && !is_on_boundary(d, x); ++mu) {
    for (int nu = mu + 1; nu < 4; ++nu) {
      if (const double csw = nu < 3 ? d.space_csw.value_or(d.csw) : d.csw; csw != 0) {
        const Spin spin = gammas[mu] * gammas[nu];
        const Colour colour = field_strength(d, x, mu, nu);
        clover = matrix<12>([&](auto i, auto j) {
          return clover[i][j] - csw / 2 * spin[i / 3][j / 3] * colour[i % 3][j % 3];
        });
      }
    }
  }
  return clover;
}

void add_hop(Values& out, const Wilson& d, const Field& in, const Flags& flags,
             const Coordinates& x, int mu, int step) {
  const Coordinates y = moved(d, x, mu, step);
  const Coordinates& behind = step > 0 ? x : y;
  if (flags.walls[mu] > 1 && (behind[mu] + 1) % (d.lattice[mu] / flags.walls[mu]) == 0) {
    return;
  }
  if (is_on_boundary(d, x) || is_on_boundary(d, y)) {
    return;
  }
  const double boundary = mu == 3 && behind[mu] + 1 == d.lattice[mu] ? d.time_sign : 1;
  const Complex factor = (mu < 3 ? d.space_hop : 1) *
                         std::polar(1.0, step * std::numbers::pi * d.theta[mu] / d.lattice[mu]);
  const double sign = flags.dagger ? step : -step;
  const Spin projector =
      matrix<4>([&](auto i, auto j) { return (i == j ? 1.0 : 0.0) + sign * gammas[mu][i][j]; });
  const Colour u = link(d, behind, mu);
  add(out, -0.5 * boundary * factor, projector, step > 0 ? u : dagger(u), in,
      site_index(d.lattice, y));
}

/// X^-1 b at `x`, by elimination.
Values divide_by_clover(const Wilson& d, Values b, const Coordinates& x) {
  Matrix<12> clover = clover_term(d, x, false);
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
  if (flags.clover) {
    const Matrix<12> clover = clover_term(d, x, flags.dagger);
    for (int j = 0; j < 12; ++j) {
      const Complex value = in(site_index(d.lattice, x) * 12 + j);
      for (int i = 0; i < 12; ++i) {
        out[i] += clover[i][j] * value;
      }
    }
  }
  for (int mu = 0; mu < 4 && flags.hop; ++mu) {
    add_hop(out, d, in, flags, x, mu, 1);
    add_hop(out, d, in, flags, x, mu, -1);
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
