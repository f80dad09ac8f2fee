#include "codelets/even_odd/even_odd_links.hpp"

#include "codelets/simd/lanes.hpp"

namespace halograph::detail {
namespace {

template <class Stored>
DenseSites<RealFor<Stored>> bound_batch(const LinkStep& step, const Operands& at) {
  return {step.where, at.get<Complex<RealFor<Stored>>>(step.batch)};
}

/// For `each` items a site, which share `products` products of matrices.
Workload of_products(const LinkBatch& where, int each, int products) {
  const std::int64_t terms = std::int64_t{products} * where.n * where.n * where.n;
  return {.items = where.sites * each,
          .bytes_per_item = terms / each,
          .flops = 8.0 * static_cast<double>(terms) * where.sites};
}

} // namespace

std::size_t dense_bytes(Precision links, int n, int sites) {
  return with_real(links, [&]<class Real>(Real) { return DenseSites<Real>::bytes(n, sites); });
}

Codelet unpack_links_codelet(const LinkStep& step, double hop_step) {
  const LinkBatch& where = step.where;
  return with_storage(where.precision, [&]<class Stored>(Stored) {
    return team_codelet("reorder",
                        with_links({{step.batch, Mode::read_write}}, step.links, Mode::read),
                        {.items = where.sites * directions * UnpackLinks<Stored>::parts,
                         .bytes_per_item = std::int64_t{4} * where.n * where.n},
                        [=](const Operands& at) {
                          return UnpackLinks<Stored>{bound_batch<Stored>(step, at),
                                                     static_cast<RealFor<Stored>>(hop_step),
                                                     bound(step.links, at), Divisor(where.n)};
                        });
  });
}

Codelet invert_sites_codelet(const LinkStep& step, double clover_step, const Diagonal& diagonal) {
  constexpr int largest_in_shared_memory = 72; // which takes 84 kB, and every GPU has 99
  return with_storage(step.where.precision, [&]<class Stored>(Stored) {
    const auto bind = [=](const Operands& at) {
      return InvertSites<Stored>{.batch = bound_batch<Stored>(step, at),
                                 .step = clover_step,
                                 .diagonal = diagonal,
                                 .links = bound(step.links, at),
                                 .findings = at.get<InverseFindings>(step.findings),
                                 .fits = step.where.n <= largest_in_shared_memory};
    };
    return team_codelet(
        "invert",
        with_links({{step.batch, Mode::read_write}, {step.findings, Mode::read_write}}, step.links,
                   Mode::read),
        of_products(step.where, 1, 1), bind);
  });
}

Codelet multiply_links_codelet(const LinkStep& step, const std::optional<LinkScales>& largest) {
  return with_storage(step.where.precision, [&]<class Stored>(Stored) {
    const auto bind = [=](const Operands& at) {
      return MultiplyLinks<Stored>{bound_batch<Stored>(step, at), largest.has_value(),
                                   largest.value_or(LinkScales{}), bound(step.links, at),
                                   at.get<InverseFindings>(step.findings)};
    };
    Codelet codelet{.name = "invert",
                    .accesses =
                        with_links({{step.batch, Mode::read}, {step.findings, Mode::read_write}},
                                   step.links, Mode::read_write)};
    const Workload work =
        of_products(step.where, MultiplyLinks<Stored>::items_a_site(step.where.n), directions);
    simd::add_lanes_team(codelet, work, bind);
    add_gpu_teams(codelet, work.items, bind);
    return codelet;
  });
}

Codelet copy_face_codelet(const FaceMatrices& face, const LinkBuffers& field, const Buffer& message,
                          bool to_message) {
  const std::int64_t bytes = face.words * std::int64_t{sizeof(std::uint64_t)};
  const Workload work{.items = static_cast<int>(static_cast<std::int64_t>(message.size()) / bytes),
                      .bytes_per_item = 2 * bytes};
  return team_codelet("pack_links",
                      with_links({{message, to_message ? Mode::write : Mode::read}}, field,
                                 to_message ? Mode::read : Mode::read_write),
                      work, [=](const Operands& at) {
                        return CopyFaceMatrices{face, to_message, bound(field, at),
                                                at.get<std::uint64_t>(message)};
                      });
}

} // namespace halograph::detail
