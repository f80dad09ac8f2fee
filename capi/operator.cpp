// The coarse operator, Schur operators, and what all operators have.

#include "capi/boundary.hpp"

// NOLINTBEGIN(google-build-using-namespace): the C functions cannot be inside them
using namespace halograph;
using namespace halograph::detail::capi;
// NOLINTEND(google-build-using-namespace)

SchurOptions halograph::detail::capi::options_of(const halograph_schur_options& given) {
  SchurOptions options{
      .parity = choice<Parity>("options->parity", given.parity, HALOGRAPH_EVEN, HALOGRAPH_ODD),
      .symmetric = given.asymmetric == 0};
  std::ranges::transform(given.drop_dim, options.comm_dim.begin(), std::logical_not{});
  return options;
}

namespace {

using detail::require;

template <class Handle>
auto& coarse_of(Handle* m) {
  return operator_as<CoarseOperator>("m", m, "the coarse one");
}

const SchurOperator& schur_of(const halograph_operator* handle) {
  if (const std::optional<SchurOperator>& schur = present("schur", handle)->schur) {
    return *schur;
  }
  wrong_kind("schur", *handle, "a Schur operator");
}

void describe(halograph_operator_info& info, const CoarseOperator& m) {
  info.symmetric_links = m.is_symmetric() ? 1 : 0;
  info.kappa = m.options().kappa;
  info.twisted_mass = m.options().twisted_mass;
}

void describe(halograph_operator_info& info, const FineOperator& d) {
  info.mass = d.mass();
}

void describe(halograph_operator_info& info, const WilsonOperator& d) {
  info.twisted_mass = d.options().twisted_mass;
  info.mass = d.mass();
  info.kappa = 1 / (8 + 2 * d.mass());
}

void describe(halograph_operator_info& /*info*/, const CallbackOperator& /*a*/) {}

template <class Operator>
void apply_whole(const Operator& a, const Vector& out, const Vector& in, bool dagger) {
  a.apply(out, in, {.dagger = dagger});
}

void apply_whole(const CallbackOperator& a, const Vector& out, const Vector& in, bool dagger) {
  Program program(a.lattice().context());
  dagger ? a.record_adjoint(program, out, in) : a.record(program, out, in);
  program.launch();
}

CoarseOptions options_of(const halograph_coarse_options& given) {
  return {.n = given.n,
          .precision =
              precision_or_default("options->precision", given.precision).value_or(Precision::f64),
          .links = precision_or_default("options->links", given.links),
          .halo = precision_or_default("options->halo", given.halo),
          .form = choice<Form>("options->form", given.form, 0, HALOGRAPH_FORM_SPLIT_BY_DIMENSION),
          .symmetry =
              choice<Symmetry>("options->symmetry", given.symmetry, 0, HALOGRAPH_SYMMETRY_REFUSE)};
}

Terms terms_of(int dslash, int clover) {
  require(dslash != 0 || clover != 0, "dslash and clover are both 0");
  if (dslash != 0 && clover != 0) {
    return Terms::all;
  }
  return dslash != 0 ? Terms::hop : Terms::clover;
}

} // namespace

halograph_status halograph_coarse_create(const halograph_lattice* lattice,
                                         const halograph_coarse_options* options,
                                         halograph_operator** m) {
  return guarded(__func__, [&] {
    const Lattice& home = present("lattice", lattice)->lattice;
    create(
        home.context(), "m", m,
        [&] { return options_of(read("options", present("options", options))); },
        [&](const CoarseOptions& checked) { return CoarseOperator(home, checked); });
  });
}

halograph_status halograph_coarse_set_links(halograph_operator* m, const void* links,
                                            const halograph_format* links_format,
                                            const void* clover,
                                            const halograph_format* clover_format) {
  return guarded(__func__, [&] {
    CoarseOperator& coarse = coarse_of(m);
    const auto formats = agreed(coarse.lattice().context(), [&] {
      return std::array{format_of("links_format", links_format),
                        format_of("clover_format", clover_format)};
    });
    coarse.set_links(Source::array(links, formats[0]), Source::array(clover, formats[1]));
  });
}

halograph_status halograph_coarse_set_kappa(halograph_operator* m, double kappa) {
  return guarded(__func__, [&] { coarse_of(m).set_kappa(kappa); });
}

halograph_status halograph_coarse_set_twisted_mass(halograph_operator* m, double mu) {
  return guarded(__func__, [&] { coarse_of(m).set_twisted_mass(mu); });
}

halograph_status halograph_coarse_export_links(const halograph_operator* m, void* data,
                                               const halograph_format* format, double* largest) {
  return guarded(__func__, [&] {
    give(largest, coarse_of(m).export_links(data, format_of("format", format)));
  });
}

halograph_status halograph_coarse_export_clover(const halograph_operator* m, void* data,
                                                const halograph_format* format, double* largest) {
  return guarded(__func__, [&] {
    give(largest, coarse_of(m).export_clover(data, format_of("format", format)));
  });
}

halograph_status halograph_apply_coarse(halograph_vector* out, const halograph_vector* in_a,
                                        const halograph_vector* in_b, const halograph_operator* m,
                                        double kappa, int parity, int dslash, int clover,
                                        int dagger, const int comm_dim[4], int halo) {
  return guarded(__func__, [&] {
    const CoarseOperator& coarse = coarse_of(m);
    const Vector& whole = vector_of("out", out);
    const Parity written = parity_of("parity", parity);
    require(whole.shape().parity == written || whole.shape().parity == Parity::both,
            "out does not hold the sites that parity asks for");
    ApplyOptions options{.terms = terms_of(dslash, clover),
                         .dagger = dagger != 0,
                         .kappa = kappa,
                         .halo = precision_or_default("halo", halo)};
    if (comm_dim != nullptr) {
      std::ranges::transform(extents_at(comm_dim), options.comm_dim.begin(),
                             [](int on) { return on != 0; });
    }
    coarse.apply(whole.view(written), dslash != 0 ? vector_of("in_a", in_a) : whole,
                 clover != 0 ? vector_of("in_b", in_b) : whole, options);
  });
}

halograph_status halograph_schur_create(const halograph_operator* m,
                                        const halograph_schur_options* options,
                                        halograph_operator** schur) {
  return guarded(__func__, [&] {
    const auto create_of = [&](const auto& full) {
      create(
          full.lattice().context(), "schur", schur,
          [&] { return options_of(read("options", options)); },
          [&](const SchurOptions& checked) {
            return halograph_operator{m->full, SchurOperator(full, checked)};
          });
    };
    const char* needed = "a coarse or fine one";
    std::holds_alternative<CoarseOperator>(present("m", m)->full)
        ? create_of(operator_as<CoarseOperator>("m", m, needed))
        : create_of(operator_as<FineOperator>("m", m, needed));
  });
}

halograph_status halograph_schur_prepare(const halograph_operator* schur, halograph_vector* reduced,
                                         const halograph_vector* b) {
  return guarded(
      __func__, [&] { schur_of(schur).prepare(vector_of("reduced", reduced), vector_of("b", b)); });
}

halograph_status halograph_schur_reconstruct(const halograph_operator* schur, halograph_vector* x,
                                             const halograph_vector* b) {
  return guarded(__func__,
                 [&] { schur_of(schur).reconstruct(vector_of("x", x), vector_of("b", b)); });
}

halograph_status halograph_operator_apply(const halograph_operator* a, halograph_vector* out,
                                          const halograph_vector* in, int dagger) {
  return guarded(__func__, [&] {
    const std::optional<SchurOperator>& schur = present("a", a)->schur;
    const Vector& to = vector_of("out", out);
    const Vector& from = vector_of("in", in);
    if (!schur) {
      std::visit([&](const auto& full) { apply_whole(full, to, from, dagger != 0); }, a->full);
    } else if (dagger != 0) {
      schur->apply_adjoint(to, from);
    } else {
      schur->apply(to, from);
    }
  });
}

halograph_status halograph_operator_get_info(const halograph_operator* a,
                                             halograph_operator_info* info) {
  return guarded(__func__, [&] {
    const VectorShape shape = operator_of("a", a).shape();
    halograph_operator_info ours{.size = size_of("info", info),
                                 .n = shape.n,
                                 .precision = HALOGRAPH_F64 + static_cast<int>(shape.precision),
                                 .parity = static_cast<int>(shape.parity),
                                 .symmetric_links = 0,
                                 .kappa = 0,
                                 .twisted_mass = 0,
                                 .mass = 0};
    std::visit([&](const auto& full) { describe(ours, full); }, a->full);
    write(info, ours);
  });
}

void halograph_operator_destroy(halograph_operator* a) {
  delete a;
}
