// For a driver's own operators: callbacks and halos.

#include "capi/boundary.hpp"

// NOLINTBEGIN(google-build-using-namespace): the C functions cannot be inside them
using namespace halograph;
using namespace halograph::detail::capi;
// NOLINTEND(google-build-using-namespace)

namespace {

CallbackOperator::Function function_of(const char* name, halograph_callback call, void* data) {
  if (call == nullptr) {
    return {};
  }
  return [=](const Vector& out, const Vector& in) {
    halograph_vector to{out};
    const halograph_vector from{in};
    if (const int result = call(&to, &from, data); result != 0) {
      throw Error(detail::concat("the callback ", name, " returned ", result));
    }
  };
}

} // namespace

halograph_status halograph_callback_create(const halograph_vector* like, halograph_callback apply,
                                           halograph_callback adjoint, void* data,
                                           halograph_operator** a) {
  return guarded(__func__, [&] {
    const Vector& vector = vector_of("like", like);
    create(
        vector.lattice().context(), "a", a, [&] { return present("apply", apply); },
        [&](halograph_callback checked) {
          return CallbackOperator(vector.lattice(), vector.shape(),
                                  function_of("apply", checked, data),
                                  function_of("adjoint", adjoint, data));
        });
  });
}

halograph_status halograph_halo_create(const halograph_vector* like, int depth,
                                       halograph_halo** halo) {
  return guarded(__func__, [&] {
    const Lattice& lattice = vector_of("like", like).lattice();
    create(
        lattice.context(), "halo", halo, [&] { return like->vector.shape(); },
        [&](const VectorShape& shape) {
          return halograph_halo{Halo(lattice, shape, depth), lattice};
        });
  });
}

void halograph_halo_destroy(halograph_halo* halo) {
  delete halo;
}

halograph_status halograph_halo_exchange(const halograph_halo* halo,
                                         const halograph_vector* vector) {
  return guarded(__func__,
                 [&] { present("halo", halo)->halo.exchange(vector_of("vector", vector)); });
}

halograph_status halograph_halo_get_ghosts(const halograph_halo* halo, void* ghosts[8]) {
  return guarded(__func__, [&] {
    present("ghosts", ghosts);
    require_one_domain(present("halo", halo)->lattice);
    std::ranges::transform(halo->halo.ghosts(), ghosts,
                           [](const Buffer& zone) { return zone ? zone.data() : nullptr; });
  });
}
