#include "bindings.hpp"

namespace halograph::python {
namespace {

template <class Operator>
void apply_terms(const Operator& a, const Vector& out, const Vector& in, Terms terms, bool dagger) {
  a.apply(out, in, {.terms = terms, .dagger = dagger});
}

/// Binds a fine operator with what all have, and gives its class and that of its options.
template <class Operator, class Options>
auto bind_fine(nb::module_& module, const char* name, const char* options_name) {
  nb::class_<Options> options(module, options_name);
  options.def(nb::init<>())
      .def_rw("mass", &Options::mass)
      .def_rw("time_boundary", &Options::time_boundary)
      .def_rw("precision", &Options::precision)
      .def_rw("theta", &Options::theta);
  nb::class_<Operator, FineOperator> a(module, name);
  a.def(nb::init<const Lattice&, const Options&>(), ReleasesGil())
      .def_prop_ro("options", &Operator::options)
      .def("in_f32", &Operator::in_f32, ReleasesGil());
  return std::pair(a, options);
}

void bind_fine_operators(nb::module_& module) {
  nb::enum_<TimeBoundary>(module, "TimeBoundary")
      .value("antiperiodic", TimeBoundary::antiperiodic)
      .value("periodic", TimeBoundary::periodic)
      .value("open", TimeBoundary::open);
  nb::enum_<StaggeredPhases>(module, "StaggeredPhases")
      .value("standard", StaggeredPhases::standard)
      .value("milc", StaggeredPhases::milc)
      .value("tifr", StaggeredPhases::tifr)
      .value("none", StaggeredPhases::none);
  nb::enum_<Embedding>(module, "Embedding")
      .value("walls", Embedding::walls)
      .value("slices", Embedding::slices);

  nb::class_<FineOperator, LinearOperator>(module, "FineOperator")
      .def_prop_ro("mass", &FineOperator::mass)
      .def("set_mass", &FineOperator::set_mass, ReleasesGil())
      .def("set_links", &FineOperator::set_links, ReleasesGil())
      .def("apply", apply_terms<FineOperator>, ReleasesGil());

  auto [wilson, of_wilson] =
      bind_fine<WilsonOperator, WilsonOptions>(module, "Wilson", "WilsonOptions");
  of_wilson.def_rw("csw", &WilsonOptions::csw)
      .def_rw("twisted_mass", &WilsonOptions::twisted_mass)
      .def_rw("space_hop", &WilsonOptions::space_hop)
      .def_rw("space_csw", &WilsonOptions::space_csw)
      .def_rw("cf", &WilsonOptions::cf)
      .def_rw("own_clover", &WilsonOptions::own_clover);
  wilson.def_prop_ro("plaquette", &WilsonOperator::plaquette)
      .def("set_links_and_clover",
           nb::overload_cast<const Source&, const Source&>(&WilsonOperator::set_links),
           ReleasesGil())
      .def(
          "set_twisted_mass", [](WilsonOperator& self, double mu) { self.set_twisted_mass(mu); },
          ReleasesGil());

  auto [staggered, of_staggered] =
      bind_fine<StaggeredOperator, StaggeredOptions>(module, "Staggered", "StaggeredOptions");
  of_staggered.def_rw("three_hop", &StaggeredOptions::three_hop)
      .def_rw("phases", &StaggeredOptions::phases);
  staggered.def("set_both_links",
                nb::overload_cast<const Source&, const Source&>(&StaggeredOperator::set_links),
                ReleasesGil());

  bind_fine<DomainWallOperator, DomainWallOptions>(module, "DomainWall", "DomainWallOptions")
      .second.def_rw("m5", &DomainWallOptions::m5)
      .def_rw("ls", &DomainWallOptions::ls);
  module.def("embed", embed, ReleasesGil());
  module.def("extract", extract, ReleasesGil());
}

void bind_coarse_operator(nb::module_& module) {
  nb::class_<CoarseOptions>(module, "CoarseOptions")
      .def(nb::init<>())
      .def_rw("n", &CoarseOptions::n)
      .def_rw("precision", &CoarseOptions::precision)
      .def_rw("links", &CoarseOptions::links)
      .def_rw("kappa", &CoarseOptions::kappa)
      .def_rw("twisted_mass", &CoarseOptions::twisted_mass);

  nb::class_<CoarseOperator, LinearOperator>(module, "CoarseOperator")
      .def(nb::init<const Lattice&, const CoarseOptions&>(), ReleasesGil())
      .def_prop_ro("options", [](const CoarseOperator& self) { return self.options(); })
      .def_prop_ro("is_symmetric", &CoarseOperator::is_symmetric)
      .def("set_links", &CoarseOperator::set_links, ReleasesGil())
      .def("set_kappa", &CoarseOperator::set_kappa, ReleasesGil())
      .def("set_twisted_mass", &CoarseOperator::set_twisted_mass, ReleasesGil())
      .def(
          "export",
          [](const CoarseOperator& self, const OutArray& links, const OutArray& clover) {
            self.export_links(links.data(), format_of(links));
            self.export_clover(clover.data(), format_of(clover));
          },
          ReleasesGil())
      .def("save", save_operator, ReleasesGil())
      .def("apply", apply_terms<CoarseOperator>, ReleasesGil());
}

} // namespace

void bind_operators(nb::module_& module) {
  nb::enum_<Terms>(module, "Terms")
      .value("all", Terms::all)
      .value("hop", Terms::hop)
      .value("clover", Terms::clover);

  nb::class_<LinearOperator>(module, "LinearOperator")
      .def_prop_ro("n", [](const LinearOperator& self) { return self.shape().n; })
      .def_prop_ro("precision", [](const LinearOperator& self) { return self.shape().precision; });
  bind_coarse_operator(module);
  bind_fine_operators(module);

  nb::class_<SchurOperator, LinearOperator>(module, "SchurOperator")
      .def(nb::init<const CoarseOperator&>(), ReleasesGil())
      .def(nb::init<const FineOperator&>(), ReleasesGil());

  nb::class_<Transfer>(module, "Transfer")
      .def(nb::init<const Vector&, const Extents&>(), ReleasesGil())
      .def("coarse_lattice", [](const Transfer& self) { return self.coarse_lattice(); })
      .def_prop_ro("coarse_n", [](const Transfer& self) { return self.coarse_shape().n; })
      .def_prop_ro("precision", [](const Transfer& self) { return self.coarse_shape().precision; })
      .def_prop_ro("block", &Transfer::block)
      .def("restrict", &Transfer::restrict_to, ReleasesGil())
      .def("prolong", &Transfer::prolong_to, ReleasesGil())
      .def(
          "coarsen",
          nb::overload_cast<CoarseOperator&, const WilsonOperator&>(&Transfer::coarsen, nb::const_),
          ReleasesGil())
      .def(
          "coarsen",
          nb::overload_cast<CoarseOperator&, const CoarseOperator&>(&Transfer::coarsen, nb::const_),
          ReleasesGil());
}

} // namespace halograph::python
