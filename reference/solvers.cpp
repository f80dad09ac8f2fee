#include "solvers.hpp"

#include <algorithm>
#include <map>
#include <memory>

namespace reference {
namespace {

/// y += a x
void add(Values& y, Complex a, const Values& x) {
  std::ranges::transform(x, y, y.begin(), [&](Complex u, Complex v) { return v + a * u; });
}

Values divide_by_clover(const Operator& m, bool dagger, const Coordinates& x, const Values& b) {
  const std::int64_t size = std::int64_t{m.n} * m.n;
  const std::int64_t first = site_index(m.lattice, x) * size;
  const Field clover = shifted_clover(m);
  const auto entry = [&](std::int64_t i) {
    return dagger ? std::conj(clover(first + i % m.n * m.n + i / m.n)) : clover(first + i);
  };
  return solve_dense(values_of(entry, size), b);
}

/// A vector whose sites are computed when they are first asked for.
Field on_demand(const Operator& m, const std::function<Values(const Coordinates&)>& at) {
  return [&m, at, known = std::make_shared<std::map<std::int64_t, Values>>()](std::int64_t index) {
    const auto [entry, added] = known->try_emplace(index / m.n);
    if (added) {
      entry->second = at(site_coordinates(m.lattice, entry->first));
    }
    return entry->second[static_cast<std::size_t>(index % m.n)];
  };
}

} // namespace

Complex dot(const Values& x, const Values& y) {
  Complex sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    sum += std::conj(x[i]) * y[i];
  }
  return sum;
}

Values dense_matrix(const Map& map, std::size_t size) {
  Values matrix(size * size);
  for (std::size_t column = 0; column < size; ++column) {
    Values unit(size);
    unit[column] = 1;
    const Values image = map(unit);
    for (std::size_t row = 0; row < size; ++row) {
      matrix[row * size + column] = image[row];
    }
  }
  return matrix;
}

Values solve_dense(Values matrix, Values b) {
  const std::size_t size = b.size();
  const auto at = [&](std::size_t i, std::size_t j) -> Complex& { return matrix[i * size + j]; };
  for (std::size_t k = 0; k < size; ++k) {
    std::size_t pivot = k;
    for (std::size_t i = k; i < size; ++i) {
      pivot = std::norm(at(i, k)) > std::norm(at(pivot, k)) ? i : pivot;
    }
    if (pivot != k) {
      std::swap_ranges(&at(k, 0), &at(k, 0) + size, &at(pivot, 0));
      std::swap(b[k], b[pivot]);
    }
    for (std::size_t i = k + 1; i < size; ++i) {
      const Complex factor = at(i, k) / at(k, k);
      for (std::size_t j = k; j < size; ++j) {
        at(i, j) -= factor * at(k, j);
      }
      b[i] -= factor * b[k];
    }
  }
  for (std::size_t i = size; i-- > 0;) {
    for (std::size_t j = i + 1; j < size; ++j) {
      b[i] -= at(i, j) * b[j];
    }
    b[i] /= at(i, i);
  }
  return b;
}

Values gcr(const Map& a, const Values& b, int basis, int steps, const Dot& inner) {
  struct Direction {
    Values p;
    Values q; ///< A p
    Complex norm2;
  };
  Values x(b.size());
  Values r = b;
  std::vector<Direction> earlier;
  for (int step = 0; step < steps; ++step) {
    if (step % basis == 0) {
      earlier.clear();
    }
    Direction next{r, a(r), 0};
    for (const auto& [p, q, norm2] : earlier) {
      const Complex beta = inner(q, next.q) / norm2;
      add(next.p, -beta, p);
      add(next.q, -beta, q);
    }
    next.norm2 = inner(next.q, next.q);
    const Complex alpha = inner(next.q, r) / next.norm2;
    add(x, alpha, next.p);
    add(r, -alpha, next.q);
    earlier.push_back(std::move(next));
  }
  return x;
}

Values schur_at(const Operator& m, const Field& in, const SchurForm& form, const Coordinates& x) {
  if ((x[0] + x[1] + x[2] + x[3]) % 2 != form.parity) {
    return Values(static_cast<std::size_t>(m.n));
  }
  // The symmetric form ends with X^-1, so its adjoint begins with that one's.
  const bool dagger = form.dagger;
  const Field kept = !form.symmetric || !dagger ? in : on_demand(m, [&](const Coordinates& y) {
    const std::int64_t first = site_index(m.lattice, y) * m.n;
    return divide_by_clover(m, true, y,
                            values_of([&](std::int64_t i) { return in(first + i); }, m.n));
  });
  const Field eliminated = on_demand(m, [&](const Coordinates& y) {
    const Flags hop{.clover = false, .dagger = dagger, .walls = form.walls};
    return divide_by_clover(m, dagger, y, apply_at(m, kept, kept, hop, y));
  });
  const Values out = apply_at(
      m, [&](std::int64_t i) { return -eliminated(i); }, kept,
      {.dagger = dagger, .walls = form.walls}, x);
  return form.symmetric && !dagger ? divide_by_clover(m, false, x, out) : out;
}

Values schur(const Operator& m, const Field& in, const SchurForm& form) {
  Values out;
  for (std::int64_t site = 0; site < volume(m.lattice); ++site) {
    const Values at = schur_at(m, in, form, site_coordinates(m.lattice, site));
    out.insert(out.end(), at.begin(), at.end());
  }
  return out;
}

} // namespace reference
