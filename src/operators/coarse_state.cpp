#include "operators/coarse_state.hpp"

#include "fields/vector_block.hpp"
#include "graph/text.hpp"
#include "operators/link_import.hpp"

#include <cmath>

namespace halograph::detail {
namespace {

void require_common(const Lattice& lattice, const char* what, double value) {
  lattice.context().require_same(concat("values of ", what), exact_text(value));
  require(std::isfinite(value), what, " is not finite");
}

CoarseOptions completed(const Lattice& lattice, CoarseOptions options) {
  lattice.context().require_same(
      "operators", concat("n ", options.n, ", vectors ", to_string(options.precision), ", links ",
                          to_string(options.links.value_or(options.precision)), ", halos ",
                          to_string(options.halo.value_or(options.precision)), ", form ",
                          to_string(options.form), ", symmetry ",
                          std::array{"detect", "require", "refuse"}.at(
                              static_cast<std::size_t>(options.symmetry))));
  validate(lattice, {.n = options.n, .precision = options.precision});
  const auto complete = [&](std::optional<Precision>& given, const char* what) {
    const Precision precision = given.value_or(options.precision);
    require((precision == Precision::f64) == (options.precision == Precision::f64),
            to_string(precision), ' ', what, " need the precision ",
            precision == Precision::f64 ? "f64" : "f32", " for vectors, not ",
            to_string(options.precision));
    given = precision;
  };
  complete(options.links, "links");
  complete(options.halo, "halos");
  require_common(lattice, "kappa", options.kappa);
  require_common(lattice, "the twisted mass", options.twisted_mass);
  return options;
}

} // namespace

CoarseState::CoarseState(const Lattice& lattice, const CoarseOptions& options)
    : options_(completed(lattice, options)),
      links_(lattice, options_, options.symmetry != Symmetry::refuse), stencil_(options_) {
  refresh();
}

const EvenOddLinks& CoarseState::even_odd() {
  if (!even_odd_) {
    EvenOddLinks made(lattice(), options_);
    made.refresh(links_, options_);
    even_odd_ = std::move(made);
  }
  return *even_odd_;
}

void CoarseState::refresh() {
  links_.publish(options_.kappa, options_.twisted_mass);
  if (even_odd_) {
    even_odd_->refresh(links_, options_);
  }
}

void CoarseState::set_links(const Source& links, const Source& clover) {
  const LinkImport checked(links_.field(), links, clover, options_.symmetry);
  if (checked.is_symmetric() != links_.field().is_symmetric()) {
    links_.set_symmetric(checked.is_symmetric());
    ++*edition_;
  }
  links_.set_steps(checked.store_in(links_.field()));
  refresh();
}

void CoarseState::set_kappa(double kappa) {
  require_common(lattice(), "kappa", kappa);
  options_.kappa = kappa;
  links_.publish(kappa, options_.twisted_mass);
  if (even_odd_) { // whose matrices do not hold kappa
    even_odd_->links().publish(kappa, 0);
  }
}

void CoarseState::set_twisted_mass(double mu) {
  require_common(lattice(), "the twisted mass", mu);
  options_.twisted_mass = mu;
  refresh();
}

Application CoarseState::application(const Vector& out, const Vector& in_a, const Vector& in_b,
                                     const ApplyOptions& options) const {
  const auto checked = [&](const char* name, const Vector& given, Parity parity) {
    Vector used = given.shape().parity == Parity::both ? given.view(parity) : given;
    require_shape(name, used, lattice(),
                  {options_.n, options_.precision, parity, out.shape().sources});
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
    job.in_a = input("in_a", in_a, opposite(parity));
  }
  if (options.terms != Terms::hop) {
    job.in_b = input("in_b", in_b, parity);
  }
  return job;
}

void CoarseState::record(Program& program, const Application& job) {
  record_revisable(
      program, [job](Program& into, CoarseState& m) { m.stencil_.record(into, m.links_, job); });
}

void CoarseState::record_revisable(Program& program,
                                   std::function<void(Program&, CoarseState&)> record) {
  Internals::of(program).add_revisable(
      program, edition_, [self = shared_from_this(), record = std::move(record)](Program& into) {
        record(into, *self);
      });
}

} // namespace halograph::detail
