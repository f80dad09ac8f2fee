#include "operators/fine/fine_state.hpp"

#include "codelets/blas/blas.hpp"
#include "fields/geometry/domains.hpp"
#include "fields/storage/vector_block.hpp"
#include "graph/context/parts.hpp"
#include "graph/program/run_once.hpp"
#include "graph/util/text.hpp"

#include <cmath>
#include <numbers>

namespace halograph::detail {
namespace {

FineOptions checked(const Lattice& lattice, const FineOptions& options, const FineKind& kind) {
  lattice.context().require_same("operators",
                                 concat(kind.name, ", ", to_string(options.precision),
                                        ", f32_halo ", to_string(options.f32_halo),
                                        std::array{"", ", periodic", ", open"}.at(
                                            static_cast<std::size_t>(options.time_boundary)),
                                        ", form ", to_string(options.form)));
  require_depth(lattice, kind.ghosts.depth);
  validate(lattice, {kind.n, options.precision});
  require(options.f32_halo != Precision::f64, "f32_halo is f32, i16 or i8, and not f64");
  require_common(lattice, "the mass", options.mass);
  for (const double theta : options.theta) {
    require_common(lattice, "theta", theta);
  }
  if (options.time_boundary == TimeBoundary::open) {
    require(kind.may_be_open, "only a Wilson operator takes an open boundary");
    require(lattice.extents()[3] >= 3, "an open boundary needs three time slices or more");
  }
  return options;
}

} // namespace

/// The state's dslash, as the pipeline and its tuner take it.
class FineState::Kernels final : public DslashKernels {
public:
  Kernels(const FineState& state, bool scaled) : state_(&state), scaled_(scaled) {}

  [[nodiscard]] GhostLayout ghost_layout() const override { return state_->kind_.ghosts; }

  [[nodiscard]] Codelet pack(const Vector& vector, bool dagger, const GhostShape& shape,
                             std::size_t domain, const FaceBuffers& faces) const override {
    return state_->kind_.pack({domains_of(vector.lattice())[domain].geometry,
                               part_in(vector, domain), shape, dagger, faces});
  }

  void record(Program& program, const Application& job, const Stage& stage,
              Shares& /*shares*/) const override {
    for (std::size_t i = 0; i < job.out.buffers().size(); ++i) {
      program.add(state_->dslash(state_->call_for(program, job, stage, i, scaled_), i, scaled_));
    }
  }

  [[nodiscard]] TuningKey key() const override {
    return {{"stencil", state_->kind_.name},
            {"links", concat(to_string(state_->options_.precision))}};
  }

  [[nodiscard]] std::int64_t domain_bytes() const override {
    return static_cast<std::int64_t>(state_->link_fields_[0][0].size()) * ghost_layout().slices;
  }

  [[nodiscard]] std::vector<DslashShape> shapes(const DslashPlan& plan, Role role,
                                                const GpuTraits& gpu) const override {
    return role == Role::exterior ? std::vector<DslashShape>()
                                  : swizzles_for(plan, ghost_layout().slices, gpu);
  }

private:
  const FineState* state_;
  bool scaled_;
};

FineState::FineState(const Lattice& lattice, const FineOptions& options, FineKind kind)
    : lattice_(lattice), kind_(std::move(kind)), options_(checked(lattice, options, kind_)),
      plain_factors_(lattice), inverse_factors_(lattice),
      dslash_({lattice, kind_.n, options.precision,
               options.precision == Precision::f64 ? Precision::f64 : options.f32_halo,
               options.form}) {}

FineState::Field FineState::allocate(std::int64_t numbers) const {
  const auto bytes = static_cast<std::size_t>(numbers * complex_bytes(options_.precision));
  return numbers > 0 ? buffers_for(lattice_, bytes) : Field(domains_of(lattice_).size());
}

FineState::Field FineState::allocate_links(std::int64_t numbers) {
  return link_fields_.emplace_back(allocate(numbers));
}

void FineState::for_domains(const std::function<Codelet(std::size_t domain)>& codelet) const {
  run_once(lattice_.context(), [&](Program& program) {
    for (std::size_t i = 0; i < domains_of(lattice_).size(); ++i) {
      program.add(codelet(i));
    }
  });
}

HopFactors FineState::phases_of_hops(int length) const {
  HopFactors factors{};
  for (int mu = 0; mu < dimensions; ++mu) {
    const double angle = std::numbers::pi * length * options_.theta[mu] / lattice_.extents()[mu];
    factors.forward[mu] = {std::cos(angle), std::sin(angle)};
  }
  return factors;
}

HaloRoute FineState::route(const VectorShape& written) {
  validate(lattice_, written);
  require_threads(written, geometry(), kind_.ghosts.slices);
  return dslash_.route(Kernels(*this, false), written);
}

FineState& FineState::in_f32() {
  return options_.precision == Precision::f32 ? *this : copy([&] { return make_f32(); });
}

FineState& FineState::copy(const std::function<std::unique_ptr<FineState>()>& make) {
  if (!copy_) {
    copy_ = make();
    copy_->original_ = original_;
    update_copies();
  }
  return *copy_;
}

Application FineState::checked_application(const Vector& out, const Vector& in,
                                           const ApplyOptions& options) const {
  require(!options.kappa && !options.halo,
          "a fine operator takes no kappa or halo in an application's options");
  return application(out, in, in, options, one_input);
}

void FineState::take(std::span<const Source> links, const std::function<void()>& store_more) {
  const bool is_deep = kind_.ghosts.depth > 1;
  require(links.size() == (is_deep ? 2 : 1), "the operator was made ",
          is_deep ? "with three-hop links, and needs those too" : "without three-hop links");
  std::vector<PaddedGauge> gauge;
  for (const Source& each : links) {
    const char* name = !is_deep ? "links" : std::array{"one_hop", "three_hop"}[gauge.size()];
    gauge.emplace_back(lattice_, name, each, options_.precision,
                       LinkSigns{options_.time_boundary, phases(), gauge.empty() ? 1 : 3});
  }
  original_->note(Change::links);
  original_->store_links(gauge);
  if (store_more) {
    store_more();
  }
  original_->has_links_ = true;
  original_->inspect_links();
  original_->refresh();
  original_->update_copies();
}

void FineState::set_mass(double mass) {
  require_common(lattice_, "the mass", mass);
  original_->options_.mass = mass;
  refresh_diagonals();
}

void FineState::refresh_diagonals() {
  for (FineState* each = original_; each != nullptr; each = each->copy_.get()) {
    each->note(Change::diagonal);
    each->refresh();
  }
}

void FineState::take_links(const FineState& from) {
  for (std::size_t k = 0; k < link_fields_.size(); ++k) {
    if (link_fields_[k][0]) {
      for_domains([&](std::size_t i) {
        return combine_codelet(std::array{Arrays{link_fields_[k][i], Precision::f32}},
                               {.factor = {}}, std::array{Arrays{from.link_fields_[k][i]}}, {});
      });
    }
  }
}

void FineState::update_copies() {
  for (FineState* from = this; from->copy_; from = from->copy_.get()) {
    from->copy_->note(Change::links);
    from->copy_->take_links(*from);
    from->copy_->inspect_links();
    from->copy_->refresh();
  }
}

void FineState::refresh() {
  inverse_status_.begin_update();
  latest_ = factors();
  plain_factors_.publish(latest_.plain);
  inverse_factors_.publish(latest_.inverse);
  inverse_status_.end_update(lattice_, latest_.singular);
}

DslashCall FineState::call_for(Program& program, const Application& job, const Stage& stage,
                               std::size_t domain, bool scaled) const {
  DslashBuffers buffers = buffers_of(program, job, stage, domain);
  const DeviceFactors& own = scaled ? inverse_factors_ : plain_factors_;
  buffers.factors = (job.kappa ? job.kappa->factors : own).of(domain);
  if (buffers.in_a.size() == 0) { // a lone site lacks a parity, and a port may read any record
    buffers.in_a = {};
  }
  const GpuTraits* gpu = gpu_traits_of(lattice_.context());
  return {.name = stage.name,
          .plan = plan_of(job, stage, domain),
          .buffers = buffers,
          .slices = kind_.ghosts.slices,
          .swizzle = stage.shape.value_or(DslashShape{}).swizzle,
          .multiprocessors = gpu != nullptr ? gpu->multiprocessors : 0,
          .weights = job.weights};
}

void FineState::record(Program& program, const Application& job) {
  require_threads(job.out.shape(), geometry(), kind_.ghosts.slices);
  record_kernels(program, job, false);
}

void FineState::record_scaled(Program& program, const Application& job) {
  record_kernels(program, job, true);
}

void FineState::record_kernels(Program& program, const Application& job, bool scaled) {
  const std::shared_ptr<FineState> self(original_->shared_from_this(), this);
  recorder_of(program).add_revisable(program, edition_, [=](Program& into) {
    self->dslash_.record(into, Kernels(*self, scaled), job);
  });
}

} // namespace halograph::detail
