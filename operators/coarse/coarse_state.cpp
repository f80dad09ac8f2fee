#include "operators/coarse/coarse_state.hpp"

#include "codelets/reorder/reorder.hpp"
#include "fields/storage/vector_block.hpp"
#include "graph/program/recorder.hpp"
#include "graph/util/text.hpp"
#include "operators/coarse/link_import.hpp"
#include "operators/coarse/symmetric_schur.hpp"

#include <cmath>

namespace halograph::detail {
namespace {

void require_pairing(Precision stored, const char* what, Precision vectors) {
  require((stored == Precision::f64) == (vectors == Precision::f64), to_string(stored), ' ', what,
          " need the precision ", stored == Precision::f64 ? "f64" : "f32", " for vectors, not ",
          to_string(vectors));
}

CoarseOptions completed(const Lattice& lattice, CoarseOptions options) {
  lattice.context().require_same(
      "operators", concat("n ", options.n, ", vectors ", to_string(options.precision), ", links ",
                          to_string(options.links.value_or(options.precision)), ", halos ",
                          to_string(options.halo.value_or(options.precision)), ", form ",
                          to_string(options.form), ", symmetry ",
                          std::array{"detect", "require", "refuse"}.at(
                              static_cast<std::size_t>(options.symmetry))));
  require(is_valid_n(options.n), "n is ", options.n, ", but must be even and from 2 to ", max_n);
  validate(lattice, {.n = options.n, .precision = options.precision});
  const auto complete = [&](std::optional<Precision>& given, const char* what) {
    given = given.value_or(options.precision);
    require_pairing(*given, what, options.precision);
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
      links_(lattice, options_, options.symmetry != Symmetry::refuse) {
  refresh();
}

TunedDslash& CoarseState::dslash(std::optional<Precision> halo) {
  const Precision used = halo.value_or(options_.halo.value_or(options_.precision));
  const DslashOptions options{lattice(), options_.n, options_.precision, used, options_.form};
  return by_halo_.try_emplace(used, options).first->second;
}

const EvenOddLinks& CoarseState::even_odd() {
  if (!even_odd_) {
    EvenOddLinks made(lattice(), options_);
    made.refresh(links_, options_.kappa, diagonal());
    even_odd_ = std::move(made);
  }
  return *even_odd_;
}

void CoarseState::refresh() {
  links_.publish(options_.kappa, diagonal());
  for (const std::weak_ptr<OwnKappa>& each : own_kappas_) {
    if (const auto own = each.lock()) {
      publish(*own);
    }
  }
  if (even_odd_) {
    even_odd_->refresh(links_, options_.kappa, diagonal());
  }
}

void CoarseState::publish(const OwnKappa& own) const {
  own.factors.publish(links_.steps(), own.kappa, diagonal());
}

std::shared_ptr<OwnKappa> CoarseState::make_kappa(double kappa) {
  auto own = std::make_shared<OwnKappa>(OwnKappa{kappa, DeviceFactors(lattice())});
  publish(*own);
  std::erase_if(own_kappas_, [](const auto& each) { return each.expired(); });
  own_kappas_.push_back(own);
  return own;
}

std::shared_ptr<OwnKappa> CoarseState::call_kappa(double kappa) {
  if (!call_kappa_) {
    call_kappa_ = make_kappa(kappa);
  } else if (call_kappa_->kappa != kappa) {
    call_kappa_->kappa = kappa;
    publish(*call_kappa_);
  }
  return call_kappa_;
}

void CoarseState::set_links(const Source& links, const Source& clover) {
  const LinkImport checked(links_.field(), links, clover, options_.symmetry);
  if (checked.is_symmetric() != links_.field().is_symmetric()) {
    links_.set_symmetric(checked.is_symmetric());
    ++*edition_;
  }
  note(Change::links);
  links_.set_steps(checked.store_in(links_.field()));
  largest_ = checked.largest();
  mass_ = 0;
  refresh();
  for_each_copy([&](CoarseState& copy) { copy.set_links(links, clover); });
}

ChunkWork CoarseState::loader(int matrices) const {
  return [this, is_clover = matrices == 1](std::size_t domain, const StagedChunk& chunk) {
    return load_links_codelet(chunk, links_.field().buffers(domain),
                              is_clover ? links_.steps().clover : links_.steps().hop,
                              is_clover ? mass_ : 0);
  };
}

double CoarseState::export_matrices(int matrices, void* data, const ArrayFormat& format) const {
  CallerArray array("data", data, format, lattice(), {options_.n, matrices});
  if (array.lacks_scale()) {
    array.scale_for(matrices == 1 ? largest_.clover + std::abs(mass_) : largest_.hop);
  }
  stream_array(array, 0, Flow::out, loader(matrices));
  return array.format().largest;
}

DomainArrays CoarseState::unpacked(int matrices) const {
  const DomainArrays arrays = new_matrices(lattice(), shape(), matrices);
  stream_buffers(lattice(), {options_.n, matrices}, arrays, loader(matrices));
  return arrays;
}

void CoarseState::set_kappa(double kappa) {
  require_common(lattice(), "kappa", kappa);
  note(Change::kappa);
  options_.kappa = kappa;
  links_.publish(kappa, diagonal());
  if (even_odd_) { // whose matrices do not hold kappa
    even_odd_->links().publish(kappa);
  }
  for_each_copy([&](CoarseState& copy) { copy.set_kappa(kappa); });
}

void CoarseState::set_diagonal(const Diagonal& diagonal) {
  require_common(lattice(), "the twisted mass", diagonal.twist);
  const double shift = diagonal.mass - mass_;
  note(Change::diagonal);
  mass_ = diagonal.mass;
  options_.twisted_mass = diagonal.twist;
  refresh();
  for_each_copy(
      [&](CoarseState& copy) { copy.set_diagonal({copy.mass_ + shift, diagonal.twist}); });
}

void CoarseState::keep_up(const std::shared_ptr<CoarseState>& copy) {
  copy->set_links(make_source({"links", unpacked(directions)}),
                  make_source({"clover", unpacked(1)}));
  copy->set_kappa(options_.kappa);
  copy->set_diagonal({0, options_.twisted_mass});
  copies_.push_back(copy);
}

void CoarseState::for_each_copy(const std::function<void(CoarseState&)>& change) {
  std::erase_if(copies_, [](const auto& each) { return each.expired(); });
  for (const std::weak_ptr<CoarseState>& each : copies_) {
    change(*each.lock());
  }
}

Application CoarseState::checked(const Vector& out, const Vector& in_a, const Vector& in_b,
                                 const ApplyOptions& options, InputNames names) const {
  require(std::isfinite(options.kappa.value_or(0)), "kappa is not finite");
  require_pairing(options.halo.value_or(options_.precision), "halos", options_.precision);
  return application(out, in_a, in_b, options, names);
}

void CoarseState::record(Program& program, const Application& job, std::optional<Precision> halo) {
  record_revisable(program, [=](Program& into, CoarseState& m) {
    m.dslash(halo).record(into, CoarseKernels(m.links_), job);
  });
}

void CoarseState::record_scaled(Program& program, const Application& job) {
  dslash().record(program, CoarseKernels(even_odd().links()), job);
}

void CoarseState::record_schur_hops(Program& program, const SchurHops& job) {
  record_revisable(program, [job](Program& into, CoarseState& m) {
    if (!job.dagger && job.out.shape().sources == 1 && m.uses_symmetry()) {
      record_symmetric_schur(into, m, job);
    } else {
      m.Dirac::record_schur_hops(into, job);
    }
  });
}

bool CoarseState::uses_symmetry() {
  return prefers_symmetric_schur(*this);
}

Precondition CoarseState::inverses_exist(Parity parity) {
  return even_odd().inverses_exist(parity);
}

bool CoarseState::is_gamma5_hermitian() const {
  return links_.field().is_symmetric();
}

std::shared_ptr<const OwnKappa> CoarseState::untwisted() const {
  if (options_.twisted_mass == 0) {
    return nullptr;
  }
  auto own = std::make_shared<const OwnKappa>(OwnKappa{options_.kappa, DeviceFactors(lattice())});
  own->factors.publish(links_.steps(), own->kappa, {.mass = mass_});
  return own;
}

void CoarseState::record_revisable(Program& program,
                                   std::function<void(Program&, CoarseState&)> record) {
  recorder_of(program).add_revisable(
      program, edition_, [self = shared_from_this(), record = std::move(record)](Program& into) {
        record(into, *self);
      });
}

} // namespace halograph::detail
