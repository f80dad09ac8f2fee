#include "codelets/fine/wilson_dslash.hpp"

#include "codelets/fine/fine_codelet.hpp"

namespace halograph::detail {

Codelet wilson_codelet(DslashCall call, const WilsonBuffers& d) {
  call.is_lean = !d.is_twisted && is_zero(d.phases.cubed - Scalar{1, 0});
  const auto make = [&]<class Stored>(Stored) {
    constexpr DslashTraits traits{
        .many_on_cpu = true, .many_on_gpu = sizeof(Stored) == 4, .has_lean = true};
    return fine_dslash_codelet<Stored, traits>(
        call, {d.links, d.clover, d.twist, call.weights}, {.matrices = 1, .flops = 165},
        [d, weights = call.weights]<KernelKind Kind>(const SiteWalk<Kind>& walk,
                                                     const Operands& at) {
          return WilsonDslash<Stored, Kind>{
              .walk = walk,
              .links = {at.get<typename WilsonFields<Stored>::LinkEntry>(d.links)},
              .clover = {at.get<Complex<Stored>>(d.clover)},
              .twist = {at.get<Complex<Stored>>(d.twist)},
              .phases = d.phases,
              .scaled = d.scaled,
              .weights = at.get<StepWeights>(weights)};
        });
  };
  return call.plan.n == packed_spinor_numbers ? make(HalfPair{}) : with_real(call.plan.links, make);
}

} // namespace halograph::detail
