#include "operators/even_odd/held_operator.hpp"

#include "operators/coarse/coarse_state.hpp"
#include "operators/even_odd/even_odd_form.hpp"
#include "operators/fine/fine_state.hpp"

#include <halograph/operators/schur_operator.hpp>

namespace halograph::detail {
namespace {

class AdjointOperator final : public LinearOperator {
public:
  explicit AdjointOperator(std::shared_ptr<const LinearOperator> of) : of_(std::move(of)) {}

  [[nodiscard]] const Lattice& lattice() const override { return of_->lattice(); }
  [[nodiscard]] VectorShape shape() const override { return of_->shape(); }
  [[nodiscard]] bool takes(int sources) const override { return of_->takes(sources); }

  void record(Program& program, const Vector& out, const Vector& in) const override {
    of_->record_adjoint(program, out, in);
  }
  void record_adjoint(Program& program, const Vector& out, const Vector& in) const override {
    of_->record(program, out, in);
  }

private:
  std::shared_ptr<const LinearOperator> of_;
};

} // namespace

std::optional<HeldOperator> hold(const LinearOperator& a) {
  const auto held = []<class Operator>(const Operator& given, const Dirac& m) -> HeldOperator {
    return {std::make_shared<Operator>(given), &m.changes(),
            std::bind_front(&Dirac::record_confine, &m)};
  };
  if (const auto* schur = dynamic_cast<const SchurOperator*>(&a)) {
    return held(*schur, even_odd_form_of(a)->full());
  }
  if (const auto* m = dynamic_cast<const CoarseOperator*>(&a)) {
    return held(*m, *state_of(*m));
  }
  if (const auto* d = dynamic_cast<const FineOperator*>(&a)) {
    return held(*d, *state_of(*d));
  }
  return std::nullopt;
}

HeldOperator hold_own(const LinearOperator& a, bool dagger) {
  HeldOperator held = hold(a).value(); // NOLINT(bugprone-unchecked-optional-access)
  if (dagger) {
    held.a = std::make_shared<AdjointOperator>(held.a);
  }
  return held;
}

} // namespace halograph::detail
