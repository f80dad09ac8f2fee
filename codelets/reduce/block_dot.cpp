#include "codelets/reduce/block_dot.hpp"

namespace halograph::detail {
namespace {

template <class Real>
Scalar dot_of(const Pair<Real>* x, const Pair<Real>* y, Range range) {
  Scalar first{};
  Scalar second{};
  for (std::int64_t at = range.begin; at < range.end; ++at) {
    first = add_dot(x[at].first, y[at].first, first);
    second = add_dot(x[at].second, y[at].second, second);
  }
  return first + second;
}

template <class Real>
void leave_part(const BlockDot& job, int source, int rows, std::int64_t part) {
  constexpr int stretch = 256; // so that all the vectors' stretches stay in the cache
  const Stack& pairs = job.pairs;
  const int columns = job.y.count();
  Scalar* sums = job.reductions[source].parts + part * rows * columns;
  std::fill_n(sums, rows * columns, Scalar{});
  const Range share{part * job.shape.share, std::min((part + 1) * job.shape.share, pairs.length)};
  for (std::int64_t begin = share.begin, end = 0; begin < share.end; begin = end) {
    end = std::min({begin + stretch, share.end, begin < pairs.even ? pairs.even : share.end});
    const Range range{pairs.at(source, begin), pairs.at(source, begin) + end - begin};
    for (int j = 0; j < columns; ++j) {
      const Pair<Real>* y = job.y.get<Real>(j, pairs.size());
      for (int i = 0; i < rows && job.place.needs(i, j); ++i) {
        Scalar& sum = sums[i * columns + j];
        sum = sum + dot_of(job.x.get<Real>(i, pairs.size()), y, range);
      }
      if (job.copies.count() > 0) {
        std::copy(y + range.begin, y + range.end,
                  job.copies.get<Real>(j, pairs.size()) + range.begin);
      }
    }
  }
}

} // namespace

void block_dot_on_cpu(const BlockDot& job, Precision precision, int source, int rows, Range parts) {
  for (std::int64_t part = parts.begin; part < parts.end; ++part) {
    with_real(precision, [&]<class Real>(Real) { leave_part<Real>(job, source, rows, part); });
  }
}

Codelet block_dot_codelet(const BlockDotKernels& kernels, DotOperands operands,
                          const ReductionBuffers& reduction) {
  const Precision precision = operands.x[0].precision;
  const Stack pairs = stack_of(operands.x[0]);
  const int sums = count_of(operands.x) * count_of(operands.y);
  const DotShape shape = block_dot_shape(pairs, count_of(operands.x), count_of(operands.y));
  const int items = shape.parts * pairs.sources;
  Codelet codelet{
      .name = "dot",
      .accesses = {},
      .items = items,
      .tile = tile_for(items, pairs.size() / items * sums * complex_bytes(Precision::f64)),
      .flops = (operands.place.hermitian ? 8.0 : 16.0) * sums * static_cast<double>(pairs.size())};
  codelet.accesses.reserve(operands.x.size() + 2 * operands.y.size() + 4);
  const BlockDot unbound{.x = {std::move(operands.x), codelet.accesses, Mode::read},
                         .y = {std::move(operands.y), codelet.accesses, Mode::read},
                         .copies = {std::move(operands.copies), codelet.accesses, Mode::write},
                         .pairs = pairs,
                         .shape = shape,
                         .place = operands.place,
                         .reductions = {}};
  declare(codelet.accesses, reduction);

  const auto bind = [kept = std::make_shared<const std::pair<BlockDot, ReductionBuffers>>(
                         unbound, reduction)](const Operands& at) {
    BlockDot job = kept->first;
    for (ArrayList* list : {&job.x, &job.y, &job.copies}) {
      list->bind(at);
    }
    job.reductions = bound(kept->second, job.pairs.sources, at);
    return job;
  };
  codelet.cpu = [=](const Operands& at, Range range) { kernels.cpu(bind(at), precision, range); };
  if (kernels.cuda != nullptr) {
    codelet.cuda = [=](const Operands& at, CudaQueue& queue) {
      kernels.cuda(bind(at), precision, queue);
    };
  }
  return codelet;
}

} // namespace halograph::detail
