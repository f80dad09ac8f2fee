#include "common/session.hpp"

#include "common/names.hpp"

#include <cmath>
#include <cstdio>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <system_error>

namespace halograph::cli {

Context open_context(const Common& common) {
  Context context(common.context);
  context.require_same("arguments", common.arguments);
  if (const std::string& why = context.placement().why_on_cpus;
      !why.empty() && context.rank() == 0) {
    std::cerr << "halograph: warning: running on CPUs: " + why + "\n";
  }
  return context;
}

Loaded load_vector(const Lattice& lattice, VectorShape shape, const std::filesystem::path& path) {
  const VectorFile file = open_everywhere(lattice.context(), [&] { return open_vectors(path); });
  constexpr std::size_t most = 4096;
  if (file.vectors.size() > most) {
    throw InvalidArgument(path.string() + ": too large: the limit is " + std::to_string(most) +
                          " vectors");
  }
  shape.sources = static_cast<int>(file.vectors.size());
  const Vector vector(lattice, shape);
  fill(vector, file.vectors);
  return {vector, file.stacked};
}

void check_output(const Lattice& lattice, const std::string& option,
                  const std::filesystem::path& out, const std::vector<NeededFile>& needed) {
  namespace fs = std::filesystem;
  check_writable(lattice, out);
  lattice.context().collectively([&] {
    const auto replaced = std::ranges::find_if(needed, [&](const NeededFile& file) {
      std::error_code absent;
      return file.path && (fs::equivalent(out, *file.path, absent) ||
                           fs::weakly_canonical(fs::absolute(out)) ==
                               fs::weakly_canonical(fs::absolute(*file.path), absent));
    });
    if (replaced != needed.end()) {
      throw InvalidArgument(option + " " + out.string() + " would replace " + replaced->name);
    }
  });
}

void check_output(const Lattice& lattice, const std::filesystem::path& out,
                  const std::filesystem::path& folder) {
  check_output(lattice, "--out", out,
               {{"the operator's links.npy", folder / "links.npy"},
                {"the operator's clover.npy", folder / "clover.npy"}});
}

double least_normal(Precision precision) {
  return precision == Precision::f64 ? std::numeric_limits<double>::min()
                                     : std::numeric_limits<float>::min();
}

Source source_of(std::string name, const reference::Field& field, const Extents& lattice) {
  return Source::function(
      std::move(name), [=](const Box& box, std::span<std::complex<double>> values) {
        const std::int64_t per_site = std::ssize(values) / volume(box.extents);
        std::ranges::copy(reference::box_values(field, lattice, box.origin, box.extents, per_site),
                          values.begin());
      });
}

CoarseOptions operator_options(const Common& common, int n, const Masses& masses) {
  return {.n = n,
          .precision = common.precision,
          .links = common.links,
          .halo = common.halo,
          .form = common.form,
          .kappa = masses.kappa,
          .twisted_mass = masses.twisted,
          .symmetry = common.symmetry};
}

double over_ranks(const Context& context, double value, MPI_Op operation) {
  context.collectively([] {}); // which has a time-out
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD);
  return value;
}

void add_over_ranks(const Context& context, std::span<std::complex<double>> terms) {
  context.collectively([] {});
  MPI_Allreduce(MPI_IN_PLACE, terms.data(), 2 * static_cast<int>(terms.size()), MPI_DOUBLE, MPI_SUM,
                MPI_COMM_WORLD);
}

std::complex<double> over_ranks(const Context& context, std::complex<double> term) {
  add_over_ranks(context, {&term, 1});
  return term;
}

Json describe(const Lattice& lattice, const VectorShape& shape) {
  const Context& context = lattice.context();
  return {{"device", context.device_name()},
          {"backend", name_of(context.backend(), backend_names())},
          {"executor", name_of(context.executor(), executor_names())},
          {"ranks", context.size()},
          {"gpus", context.placement().gpus.size()},
          {"workers", context.cpu_workers()},
          {"lattice", lattice.extents()},
          {"grid", lattice.grid()},
          {"n", shape.n},
          {"sources", shape.sources},
          {"precision", to_string(shape.precision)}};
}

Json describe(const Context& context, const HaloRoute& route) {
  Json report{{"form", to_string(route.form)}, {"policy", to_string(route.policy)}};
  if (route.fallback) {
    report["fallback"] = to_string(*route.fallback);
  }
  report["tunings"] = context.counters().tunings;
  report["tuning_seconds"] = context.counters().tuning_seconds;
  return report;
}

Json describe(const CoarseOperator& m, const VectorShape& written) {
  const CoarseOptions& options = m.options();
  Json report = describe(m.lattice(), written);
  report["links"] = to_string(options.links.value_or(options.precision));
  report["halo"] = to_string(options.halo.value_or(options.precision));
  report["symmetric"] = m.is_symmetric();
  report.update(describe(m.lattice().context(), m.route(written.parity, written.sources)));
  return report;
}

std::string summary(const Lattice& lattice, int n, const std::string& what) {
  const Context& context = lattice.context();
  std::string text = "lattice " + to_text(lattice.extents()) + ", N = " + std::to_string(n) + ", " +
                     what + ", on " + context.device_name();
  if (context.backend() == Backend::cpu) {
    text += " with " + counted(context.cpu_workers(), "worker");
  }
  if (volume(lattice.grid()) > 1) {
    text += ", grid " + to_text(lattice.grid()) + " on " + counted(context.size(), "rank");
  }
  if (const std::size_t gpus = context.placement().gpus.size(); gpus > 1) {
    text += " with " + std::to_string(gpus) + " GPUs" + (context.size() > 1 ? " each" : "");
  }
  return text;
}

std::string summary(const Lattice& lattice, const HaloRoute& route) {
  if (!lattice.has_halos()) {
    return "";
  }
  return ", policy " + std::string(to_string(route.policy)) +
         (route.fallback ? " or " + std::string(to_string(*route.fallback)) : "") + ", " +
         std::string(to_string(route.form));
}

std::string summary(const CoarseOperator& m, const VectorShape& written) {
  const std::string links(to_string(m.options().links.value_or(m.options().precision)));
  return summary(m.lattice(), m.options().n,
                 (m.is_symmetric() ? "symmetric " : "") + links + " links" +
                     (written.sources > 1 ? ", " + counted(written.sources, "source") : "")) +
         summary(m.lattice(), m.route(written.parity, written.sources));
}

void write_out(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

void print(const Context& context, const Common& common, const Json& report,
           const std::string& text) {
  if (context.rank() == 0) {
    write_out((common.json ? report.dump(-1, ' ', false, Json::error_handler_t::replace) : text) +
              '\n');
  }
}

std::string counted(int count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

std::string ranges_of(const std::vector<int>& numbers) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) {
      ++last;
    }
    text += (text.empty() ? "" : ",") + std::to_string(numbers[first]) +
            (last > first ? "-" + std::to_string(numbers[last]) : "");
  }
  return text;
}

std::string rounded(double value) {
  std::ostringstream text;
  if (value >= 100 && value < 1e9) {
    text << std::llround(value);
  } else {
    text << std::setprecision(3) << value;
  }
  return text.str();
}

} // namespace halograph::cli
