#include "operators/transfer/agglomeration.hpp"

#include "codelets/transfer/copy_sites.hpp"
#include "fields/geometry/boxes.hpp"
#include "fields/geometry/domains.hpp"
#include "graph/context/parts.hpp"
#include "graph/mpi/communicator.hpp"
#include "operators/coarse/coarse_state.hpp"

namespace halograph::detail {
namespace {

SitesPlace place_of(const Vector& vector, std::size_t domain, const Buffer& corners = {}) {
  return {vector.buffers()[domain], domains_of(vector.lattice())[domain].geometry, corners};
}

} // namespace

Agglomeration::Agglomeration(const Lattice& lattice)
    : lattice_(lattice), whole_(replicated_lattice(lattice.context(), lattice.extents())) {
  std::vector<std::int32_t> corners;
  for (int rank = 0; rank < lattice.context().size(); ++rank) {
    for (const Domain& domain : decomposition_of(lattice).domains_of(rank)) {
      boxes_.push_back(domain.box);
      corners.push_back(static_cast<std::int32_t>(index_in(whole_.local_box(), domain.box.origin)));
    }
  }
  corners_ = buffers_for(whole_, std::span(corners).size_bytes())[0];
  corners_.write(std::span(corners));
}

void Agglomeration::record_gather(Program& program, const Vector& whole, const Vector& part) const {
  const Extents& block = boxes_[0].extents;
  const std::size_t bytes = message_bytes(block, part.shape());
  const Buffer mine = scratch_of(lattice_, "own sites", part.buffers().size() * bytes);
  for (std::size_t i = 0; i < part.buffers().size(); ++i) {
    program.add(
        copy_sites_codelet(block, part.shape(), {mine.slice(i * bytes, bytes)}, place_of(part, i)));
  }
  program.add(copy_sites_codelet(block, part.shape(), place_of(whole, 0, corners_),
                                 {record_all_gather(program, lattice_, mine, nullptr)}));
}

void Agglomeration::record_scatter(Program& program, const Vector& part,
                                   const Vector& whole) const {
  const std::size_t count = part.buffers().size();
  const std::size_t first = static_cast<std::size_t>(lattice_.context().rank()) * count;
  for (std::size_t i = 0; i < count; ++i) {
    const Buffer corner = corners_.slice((first + i) * sizeof(std::int32_t), sizeof(std::int32_t));
    program.add(copy_sites_codelet(boxes_[0].extents, part.shape(), place_of(part, i),
                                   place_of(whole, 0, corner)));
  }
}

void Agglomeration::gather_links(CoarseOperator& whole, const CoarseOperator& m) const {
  const auto gathered = [&](int matrices) {
    const DomainArrays own = state_of(m)->unpacked(matrices);
    const std::size_t bytes = own.buffers[0].size();
    std::vector<std::byte> all(boxes_.size() * bytes);
    std::vector<std::byte> ordered(all.size()); // which first holds this rank's
    for (std::size_t i = 0; i < own.buffers.size(); ++i) {
      own.buffers[i].read(std::span(ordered).subspan(i * bytes, bytes));
    }
    communicator_of(lattice_.context())
        .gather(std::span(ordered).first(own.buffers.size() * bytes), all);
    const std::int64_t site = static_cast<std::int64_t>(bytes) / volume(boxes_[0].extents);
    for (auto from = all.begin(); const Box& box : boxes_) {
      for_each_run(box, whole_.local_box(), [&](SiteRun run) {
        std::copy_n(from + run.inner * site, run.length * site, ordered.begin() + run.outer * site);
      });
      from += static_cast<std::ptrdiff_t>(bytes);
    }
    const DomainArrays arrays = new_matrices(whole_, m.shape(), matrices);
    arrays.buffers[0].write(std::span(ordered));
    return make_source({"the gathered level", arrays});
  };
  whole.set_links(gathered(directions), gathered(1));
}

} // namespace halograph::detail
