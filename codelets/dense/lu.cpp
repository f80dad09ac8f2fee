#include "codelets/dense/dense.hpp"

#include <Eigen/LU>

namespace halograph::detail {
namespace {

template <class Real>
using EigenMatrix = Eigen::Matrix<std::complex<Real>, Eigen::Dynamic, Eigen::Dynamic>;

template <class Real>
auto mapped(Complex<Real>* numbers, int rows, int columns) {
  return Eigen::Map<EigenMatrix<Real>>(reinterpret_cast<std::complex<Real>*>(numbers), rows,
                                       columns);
}

} // namespace

template <class Real>
void factor_on_cpu(int rows, Complex<Real>* matrix, std::int32_t* pivots) {
  auto a = mapped(matrix, rows, rows);
  const Eigen::PartialPivLU<Eigen::Ref<EigenMatrix<Real>>> lu(a);
  std::ranges::copy(lu.permutationP().indices(), pivots);
}

template <class Real>
void solve_on_cpu(int rows, const Complex<Real>* factors, const std::int32_t* pivots,
                  Complex<Real>* vectors, int count) {
  const Eigen::Map<const EigenMatrix<Real>> lu(reinterpret_cast<const std::complex<Real>*>(factors),
                                               rows, rows);
  auto x = mapped(vectors, rows, count);
  x = Eigen::Map<const Eigen::VectorXi>(pivots, rows).asPermutation() * x;
  const auto substitute = [&](auto&& side) {
    lu.template triangularView<Eigen::UnitLower>().solveInPlace(side);
    lu.template triangularView<Eigen::Upper>().solveInPlace(side);
  };
  count == 1 ? substitute(x.col(0)) : substitute(x); // the first packs nothing
}

template void factor_on_cpu(int, Complex<double>*, std::int32_t*);
template void factor_on_cpu(int, Complex<float>*, std::int32_t*);
template void solve_on_cpu(int, const Complex<double>*, const std::int32_t*, Complex<double>*, int);
template void solve_on_cpu(int, const Complex<float>*, const std::int32_t*, Complex<float>*, int);

} // namespace halograph::detail
