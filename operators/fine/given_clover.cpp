#include "operators/fine/given_clover.hpp"

#include "codelets/fine/clover.hpp"
#include "graph/context/new_buffer.hpp"
#include "graph/util/text.hpp"

namespace halograph::detail {

GivenClover::GivenClover(const Lattice& lattice, const Source& clover, Precision precision)
    : checked_("clover", clover, lattice, {half_spinor_numbers, 2}, precision) {
  const Buffer found = new_buffer(lattice.context(), sizeof(std::uint64_t));
  checked_.feed([&](std::size_t /*domain*/, const StagedChunk& chunk) {
    return check_hermitian_codelet(chunk, found);
  });
  lattice.context().collectively([&] {
    std::uint64_t complement = 0;
    found.read(std::span(&complement, 1));
    if (complement != 0) {
      throw InvalidArgument("clover: a block at " + site_text(lattice, ~complement) +
                            " is not Hermitian");
    }
  });
}

void GivenClover::store_in(std::span<const Buffer> blocks, Precision precision) const {
  checked_.feed([&](std::size_t domain, const StagedChunk& chunk) {
    return store_clover_codelet(chunk, blocks[domain], precision);
  });
}

} // namespace halograph::detail
