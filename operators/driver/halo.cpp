#include <halograph/operators/halo.hpp>

#include "codelets/dslash/halo_pack.hpp"
#include "fields/storage/vector_block.hpp"
#include "graph/context/parts.hpp"
#include "graph/program/recorder.hpp"
#include "graph/tuning/tuner.hpp"
#include "graph/util/text.hpp"
#include "operators/dslash/dslash_policy.hpp"
#include "operators/dslash/replay.hpp"

namespace halograph {
namespace detail {

struct HaloState {
  Lattice lattice;
  VectorShape shape;
  HaloPolicy policy;
  GhostField field;
  Replays replays = {};
};

namespace {

void record_faces(Program& program, const GhostField& field, const Vector& vector) {
  field.record_send(program, [&](std::size_t i, const FaceBuffers& faces) {
    return halo_pack_codelet(domains_of(vector.lattice())[i].geometry, part_in(vector, i),
                             field.shape(), faces);
  });
}

HaloPolicy fastest_policy(const Lattice& lattice, const VectorShape& shape,
                          const GhostShape& ghosts) {
  using namespace std::chrono_literals;
  const std::vector<HaloPolicy> policies = policies_for(lattice);
  std::vector<Candidate> candidates;
  std::string names;
  for (const HaloPolicy policy : policies) {
    const auto record = [&, policy](Program& program, int times) {
      const GhostField field(lattice, ghosts, policy);
      const Vector vector(lattice, shape);
      for (int i = 0; i < times; ++i) {
        record_faces(program, field, vector);
        field.record_wait(program);
      }
    };
    candidates.push_back({name_of(policy), record});
    names += candidates.back().name;
  }
  TuningKey key = key_of("policy of a halo", lattice);
  key.insert({{"n", concat(shape.n)},
              {"halo", concat(to_string(shape.precision))},
              {"sites", shape.parity == Parity::both ? "all" : "one parity"},
              {"sources", concat(shape.sources)},
              {"depth", concat(ghosts.layout.depth)},
              {"candidates", concat(std::hex, digest(names))}});
  return policies[tuner_of(lattice.context())
                      .choose(lattice.context(),
                              {.key = key, .kernels_only = false, .budget = 200ms}, candidates)];
}

void require_fit(const HaloState& halo, const Vector& vector) {
  VectorShape shape = halo.shape;
  shape.parity = vector.shape().parity == shape.parity ? shape.parity : opposite(shape.parity);
  require_shape("vector", vector, halo.lattice, shape);
}

} // namespace
} // namespace detail

Halo::Halo(const Lattice& lattice, const VectorShape& shape, int depth) {
  lattice.context().require_same("halos",
                                 detail::concat("n ", shape.n, ", ", to_string(shape.precision),
                                                ", parity ", static_cast<int>(shape.parity),
                                                ", sources ", shape.sources, ", depth ", depth));
  detail::validate(lattice, shape);
  detail::require(depth >= 1, "depth is ", depth, ", but must be positive");
  detail::require_depth(lattice, depth);
  const detail::GhostShape ghosts{
      {shape.n, depth}, shape.precision, shape.parity, detail::cut_of(lattice), shape.sources};
  const detail::HaloPolicy policy = detail::fastest_policy(lattice, shape, ghosts);
  state_ = std::make_shared<detail::HaloState>(
      detail::HaloState{lattice, shape, policy, {lattice, ghosts, policy}});
}

std::array<Buffer, 8> Halo::ghosts(std::size_t domain) const {
  const std::size_t domains = detail::domains_of(state_->lattice).size();
  detail::require(domain < domains, "domain is ", domain, ", but the rank has ", domains);
  return state_->field.ghosts(domain);
}

Policy Halo::policy() const {
  return state_->policy.peer ? Policy::peer : state_->policy.mpi;
}

void Halo::record(Program& program, const Vector& vector,
                  const std::function<void()>& interior) const {
  detail::require_fit(*state_, vector);
  detail::require(!detail::recorder_of(program).domain_local(),
                  "a domain-local solver exchanges no halos");
  detail::record_faces(program, state_->field, vector);
  if (interior) {
    interior();
  }
  state_->field.record_wait(program);
}

void Halo::exchange(const Vector& vector) const {
  detail::require_fit(*state_, vector);
  state_->replays.launch({}, {vector}, [&](Program& program, const detail::Replay::Vectors& slots) {
    record(program, slots[0]);
  });
}

} // namespace halograph
