#include "codelets/even_odd/batch_invert.hpp"

#include "codelets/launch/team.hpp"

#include <Eigen/LU>

#include <complex>

namespace halograph::detail {
namespace {

void invert_and_multiply(const DenseBatch& batch, int site) {
  const int n = batch.n();
  const auto view = [&](Scalar* first, int matrices) {
    return Eigen::Map<Eigen::MatrixXcd>(reinterpret_cast<std::complex<double>*>(first), n,
                                        matrices * n);
  };
  auto inverse = view(batch.result(site, LinkLayout::clover_slot), 1);
  inverse = view(batch.given(site, LinkLayout::clover_slot), 1).partialPivLu().inverse();
  batch.failures[site] = inverse.allFinite() ? 0 : 1;
  view(batch.result(site, 0), directions).noalias() =
      inverse * view(batch.given(site, 0), directions);
}

} // namespace

Codelet dense_codelet(const Buffer& batch, int n, int count) {
  const std::int64_t products = std::int64_t{LinkLayout::slots} * n * n * n;
  Codelet codelet{.name = "invert",
                  .accesses = {{batch, Mode::read_write}},
                  .items = count,
                  .tile = tile_for(count, products),
                  .flops = 8.0 * count * static_cast<double>(products)};
  codelet.cpu = [=](const Operands& at, Range sites) {
    for (std::int64_t site = sites.begin; site < sites.end; ++site) {
      invert_and_multiply({at.get(batch), n, count}, static_cast<int>(site));
    }
  };
  if constexpr (built_with_cuda) {
    codelet.cuda = [=](const Operands& at, CudaQueue& queue) {
      launch_dense({at.get(batch), n, count}, queue);
    };
  }
  return codelet;
}

} // namespace halograph::detail
