#include "codelets/fine/wilson_dslash.hpp"

#include "codelets/fine/fine_codelet.hpp"

namespace halograph::detail {

Codelet wilson_codelet(const DslashCall& call, const WilsonBuffers& d) {
  const auto make = [&]<class Stored>(Stored) {
    constexpr DslashTraits traits{.many_on_cpu = true, .many_on_gpu = sizeof(Stored) == 4};
    return fine_dslash_codelet<Stored, traits>(
        call, {d.links, d.clover, call.weights}, {.matrices = 1, .flops = 165},
        [d, weights = call.weights]<KernelKind Kind>(const SiteWalk<Kind>& walk,
                                                     const Operands& at) {
          return WilsonDslash<Stored, Kind>{
              .walk = walk,
              .links = {at.get<typename WilsonFields<Stored>::LinkEntry>(d.links)},
              .clover = {at.get<Complex<Stored>>(d.clover)},
              .flipped = d.flipped,
              .scaled = d.scaled,
              .weights = at.get<StepWeights>(weights)};
        });
  };
  return call.plan.n == packed_spinor_numbers ? make(HalfPair{}) : with_real(call.plan.links, make);
}

} // namespace halograph::detail
