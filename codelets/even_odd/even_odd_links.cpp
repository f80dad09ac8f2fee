#include "codelets/even_odd/even_odd_links.hpp"

namespace halograph::detail {
namespace {

Workload by_matrix(const LinkBatch& where) {
  return {.items = where.sites * LinkLayout::slots,
          .bytes_per_item = std::int64_t{32} * where.n * where.n};
}

DenseBatch bound_batch(const Buffer& batch, const LinkBatch& where, const Operands& at) {
  return {at.get(batch), where.n, where.sites};
}

} // namespace

Codelet unpack_links_codelet(const Buffer& batch, const LinkBatch& where, const LinkBuffers& field,
                             const LinkScales& steps, double twist) {
  return with_storage(where.precision, [&]<class Stored>(Stored) {
    return team_codelet("reorder", with_links({{batch, Mode::write}}, field, Mode::read),
                        by_matrix(where), [=](const Operands& at) {
                          return UnpackLinks<Stored>{where, steps, twist, bound(field, at),
                                                     bound_batch(batch, where, at)};
                        });
  });
}

Codelet inspect_inverses_codelet(const Buffer& batch, const LinkBatch& where,
                                 const Buffer& findings) {
  const Workload work{.items = where.sites,
                      .bytes_per_item = by_matrix(where).bytes_per_item * LinkLayout::slots};
  return team_codelet("measure", {{batch, Mode::read_write}, {findings, Mode::read_write}}, work,
                      [=](const Operands& at) {
                        return InspectInverses{where, bound_batch(batch, where, at),
                                               at.get<InverseFindings>(findings)};
                      });
}

Codelet pack_links_codelet(const Buffer& batch, const LinkBatch& where, const LinkBuffers& field,
                           const LinkScales& largest) {
  return with_storage(where.precision, [&]<class Stored>(Stored) {
    return team_codelet("reorder", with_links({{batch, Mode::read}}, field, Mode::read_write),
                        by_matrix(where), [=](const Operands& at) {
                          return PackLinks<Stored>{where, largest, bound_batch(batch, where, at),
                                                   bound(field, at)};
                        });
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
