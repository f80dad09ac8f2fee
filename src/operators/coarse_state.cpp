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
                          to_string(options.form)));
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
    : options_(completed(lattice, options)), links_(lattice, options_), stencil_(options_) {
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
  links_.set_steps(import_links(links_.field(), links, clover));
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
    require_shape(name, used, lattice(), {options_.n, options_.precision, parity});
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

void CoarseState::apply(const Application& job, const ApplyOptions& options) {
  // A slot that is not recorded with may stand for anything.
  const Replay::Vectors vectors{job.out, job.in_a.value_or(job.out), job.in_b.value_or(job.out)};
  const auto record = [&](Program& program, const Replay::Vectors& slots) {
    stencil_.record(program, links_, application(slots[0], slots[1], slots[2], options));
  };
  replays_.try_emplace({options, job.out.shape().parity}, vectors, record)
      .first->second.launch(vectors);
}

} // namespace halograph::detail
