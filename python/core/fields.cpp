#include "bindings.hpp"

namespace halograph::python {
namespace {

/// Calls `move(address, source)` for each of the sources along the array's first axis.
template <class Array, class Move>
void for_each_source(const Vector& vector, const Array& array, Move move) {
  const std::size_t each = volume(vector.lattice().local_box().extents) * vector.shape().n;
  if (array.ndim() == 0 || array.size() != array.shape(0) * each) {
    throw InvalidArgument("the array does not hold whole sources");
  }
  using Byte = std::conditional_t<std::is_same_v<Array, InArray>, const std::byte, std::byte>;
  for (std::size_t source = 0; source < array.shape(0); ++source) {
    move(static_cast<Byte*>(array.data()) + source * each * array.itemsize(),
         static_cast<int>(source));
  }
}

void load(const Vector& vector, const InArray& array) {
  const ArrayFormat format = format_of(array);
  if (std::cmp_less(array.shape(0), vector.shape().sources)) {
    zero(vector);
  }
  for_each_source(vector, array, [&](const void* data, int source) {
    import_vector(vector, data, format, source);
  });
}

void store(const Vector& vector, const OutArray& array) {
  const ArrayFormat format = format_of(array);
  for_each_source(vector, array,
                  [&](void* data, int source) { export_vector(vector, data, format, source); });
}

} // namespace

void bind_fields(nb::module_& module) {
  nb::enum_<Precision>(module, "Precision")
      .value("f64", Precision::f64)
      .value("f32", Precision::f32)
      .value("i16", Precision::i16)
      .value("i8", Precision::i8);

  nb::class_<Vector>(module, "Vector")
      .def(
          "__init__",
          [](Vector* self, const Lattice& lattice, int n, Precision precision, int sources) {
            new (self) Vector(lattice, {n, precision, Parity::both, sources});
          },
          ReleasesGil())
      .def("load", load, ReleasesGil(), "Sources that the array lacks become zero.")
      .def("store", store, ReleasesGil());

  nb::class_<Source>(module, "Source")
      .def_static(
          "array",
          [](const InArray& array) { return Source::array(array.data(), format_of(array)); },
          "The array must outlive it.")
      .def(
          "export_links",
          [](const Source& self, const Lattice& lattice, const OutArray& array) {
            export_links(lattice, self, array.data(), format_of(array));
          },
          ReleasesGil());

  nb::class_<GaugeFile>(module, "GaugeFile")
      .def_prop_ro("format",
                   [](const GaugeFile& self) { return std::string(to_string(self.format)); })
      .def_prop_ro("boundary",
                   [](const GaugeFile& self) { return std::string(to_string(self.boundary)); })
      .def_ro("extents", &GaugeFile::extents)
      .def_ro("plaquette", &GaugeFile::plaquette)
      .def_ro("link_trace", &GaugeFile::link_trace)
      .def_ro("verified", &GaugeFile::verified)
      .def_ro("mismatches", &GaugeFile::mismatches)
      .def_ro("warnings", &GaugeFile::warnings)
      .def_ro("links", &GaugeFile::links);
}

} // namespace halograph::python
