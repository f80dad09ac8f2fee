#include "codelets/reduce/exact_dot.hpp"
#include "codelets/reduce/magnitude.hpp"
#include "fields/geometry/domains.hpp"
#include "graph/context/storage.hpp"
#include "graph/program/run_once.hpp"
#include "graph/util/text.hpp"
#include "operators/blas/all_reduce.hpp"

#include <halograph/operators/blas.hpp>

#include <cmath>
#include <cstring>

namespace halograph {
namespace {

using detail::require;
using detail::Scalar;
using detail::scratch_of;
using Vectors = std::span<const Vector>;

std::size_t sets_in(const Lattice& lattice, Scope scope) {
  return scope == Scope::domain ? detail::domains_of(lattice).size() : 1;
}

std::size_t sources_of(const Vector& x) {
  return static_cast<std::size_t>(x.shape().sources);
}

/// How many results each sum over vectors like `x` has.
std::size_t results_in(const Vector& x, Scope scope) {
  return sets_in(x.lattice(), scope) * sources_of(x);
}

void validate(Vectors x, Vectors y, const DotOptions& options) {
  constexpr std::size_t max_dots = 1 << 24;
  require(!options.hermitian || x.size() == y.size(), "a Hermitian block must be square, not ",
          x.size(), " x ", y.size());
  require(options.copy_y_to.empty() || options.copy_y_to.size() == y.size(), "copy_y_to has ",
          options.copy_y_to.size(), " vectors, but y has ", y.size());
  require(!x.empty() && !y.empty(), "a block of dots needs at least one x and one y");
  require(x.size() * y.size() * sources_of(x[0]) <= max_dots,
          "too large: a block is limited to 2^24 dots");
  for (const auto& [name, list] : {std::pair{"x", x}, {"y", y}, {"copy_y_to", options.copy_y_to}}) {
    for (const Vector& vector : list) {
      detail::require_shape(name, vector, x[0].lattice(), x[0].shape());
    }
  }
  detail::require_apart("copy_y_to", options.copy_y_to, x);
  detail::require_apart("copy_y_to", options.copy_y_to, y);
}

/// Visits the tiles of one domain's dots that are needed.
template <class Visit>
void for_each_tile(Vectors x, Vectors y, const DotOptions& options, std::size_t domain,
                   Visit visit) {
  constexpr std::size_t tile = detail::ArrayList::most;
  const auto list = [&](Vectors all, std::size_t first) {
    return detail::list_of(all.subspan(first, std::min(tile, all.size() - first)), domain);
  };
  for (std::size_t i = 0; i < x.size(); i += tile) {
    for (std::size_t j = options.hermitian ? i : 0; j < y.size(); j += tile) {
      visit(detail::DotOperands{.x = list(x, i),
                                .y = list(y, j),
                                .copies = i == 0 && !options.copy_y_to.empty()
                                              ? list(options.copy_y_to, j)
                                              : std::vector<detail::Arrays>(),
                                .place = {.first_row = static_cast<int>(i),
                                          .first_column = static_cast<int>(j),
                                          .pitch = static_cast<int>(y.size()),
                                          .hermitian = options.hermitian,
                                          .real = options.real}});
    }
  }
}

void record_exact_dots(Program& program, const Buffer& results, Vectors x, Vectors y,
                       const DotOptions& options) {
  const Lattice& lattice = x[0].lattice();
  require(volume(lattice.local_box().extents) <= detail::ExactSum::max_terms,
          "too large: reproducible sums are limited to 2^31 sites a rank");
  const bool apart = options.scope == Scope::domain;
  const std::size_t dots = x.size() * y.size() * sources_of(x[0]);
  const std::size_t bytes = dots * sizeof(detail::ExactDot);
  const std::size_t sets = sets_in(lattice, options.scope);
  const Buffer sums = scratch_of(lattice, "exact sums", sets * bytes);
  detail::record_clear(program, sums);
  for (std::size_t i = 0; i < detail::domains_of(lattice).size(); ++i) {
    for_each_tile(x, y, options, i, [&](const detail::DotOperands& tile) {
      program.add(
          add_site_dots_codelet(sums.slice(apart ? i * bytes : 0, bytes), tile, x[0].shape().n));
    });
  }
  const Buffer all = apart ? sums
                           : detail::record_all_gather(program, lattice, sums,
                                                       detail::merge_terms<detail::ExactSum>);
  for (std::size_t i = 0; i < sets; ++i) {
    program.add(detail::round_dots_codelet(
        detail::scalars_in(results, i * dots, dots), apart ? all.slice(i * bytes, bytes) : all,
        {.pitch = static_cast<int>(y.size()), .hermitian = options.hermitian, .real = options.real},
        x[0].shape().sources));
  }
  for (std::size_t j = 0; j < options.copy_y_to.size(); ++j) {
    record_copy(program, options.copy_y_to[j], y[j]);
  }
}

void record_dots(Program& program, const Buffer& results, Vectors x, Vectors y,
                 const DotOptions& options) {
  const detail::ReductionTarget target{.scope = options.scope, .totals = results};
  const auto sums = static_cast<int>(x.size() * y.size());
  if (options.reproducible) {
    record_exact_dots(program, results, x, y, options);
  } else if (sums == 1 && options.copy_y_to.empty()) { // which would leave most of a tile idle
    record_pass(program,
                options.real || options.hermitian ? detail::kernels_of<detail::Dot<true>>()
                                                  : detail::kernels_of<detail::Dot<false>>(),
                std::array{x[0], y[0]}, target);
  } else {
    const Lattice& lattice = x[0].lattice();
    record_reduction(program, lattice, sums, x[0].shape().sources, target,
                     [&](std::size_t i, const auto& buffers) {
                       for_each_tile(x, y, options, i, [&](detail::DotOperands tile) {
                         add_block_dot(program, lattice, i,
                                       detail::block_dot_kernels<detail::AllRows>(),
                                       std::move(tile), buffers);
                       });
                     });
  }
}

} // namespace

void record_block_dot(Program& program, const Buffer& results, Vectors x, Vectors y,
                      const DotOptions& options) {
  validate(x, y, options);
  detail::require_scalars("results", results,
                          x.size() * y.size() * results_in(x[0], options.scope));
  record_dots(program, results, x, y, options);
}

std::vector<std::complex<double>> block_dot(Vectors x, Vectors y, const DotOptions& options) {
  validate(x, y, options);
  const Lattice& lattice = x[0].lattice();
  const std::size_t count = x.size() * y.size() * results_in(x[0], options.scope);
  // The last kernel writes each result once, straight to the host, over a NaN that no sum is
  // likely to give. If one does, the wait only takes longer.
  const Buffer results = scratch_of(lattice, "dots", count * sizeof(Scalar), Memory::host);
  const std::span bytes = detail::Region::of(results).bytes();
  std::ranges::fill(bytes, std::byte{0xFF});
  const auto* words = static_cast<const volatile std::uint64_t*>(static_cast<void*>(bytes.data()));
  std::size_t arrived = 0;
  detail::run_once(
      lattice.context(), [&](Program& program) { record_dots(program, results, x, y, options); },
      [&] {
        while (arrived < 2 * count && words[arrived] != ~std::uint64_t{0}) {
          ++arrived;
        }
        return arrived == 2 * count;
      });
  std::atomic_thread_fence(std::memory_order_acquire);
  std::vector<std::complex<double>> values(count);
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(values)).begin());
  return values;
}

void record_dot(Program& program, const Buffer& result, const Vector& x, const Vector& y) {
  record_block_dot(program, result, {&x, 1}, {&y, 1});
}

std::vector<std::complex<double>> dots(const Vector& x, const Vector& y) {
  return block_dot({&x, 1}, {&y, 1});
}

std::complex<double> dot(const Vector& x, const Vector& y) {
  detail::require_single("dot", x, "dots");
  return dots(x, y)[0];
}

double real_dot(const Vector& x, const Vector& y) {
  detail::require_single("real_dot", x, "dots");
  return block_dot({&x, 1}, {&y, 1}, {.real = true})[0].real();
}

std::vector<double> norms(const Vector& x) {
  const auto roots = [](const Vector& y) {
    std::vector<double> all;
    std::ranges::transform(block_dot({&y, 1}, {&y, 1}, {.real = true}), std::back_inserter(all),
                           [](auto square) { return std::sqrt(square.real()); });
    return all;
  };
  std::vector<double> all = roots(x);
  const auto is_in_range = [](double root) { return root > 0x1p-450 && std::isfinite(root); };
  if (x.shape().precision == Precision::f32 || std::ranges::all_of(all, is_in_range)) {
    return all;
  }
  const std::vector<double> largest = maximum(x, Scope::global);
  for (const double factor : {0x1p-600, 0x1p600}) { // which bring the squares into range
    std::vector<double> scaled;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (is_in_range(all[i]) || largest[i] == 0 || (largest[i] < 1) != (factor > 1)) {
        continue;
      }
      if (scaled.empty()) {
        const Vector y(x.lattice(), x.shape());
        axpy(factor, x, y);
        scaled = roots(y);
      }
      all[i] = scaled[i] / factor;
    }
  }
  return all;
}

double norm(const Vector& x) {
  detail::require_single("norm", x, "norms");
  return norms(x)[0];
}

void record_maximum(Program& program, const Buffer& results, const Vector& x, Scope scope) {
  const Lattice& lattice = x.lattice();
  const std::size_t sources = sources_of(x);
  detail::require_scalars("results", results, results_in(x, scope));
  detail::record_clear(program, results);
  for (std::size_t i = 0; i < x.buffers().size(); ++i) {
    program.add(measure_vector_codelet(
        detail::scalars_in(results, scope == Scope::domain ? i * sources : 0, sources),
        detail::arrays_of(x, i)));
  }
  if (scope == Scope::global && lattice.context().size() > 1 && !detail::is_replicated(lattice)) {
    program.add(detail::merge_magnitudes_codelet(
        results, detail::record_all_gather(program, lattice, results,
                                           detail::merge_terms<detail::Largest>)));
  }
}

std::vector<double> maximum(const Vector& x, Scope scope) {
  std::vector<std::complex<double>> found(results_in(x, scope));
  const Buffer results = scratch_of(x.lattice(), "largest", found.size() * sizeof(Scalar));
  detail::run_once(x.lattice().context(),
                   [&](Program& program) { record_maximum(program, results, x, scope); });
  results.read(std::span(found));
  std::vector<double> values(found.size());
  std::ranges::transform(found, values.begin(), [](auto value) { return value.real(); });
  return values;
}

double maximum(const Vector& x) {
  detail::require_single("maximum", x, "it with a Scope");
  return maximum(x, Scope::global)[0];
}

} // namespace halograph
