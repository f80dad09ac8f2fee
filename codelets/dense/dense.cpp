#include "codelets/dense/dense.hpp"

namespace halograph::detail {
namespace {

template <class Real>
Columns<Real> bound_columns(const Stack& stack, int first, Pair<Real>* vector,
                            Pair<Real>* matrix = nullptr) {
  return {{stack, 256}, first, vector, matrix};
}

Codelet columns_codelet(const Arrays& vector, int first, const Buffer& matrix) {
  const Stack stack = stack_of(vector);
  return with_real(vector.precision, [&]<class Real>(Real) {
    return team_codelet("reorder", {{vector.buffer, Mode::read_write}, {matrix, Mode::read_write}},
                        {.items = bound_columns<Real>(stack, first, nullptr).parts.count(),
                         .bytes_per_item = 256 * sizeof(Pair<Real>)},
                        [=](const Operands& at) {
                          return bound_columns(stack, first, at.get<Pair<Real>>(vector.buffer),
                                               at.get<Pair<Real>>(matrix));
                        });
  });
}

template <class Real>
void solve_sources(const DenseMatrix& matrix, const Arrays& x, const Arrays& b, const Operands& at,
                   Range sources) {
  const Stack stack = stack_of(x);
  const auto for_each_pair = [&](const Buffer& vector, const auto& visit) {
    auto* pairs = at.get<Pair<Real>>(vector);
    for (auto source = static_cast<int>(sources.begin); source < sources.end; ++source) {
      for (std::int64_t i = 0; i < stack.length; ++i) {
        visit(pairs[stack.at(source, i)]);
      }
    }
  };
  std::vector<Pair<Real>> vectors;
  for_each_pair(b.buffer, [&](const Pair<Real>& pair) { vectors.push_back(pair); });
  solve_on_cpu(matrix.rows, at.get<Complex<Real>>(matrix.numbers),
               at.get<std::int32_t>(matrix.pivots), &vectors[0].first,
               static_cast<int>(sources.end - sources.begin));
  auto next = vectors.begin();
  for_each_pair(x.buffer, [&](Pair<Real>& pair) { pair = *next++; });
}

} // namespace

Codelet unit_vectors_codelet(const Arrays& vector, int first) {
  return columns_codelet(vector, first, {});
}

Codelet store_columns_codelet(const DenseMatrix& matrix, int first, const Arrays& vector) {
  return columns_codelet(vector, first, matrix.numbers);
}

Codelet factor_codelet(const DenseMatrix& matrix, const Buffer& room) {
  Codelet codelet{.name = "invert",
                  .accesses = {{matrix.numbers, Mode::read_write},
                               {matrix.pivots, Mode::write},
                               {room, Mode::write}}};
  with_real(matrix.precision, [&]<class Real>(Real) {
    codelet.cpu = [=](const Operands& at, Range /*one*/) {
      factor_on_cpu(matrix.rows, at.get<Complex<Real>>(matrix.numbers),
                    at.get<std::int32_t>(matrix.pivots));
    };
    if constexpr (built_with_cuda) {
      codelet.cuda = [=](const Operands& at, CudaQueue& queue) {
        const auto unit = bound_columns({matrix.rows / 2, matrix.rows / 2, matrix.rows}, 0,
                                        at.get<Pair<Real>>(room));
        launch_teams(unit, unit.parts.count(), queue);
        invert_on_gpu(matrix.rows, at.get<Complex<Real>>(matrix.numbers),
                      at.get<std::int32_t>(matrix.pivots), at.get<Complex<Real>>(room), queue);
      };
    }
  });
  return codelet;
}

Codelet dense_solve_codelet(const DenseMatrix& matrix, const Arrays& x, const Arrays& b) {
  Codelet codelet{.name = "direct",
                  .accesses = {{x.buffer, Mode::write},
                               {b.buffer, Mode::read},
                               {matrix.numbers, Mode::read},
                               {matrix.pivots, Mode::read}},
                  .items = x.sources,
                  .tile = 8,
                  .flops = 8.0 * matrix.rows * matrix.rows * x.sources};
  with_real(matrix.precision, [&]<class Real>(Real) {
    codelet.cpu = std::bind_front(solve_sources<Real>, matrix, x, b);
    const auto add_product = [&]<class Product>(Product) {
      add_gpu_teams(codelet, Product::items(stack_of(x)), [=](const Operands& at) {
        return Product{stack_of(x), at.get<Pair<Real>>(matrix.numbers),
                       at.get<Pair<Real>>(b.buffer), at.get<Pair<Real>>(x.buffer)};
      });
    };
    x.sources == 1 ? add_product(ProductForOne<Real>{}) : add_product(ProductForMany<Real>{});
  });
  return codelet;
}

} // namespace halograph::detail
