#pragma once

// halograph._core gives the public C++ classes as they are, and is private. The package around it
// checks shapes, takes turns among threads, and decides when an object ends.

#include <halograph/halograph.hpp>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/chrono.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <complex>

namespace halograph::python {

namespace nb = nanobind;

using ReleasesGil = nb::call_guard<nb::gil_scoped_release>;

// Taken by DLPack, from the host or a GPU.
using InArray = nb::ndarray<nb::ro>;
using OutArray = nb::ndarray<>;

/// Throws unless the array is complex and dense, in C's order.
template <class Array>
ArrayFormat format_of(const Array& array) {
  const bool is_f64 = array.dtype() == nb::dtype<std::complex<double>>();
  bool fits = is_f64 || array.dtype() == nb::dtype<std::complex<float>>();
  std::int64_t stride = 1;
  for (std::size_t axis = array.ndim(); axis-- > 0;) {
    fits = fits && (array.shape(axis) == 1 || array.stride(axis) == stride);
    stride *= static_cast<std::int64_t>(array.shape(axis));
  }
  if (!fits) {
    throw InvalidArgument("the array is not complex and contiguous");
  }
  return {.precision = is_f64 ? Precision::f64 : Precision::f32};
}

void bind_context(nb::module_& module);
void bind_fields(nb::module_& module);
void bind_operators(nb::module_& module);
void bind_solvers(nb::module_& module);

} // namespace halograph::python
