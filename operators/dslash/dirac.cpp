#include "operators/dslash/dirac.hpp"

#include "fields/storage/vector_block.hpp"
#include "graph/util/text.hpp"

#include <cmath>

namespace halograph::detail {
namespace {

class AdjointDirac final : public Dirac {
public:
  explicit AdjointDirac(std::shared_ptr<Dirac> m) : m_(std::move(m)) {}

  [[nodiscard]] const Lattice& lattice() const override { return m_->lattice(); }
  [[nodiscard]] VectorShape shape() const override { return m_->shape(); }
  [[nodiscard]] const Changes& changes() const override { return m_->changes(); }

  void record(Program& program, const Application& job) override {
    m_->record(program, daggered(job));
  }

  void record_scaled(Program& program, const Application& job) override {
    require(!job.dagger, "this operator has no adjoint");
    m_->record_adjoint_scaled(program, job);
  }

  [[nodiscard]] Precondition inverses_exist(Parity parity) override {
    return m_->inverses_exist(parity);
  }

  void record_confine(Program& program, const Vector& vector) const override {
    m_->record_confine(program, vector);
  }

private:
  std::shared_ptr<Dirac> m_;
};

} // namespace

std::shared_ptr<Dirac> adjoint_of(const std::shared_ptr<Dirac>& m) {
  return std::make_shared<AdjointDirac>(m);
}

const Vector& Dirac::spare(const VectorShape& shape) {
  return spares_.try_emplace({shape.parity, shape.sources}, lattice(), shape).first->second;
}

void Dirac::record_adjoint_scaled(Program& program, const Application& job) {
  const std::optional<Vector> sum = job.in_a ? spare(job.out.shape()) : job.in_b;
  if (job.in_a && sum) {
    record(program, {.out = *sum,
                     .in_a = job.in_a,
                     .addend = job.in_b,
                     .subtract_hops = job.subtract_hops,
                     .dagger = true,
                     .comm_dim = job.comm_dim});
  }
  record_scaled(program, {.out = job.out, .in_b = sum, .addend = job.addend, .dagger = true});
}

void Dirac::record_schur_hops(Program& program, const SchurHops& job) {
  record_scaled(
      program, {.out = job.middle, .in_a = job.in, .dagger = job.dagger, .comm_dim = job.comm_dim});
  record_scaled(program, {.out = job.out,
                          .in_a = job.middle,
                          .addend = job.addend,
                          .subtract_hops = true,
                          .dagger = job.dagger,
                          .comm_dim = job.comm_dim,
                          .weights = job.weights});
}

Application Dirac::application(const Vector& out, const Vector& in_a, const Vector& in_b,
                               const ApplyOptions& options, InputNames names) const {
  const VectorShape own = shape();
  const auto checked = [&](const char* name, const Vector& given, Parity parity) {
    Vector used = given.shape().parity == Parity::both ? given.view(parity) : given;
    require_shape(name, used, lattice(), {own.n, own.precision, parity, out.shape().sources});
    return used;
  };
  const auto input = [&](const char* name, const Vector& given, Parity parity) {
    Vector used = checked(name, given, parity);
    require(!overlap(out, used), "out shares its values with ", name);
    return used;
  };
  const Parity parity = out.shape().parity;
  Application job{
      .out = checked("out", out, parity), .dagger = options.dagger, .comm_dim = options.comm_dim};
  if (options.terms != Terms::clover) {
    job.in_a = input(names[0], in_a, opposite(parity));
  }
  if (options.terms != Terms::hop) {
    job.in_b = input(names[1], in_b, parity);
  }
  return job;
}

void require_common(const Lattice& lattice, const char* what, double value) {
  lattice.context().require_same(concat("values of ", what), exact_text(value));
  require(std::isfinite(value), what, " is not finite");
}

} // namespace halograph::detail
