#include "operators/coarse_state.hpp"

#include "fields/vector_block.hpp"
#include "graph/text.hpp"
#include "operators/link_import.hpp"

#include <cmath>

namespace halograph::detail {
namespace {

CoarseOptions completed(const Lattice& lattice, CoarseOptions options) {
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
  require(std::isfinite(options.kappa), "kappa is not finite");
  return options;
}

/// Below this the interior is over in about the time that one more launch takes.
constexpr std::int64_t split_from_bytes = 16 << 20;

/// The dimensions whose boundary hops come from ghosts. Self-halo does not make a dimension split.
Dimensions exchanged_dimensions(const Lattice& lattice, const ApplyOptions& options) {
  Dimensions exchanged;
  for (int mu = 0; mu < dimensions; ++mu) {
    if (options.terms != Terms::clover && Internals::of(lattice).cut().has(mu) &&
        (options.comm_dim[mu] || lattice.grid()[mu] == 1)) {
      exchanged = exchanged.with(mu);
    }
  }
  return exchanged;
}

/// The dimensions that are packed, exchanged and added to the result together.
struct Batch {
  Dimensions which;
  std::string exterior_name;
};

std::vector<Batch> batches_of(Dimensions exchanged, Form form) {
  if (form != Form::split_by_dimension && !exchanged.empty()) {
    return {{exchanged, "exterior"}};
  }
  std::vector<Batch> batches;
  for (int mu = 0; mu < dimensions; ++mu) {
    if (exchanged.has(mu)) {
      batches.push_back({Dimensions().with(mu), concat("exterior_", "xyzt"[mu])});
    }
  }
  return batches;
}

Buffer part_of(const std::optional<Vector>& vector, std::size_t domain) {
  return vector ? vector->buffers()[domain] : Buffer();
}

} // namespace

CoarseState::CoarseState(const Lattice& lattice, const CoarseOptions& options)
    : options_(completed(lattice, options)),
      halo_precision_(options.halo.value_or(options.precision)),
      links_(lattice, options.n, options.links.value_or(options.precision)) {
  lattice.context().collectively(
      [&] { factors_ = Buffer(lattice.context(), sizeof(StencilFactors)); });
  if (options_.form == Form::automatic) {
    // By the domain and not by the rank, so that the bits do not depend on the number of ranks.
    const bool worth_it = !Internals::of(lattice).cut().empty() &&
                          link_bytes() / std::ssize(domains_of(lattice)) >= split_from_bytes;
    options_.form = worth_it ? Form::split : Form::fused;
  }
}

std::int64_t CoarseState::link_bytes() const {
  return volume(links_.lattice().local_box().extents) * LinkLayout::slots *
         static_cast<std::int64_t>(links_.matrix_bytes());
}

void CoarseState::set_links(const Source& links, const Source& clover) {
  steps_ = import_links(links_, links, clover);
  set_kappa(options_.kappa);
}

void CoarseState::set_kappa(double kappa) {
  require(std::isfinite(kappa), "kappa is not finite");
  const StencilFactors factors{.hop = -kappa * steps_.hop, .clover = steps_.clover};
  factors_.write(std::span(&factors, 1));
  options_.kappa = kappa;
}

CoarseOperands CoarseState::operands(const Vector& out, const Vector& in_a, const Vector& in_b,
                                     Terms terms) const {
  const auto checked = [&](const char* name, const Vector& given, Parity parity) {
    const Vector used = given.shape().parity == Parity::both ? given.view(parity) : given;
    require_shape(name, used, links_.lattice(), {options_.n, options_.precision, parity});
    return used;
  };
  const auto input = [&](const char* name, const Vector& given, Parity parity) {
    Vector used = checked(name, given, parity);
    require(!overlap(out, used), "out shares its values with ", name);
    return used;
  };
  const Parity parity = out.shape().parity;
  CoarseOperands operands{.out = checked("out", out, parity), .in_a = {}, .in_b = {}};
  if (terms != Terms::clover) {
    operands.in_a = input("in_a", in_a, opposite(parity));
  }
  if (terms != Terms::hop) {
    operands.in_b = input("in_b", in_b, parity);
  }
  return operands;
}

const Halo& CoarseState::halo(Parity parity) {
  return halos_
      .try_emplace(parity == Parity::both, links_.lattice(), options_.n, halo_precision_, parity)
      .first->second;
}

void CoarseState::record(Program& program, const CoarseOperands& operands,
                         const ApplyOptions& options) {
  const Lattice& lattice = links_.lattice();
  const auto& domains = domains_of(lattice);
  const Parity parity = operands.out.shape().parity;
  const Dimensions exchanged = exchanged_dimensions(lattice, options);
  const std::vector<Batch> batches = batches_of(exchanged, options_.form);

  // One kernel a domain: the inner legs of all sites, the ghost legs of `ghost_hops`, or both.
  const auto record_kernels = [&](const std::string& name, bool inner, Dimensions ghost_hops) {
    for (std::size_t i = 0; i < domains.size(); ++i) {
      const Geometry& geometry = domains[i].geometry;
      const StencilPlan plan{.geometry = geometry,
                             .layout = links_.layout(),
                             .n = options_.n,
                             .links = links_.precision(),
                             .halo = halo_precision_,
                             .parity = parity,
                             .dagger = options.dagger,
                             .clover = inner && operands.in_b,
                             .inner_hops = inner && operands.in_a,
                             .cut = Internals::of(lattice).cut(),
                             .ghost_hops = ghost_hops,
                             .exterior = inner ? Faces() : Faces(geometry, ghost_hops, parity),
                             .cache_sharers = static_cast<int>(domains.size())};
      program.add(stencil_codelet(
          name, plan,
          {.links = links_.buffer(i),
           .factors = factors_,
           .in_a = inner ? part_of(operands.in_a, i) : Buffer(),
           .in_b = inner ? part_of(operands.in_b, i) : Buffer(),
           .ghosts = ghost_hops.empty() ? FaceBuffers() : halo(parity).ghosts(i, ghost_hops),
           .out = operands.out.buffers()[i]}));
    }
  };

  if (operands.in_a) {
    for (const Batch& batch : batches) {
      halo(parity).record(program, *operands.in_a, batch.which);
    }
  }
  if (options_.form == Form::fused) {
    record_kernels("fused", true, exchanged);
    return;
  }
  record_kernels("interior", true, {});
  for (const Batch& batch : batches) {
    record_kernels(batch.exterior_name, false, batch.which);
  }
}

void CoarseState::apply(const CoarseOperands& operands, const ApplyOptions& options) {
  const std::pair key(options, operands.out.shape().parity);
  auto found = replays_.find(key);
  if (found == replays_.end()) {
    const auto slot = [](const Vector& like) { return Vector::slot(like.lattice(), like.shape()); };
    const auto slot_if = [&](const std::optional<Vector>& like) {
      return like ? std::optional(slot(*like)) : std::nullopt;
    };
    Replay replay{.slots = {slot(operands.out), slot_if(operands.in_a), slot_if(operands.in_b)},
                  .program = Program(links_.lattice().context())};
    record(replay.program, replay.slots, options);
    found = replays_.emplace(key, std::move(replay)).first;
  }
  auto& [slots, program] = found->second;
  std::vector<Binding> bindings{slots.out.bind(operands.out)};
  if (slots.in_a && operands.in_a) {
    bindings.push_back(slots.in_a->bind(*operands.in_a));
  }
  if (slots.in_b && operands.in_b) {
    bindings.push_back(slots.in_b->bind(*operands.in_b));
  }
  program.launch(bindings);
}

} // namespace halograph::detail
