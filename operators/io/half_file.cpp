#include "operators/io/half_file.hpp"

#include "codelets/fine/half_fields.hpp"
#include "fields/geometry/boxes.hpp"
#include "fields/geometry/domains.hpp"
#include "graph/context/storage.hpp"
#include "graph/program/run_once.hpp"
#include "graph/util/text.hpp"
#include "operators/io/in_parallel.hpp"

#include <halograph/operators/reductions.hpp>

#include <cmath>

namespace halograph::detail {
namespace {

constexpr std::int64_t word_bytes = sizeof(HalfPair);

} // namespace

HalfFile::HalfFile(const File& file, std::int64_t offset, const Vector& like)
    : file_(&file), offset_(offset),
      vector_bytes_(bytes_of(like.lattice().extents(), like.shape().n, like.shape().parity)),
      lattice_(like.lattice()) {
  const VectorShape& shape = like.shape();
  const std::int64_t site_bytes = shape.n * word_bytes;
  const Box whole{.extents = lattice_.extents()};
  std::int64_t staged = 0;
  // The sites 2 k and 2 k + 1 of any box differ in parity, so k numbers those of either.
  const auto add_pieces = [&](const Domain& domain, Parity parity) {
    const std::int64_t before =
        parity == Parity::odd && shape.parity == Parity::both ? (volume(whole.extents) + 1) / 2 : 0;
    for_each_run(domain.box, whole, [&](SiteRun run) {
      const int skip = domain.geometry.parity(static_cast<int>(run.inner)) == parity ? 0 : 1;
      const std::int64_t last = run.inner + run.length - 1;
      const bool ends_on_it = domain.geometry.parity(static_cast<int>(last)) == parity;
      const std::int64_t sites = (last + (ends_on_it ? 2 : 1)) / 2 - (run.inner + skip) / 2;
      constexpr std::int64_t most = 1 << 20; // so that threads can share a long run
      for (std::int64_t done = 0; done < sites * site_bytes; done += most) {
        pieces_.push_back({(before + (run.outer + skip) / 2) * site_bytes + done, staged + done,
                           std::min(most, sites * site_bytes - done)});
      }
      staged += sites * site_bytes;
    });
  };
  for (const Domain& domain : domains_of(lattice_)) {
    for (const Parity parity : {Parity::even, Parity::odd}) {
      if (shape.parity != opposite(parity)) {
        add_pieces(domain, parity);
      }
    }
  }
  lattice_.context().collectively([&] {
    staging_ = Buffer(lattice_.context(), static_cast<std::size_t>(staged), Memory::host);
  });
}

std::int64_t HalfFile::bytes_of(const Extents& lattice, int n, Parity parity) {
  return volume(lattice) / (parity == Parity::both ? 1 : 2) * n * word_bytes;
}

void HalfFile::write(int index, const Vector& vector) const {
  const double factor = std::sqrt(static_cast<double>(vector_bytes_) / word_bytes) / norm(vector);
  const Context& context = lattice_.context();
  context.collectively([&] {
    require(std::isnormal(factor), file_->label(), ": a vector to save is zero or not finite");
    run_once(context, [&](Program& program) {
      for (std::size_t i = 0; i < vector.buffers().size(); ++i) {
        program.add(halve_numbers_codelet(staging_of(vector, i), vector.buffers()[i], factor));
      }
    });
    if (!is_replicated(lattice_) || context.rank() == 0) {
      for_each_piece(index, std::bind_front(&File::write, file_));
    }
  });
}

void HalfFile::read(int index, const Vector& vector) const {
  const Context& context = lattice_.context();
  context.collectively([&] {
    for_each_piece(index, std::bind_front(&File::read, file_));
    run_once(context, [&](Program& program) {
      for (std::size_t i = 0; i < vector.buffers().size(); ++i) {
        program.add(widen_numbers_codelet(vector.buffers()[i], staging_of(vector, i)));
      }
    });
  });
  const double size = norm(vector) / std::sqrt(static_cast<double>(vector_bytes_) / word_bytes);
  constexpr double rounding = 0x1p-10;
  require(!on_any_rank(lattice_, !(std::abs(size - 1) < rounding)), file_->label(),
          ": it is damaged, in the vector at byte ", offset_ + index * vector_bytes_);
}

void HalfFile::for_each_piece(
    int index, const std::function<void(std::int64_t, std::span<std::byte>)>& move) const {
  const std::span<std::byte> all(address_of(staging_), staging_.size());
  copy_in_parallel(
      lattice_.context(), static_cast<int>(pieces_.size()), std::ssize(all), [&](int i) {
        const auto [in_file, staged, bytes] = pieces_[i];
        move(offset_ + index * vector_bytes_ + in_file,
             all.subspan(static_cast<std::size_t>(staged), static_cast<std::size_t>(bytes)));
      });
}

Buffer HalfFile::staging_of(const Vector& vector, std::size_t domain) const {
  std::size_t before = 0;
  for (const Buffer& earlier : std::span(vector.buffers()).first(domain)) {
    before += earlier.size();
  }
  return staging_.slice(before / 2, vector.buffers()[domain].size() / 2);
}

} // namespace halograph::detail
