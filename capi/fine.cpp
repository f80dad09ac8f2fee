// The Wilson, staggered and domain-wall operators.

#include "capi/boundary.hpp"

// NOLINTBEGIN(google-build-using-namespace): the C functions cannot be inside them
using namespace halograph;
using namespace halograph::detail::capi;
// NOLINTEND(google-build-using-namespace)

namespace {

/// `options`, with the members that all fine operators have.
template <class Options, class Given>
Options completed(Options options, const Given& given) {
  options.mass = given.mass;
  if (given.periodic_time != 0) {
    detail::require(options.time_boundary != TimeBoundary::open,
                    "options->periodic_time and open_time are both set");
    options.time_boundary = TimeBoundary::periodic;
  }
  options.theta = std::to_array(given.theta);
  options.precision =
      precision_or_default("options->precision", given.precision).value_or(options.precision);
  options.f32_halo =
      precision_or_default("options->f32_halo", given.f32_halo).value_or(options.f32_halo);
  options.form = choice<Form>("options->form", given.form, 0, HALOGRAPH_FORM_SPLIT_BY_DIMENSION);
  return options;
}

WilsonOptions own_options(const halograph_wilson_options& given) {
  return {.csw = given.csw,
          .time_boundary = given.open_time != 0 ? TimeBoundary::open : TimeBoundary::antiperiodic,
          .twisted_mass = given.twisted_mass,
          .twist_shifts = std::to_array(given.twist_shifts),
          .space_hop = or_default(given.space_hop, 1.0),
          .space_csw = given.has_space_csw != 0 ? std::optional(given.space_csw) : std::nullopt,
          .cf = or_default(given.cf, 1.0),
          .own_clover = given.own_clover != 0};
}

StaggeredOptions own_options(const halograph_staggered_options& given) {
  return {.three_hop = given.three_hop != 0,
          .phases =
              choice<StaggeredPhases>("options->phases", given.phases, 0, HALOGRAPH_PHASES_NONE)};
}

DomainWallOptions own_options(const halograph_domain_wall_options& given) {
  const DomainWallOptions usual;
  return {.m5 = or_default(given.m5, usual.m5), .ls = or_default(given.ls, usual.ls)};
}

template <class Operator, class Given>
void create_fine(const halograph_lattice* lattice, const Given* options, halograph_operator** d) {
  const Lattice& home = present("lattice", lattice)->lattice;
  create(
      home.context(), "d", d,
      [&] {
        const Given given = read("options", options);
        return completed(own_options(given), given);
      },
      [&](const auto& checked) { return Operator(home, checked); });
}

template <class Handle>
auto& fine_of(Handle* d) {
  return operator_as<FineOperator>("d", d, "a fine one");
}

ArrayFormat agreed_format(const FineOperator& d, const halograph_format* format,
                          const char* argument = "format") {
  return agreed(d.lattice().context(), [&] { return format_of(argument, format); });
}

Embedding embedding_of(int how) {
  return choice<Embedding>("how", how, HALOGRAPH_WALLS, HALOGRAPH_SLICES);
}

} // namespace

halograph_status halograph_wilson_create(const halograph_lattice* lattice,
                                         const halograph_wilson_options* options,
                                         halograph_operator** d) {
  return guarded(__func__, [&] { create_fine<WilsonOperator>(lattice, options, d); });
}

halograph_status halograph_staggered_create(const halograph_lattice* lattice,
                                            const halograph_staggered_options* options,
                                            halograph_operator** d) {
  return guarded(__func__, [&] { create_fine<StaggeredOperator>(lattice, options, d); });
}

halograph_status halograph_domain_wall_create(const halograph_lattice* lattice,
                                              const halograph_domain_wall_options* options,
                                              halograph_operator** d) {
  return guarded(__func__, [&] { create_fine<DomainWallOperator>(lattice, options, d); });
}

halograph_status halograph_fine_in_f32(const halograph_operator* d, halograph_operator** single) {
  return guarded(__func__, [&] {
    const auto copy = [](const auto& full) -> halograph_operator {
      if constexpr (requires { full.in_f32(); }) {
        return {full.in_f32()};
      }
      return {full};
    };
    create(
        fine_of(d).lattice().context(), "single", single, [] { return true; },
        [&](bool /*checked*/) { return std::visit(copy, d->full); });
  });
}

halograph_status halograph_fine_set_links(halograph_operator* d, const void* links,
                                          const halograph_format* format) {
  return guarded(__func__, [&] {
    FineOperator& fine = fine_of(d);
    fine.set_links(Source::array(links, agreed_format(fine, format)));
  });
}

halograph_status halograph_staggered_set_links(halograph_operator* d, const void* one_hop,
                                               const void* three_hop,
                                               const halograph_format* format) {
  return guarded(__func__, [&] {
    auto& staggered = operator_as<StaggeredOperator>("d", d, "the staggered one");
    const ArrayFormat checked = agreed_format(staggered, format);
    staggered.set_links(Source::array(one_hop, checked), Source::array(three_hop, checked));
  });
}

halograph_status halograph_wilson_set_links(halograph_operator* d, const void* links,
                                            const halograph_format* links_format,
                                            const void* clover,
                                            const halograph_format* clover_format) {
  return guarded(__func__, [&] {
    auto& wilson = operator_as<WilsonOperator>("d", d, "the Wilson one");
    const Source given = Source::array(links, agreed_format(wilson, links_format, "links_format"));
    wilson.set_links(given,
                     Source::array(clover, agreed_format(wilson, clover_format, "clover_format")));
  });
}

halograph_status halograph_fine_read_links(halograph_operator* d,
                                           const halograph_gauge_file* file) {
  return guarded(__func__, [&] {
    FineOperator& fine = fine_of(d);
    fine.set_links(
        agreed(fine.lattice().context(), [&] { return present("file", file); })->file.links);
  });
}

halograph_status halograph_fine_set_mass(halograph_operator* d, double mass) {
  return guarded(__func__, [&] { fine_of(d).set_mass(mass); });
}

halograph_status halograph_wilson_set_twisted_mass(halograph_operator* d, double mu,
                                                   double even_shift, double odd_shift) {
  return guarded(__func__, [&] {
    operator_as<WilsonOperator>("d", d, "the Wilson one")
        .set_twisted_mass(mu, {even_shift, odd_shift});
  });
}

halograph_status halograph_embed(halograph_vector* five, const halograph_vector* four, int how) {
  return guarded(__func__, [&] {
    embed(vector_of("five", five), vector_of("four", four), embedding_of(how));
  });
}

halograph_status halograph_extract(halograph_vector* four, const halograph_vector* five, int how) {
  return guarded(__func__, [&] {
    extract(vector_of("four", four), vector_of("five", five), embedding_of(how));
  });
}
