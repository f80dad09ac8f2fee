// Vectors, BLAS and reductions.

#include "capi/boundary.hpp"

// NOLINTBEGIN(google-build-using-namespace): the C functions cannot be inside them
using namespace halograph;
using namespace halograph::detail::capi;
// NOLINTEND(google-build-using-namespace)

namespace {

using Complex = std::complex<double>;

template <class Make>
void create_vector(const halograph_lattice* lattice, int n, int precision, int parity, int sources,
                   halograph_vector** vector, Make make) {
  const Lattice& home = present("lattice", lattice)->lattice;
  const auto arguments = [&] {
    return VectorShape{n, precision_of("precision", precision), parity_of("parity", parity),
                       sources};
  };
  create(home.context(), "vector", vector, arguments,
         [&](const VectorShape& shape) { return make(home, shape); });
}

std::optional<int> source_of(int source) {
  return source != HALOGRAPH_ALL_SOURCES ? std::optional(source) : std::nullopt;
}

std::vector<Vector> vectors_of(const char* argument, int count, halograph_vector* const* handles) {
  detail::require(count >= 1, argument, "_count is ", count, ", but must be positive");
  std::vector<Vector> vectors;
  for (const halograph_vector* handle :
       std::span(present(argument, handles), static_cast<std::size_t>(count))) {
    if (handle == nullptr) {
      throw InvalidArgument(detail::concat(argument, '[', vectors.size(), "] is null"));
    }
    vectors.push_back(handle->vector);
  }
  return vectors;
}

Complex complex_at(const char* argument, const double* parts) {
  return {present(argument, parts)[0], parts[1]};
}

} // namespace

halograph_status halograph_vector_create(const halograph_lattice* lattice, int n, int precision,
                                         int parity, int sources, halograph_vector** vector) {
  return guarded(__func__, [&] {
    create_vector(
        lattice, n, precision, parity, sources, vector,
        [](const Lattice& home, const VectorShape& shape) { return Vector(home, shape); });
  });
}

halograph_status halograph_vector_wrap(const halograph_lattice* lattice, int n, int precision,
                                       int parity, int sources, void* data,
                                       halograph_vector** vector) {
  return guarded(__func__, [&] {
    create_vector(lattice, n, precision, parity, sources, vector,
                  [&](const Lattice& home, const VectorShape& shape) {
                    return Vector::wrap(home, shape, data);
                  });
  });
}

halograph_status halograph_vector_view(const halograph_vector* vector, int parity,
                                       halograph_vector** view) {
  return guarded(__func__, [&] {
    present("view", view);
    *view = new halograph_vector{vector_of("vector", vector).view(parity_of("parity", parity))};
  });
}

void halograph_vector_destroy(halograph_vector* vector) {
  delete vector;
}

halograph_status halograph_vector_get_data(const halograph_vector* vector, void** data) {
  return guarded(__func__, [&] {
    present("data", data);
    require_one_domain(vector_of("vector", vector).lattice());
    *data = vector->vector.buffers()[0].data();
  });
}

halograph_status halograph_vector_import(halograph_vector* vector, int source, const void* data,
                                         const halograph_format* format) {
  return guarded(__func__, [&] {
    import_vector(vector_of("vector", vector), data, format_of("format", format),
                  source_of(source));
  });
}

halograph_status halograph_vector_export(const halograph_vector* vector, int source, void* data,
                                         const halograph_format* format, double* largest) {
  return guarded(__func__, [&] {
    give(largest, export_vector(vector_of("vector", vector), data, format_of("format", format),
                                source_of(source)));
  });
}

halograph_status halograph_zero(halograph_vector* y) {
  return guarded(__func__, [&] { zero(vector_of("y", y)); });
}

halograph_status halograph_copy(halograph_vector* y, const halograph_vector* x) {
  return guarded(__func__, [&] { copy(vector_of("y", y), vector_of("x", x)); });
}

halograph_status halograph_axpby(const double a[2], const halograph_vector* x, const double b[2],
                                 halograph_vector* y) {
  return guarded(__func__, [&] {
    axpby(complex_at("a", a), vector_of("x", x), complex_at("b", b), vector_of("y", y));
  });
}

halograph_status halograph_block_axpy(const double* a, int x_count, halograph_vector* const* x,
                                      int y_count, halograph_vector* const* y) {
  return guarded(__func__, [&] {
    const std::vector<Vector> terms = vectors_of("x", x_count, x);
    const std::vector<Vector> sums = vectors_of("y", y_count, y);
    block_axpy({reinterpret_cast<const Complex*>(present("a", a)), terms.size() * sums.size()},
               terms, sums);
  });
}

halograph_status halograph_block_dot(int x_count, halograph_vector* const* x, int y_count,
                                     halograph_vector* const* y,
                                     const halograph_dot_options* options, double* results) {
  return guarded(__func__, [&] {
    present("results", results);
    const std::vector<Vector> rows = vectors_of("x", x_count, x);
    const std::vector<Vector> columns = vectors_of("y", y_count, y);
    const halograph_dot_options given = read("options", options);
    const std::vector<Vector> copies =
        given.copy_y_to != nullptr ? vectors_of("options->copy_y_to", y_count, given.copy_y_to)
                                   : std::vector<Vector>();
    std::ranges::copy(block_dot(rows, columns,
                                {.scope = given.domain_local != 0 ? Scope::domain : Scope::global,
                                 .real = given.real != 0,
                                 .hermitian = given.hermitian != 0,
                                 .reproducible = given.reproducible != 0,
                                 .copy_y_to = copies}),
                      reinterpret_cast<Complex*>(results));
  });
}

halograph_status halograph_norm(const halograph_vector* x, double* results) {
  return guarded(__func__, [&] {
    present("results", results);
    std::ranges::copy(norms(vector_of("x", x)), results);
  });
}
