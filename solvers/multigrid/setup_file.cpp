#include "solvers/multigrid/setup_file.hpp"

#include "fields/geometry/domains.hpp"
#include "fields/io/same_file.hpp"
#include "fields/io/shared_draft.hpp"
#include "graph/util/text.hpp"
#include "operators/io/half_file.hpp"
#include "operators/transfer/transfer_state.hpp"
#include "solvers/multigrid/setup.hpp"

#include <halograph/operators/blas.hpp>

#include <fcntl.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace halograph::detail {
namespace {

constexpr std::string_view setup_format = "halograph set-up";
constexpr int setup_version = 1;
constexpr std::int64_t setup_header_bytes = 4096;

/// Of one of the level's vectors.
std::int64_t stored_bytes(const SetupHeader::Level& level) {
  return HalfFile::bytes_of(level.extents, level.n,
                            has_even_extents(level.extents) ? Parity::even : Parity::both);
}

/// Where the vectors of a level begin, or those of all end.
std::int64_t start_of(const SetupHeader& header, std::size_t number) {
  std::int64_t offset = setup_header_bytes;
  for (const SetupHeader::Level& level : std::span(header.levels).first(number)) {
    offset += (level.vectors + level.modes) * stored_bytes(level);
  }
  return offset;
}

std::string text_of(const SetupHeader& header) {
  nlohmann::ordered_json json{
      {"format", setup_format},
      {"version", setup_version},
      {"fingerprint", {header.fingerprint.real(), header.fingerprint.imag()}},
      {"masses", {header.masses.mass, header.masses.twist}},
      {"polynomial", header.polynomial},
      {"passed", header.passed ? to_string(*header.passed) : ""}};
  for (const auto& [extents, n, block, vectors, modes] : header.levels) {
    json["levels"].push_back(
        {{"lattice", extents}, {"n", n}, {"block", block}, {"vectors", vectors}, {"modes", modes}});
  }
  std::string text = json.dump() + '\n';
  text.resize(setup_header_bytes, ' ');
  return text;
}

SetupHeader header_of(const File& file) {
  std::string text(static_cast<std::size_t>(std::min(file.size(), setup_header_bytes)), ' ');
  file.read(0, std::as_writable_bytes(std::span(text)));
  try {
    const auto json = nlohmann::json::parse(text);
    require(json.at("format") == setup_format, file.label(), ": it is not a saved set-up");
    const int version = json.at("version");
    require(version == setup_version, file.label(), ": it is a set-up of version ", version,
            ", and this library reads only version ", setup_version);
    const std::array<double, 2> fingerprint = json.at("fingerprint");
    const std::array<double, 2> masses = json.at("masses");
    SetupHeader header{
        {}, {fingerprint[0], fingerprint[1]}, {masses[0], masses[1]}, json.at("polynomial"), {}};
    for (const Coarsest kind : {Coarsest::krylov, Coarsest::direct}) {
      header.passed = json.at("passed") == to_string(kind) ? kind : header.passed;
    }
    for (const auto& level : json.at("levels")) {
      header.levels.push_back({level.at("lattice"), level.at("n"), level.at("block"),
                               level.at("vectors"), level.at("modes")});
    }
    return header;
  } catch (const nlohmann::json::exception&) {
    throw InvalidArgument(file.label() + ": it is not a saved set-up, or its header is damaged");
  }
}

/// Whether each level follows from the one above.
bool is_consistent(std::span<const SetupHeader::Level> levels) {
  const auto has_modes = [](const SetupHeader::Level& level) {
    return level.modes >= 0 && level.modes <= Deflation::max_size;
  };
  const auto differs = [](const SetupHeader::Level& above, const SetupHeader::Level& below) {
    bool follows = above.vectors >= 2 && above.vectors <= max_n / 2 && below.n == 2 * above.vectors;
    for (int mu = 0; mu < dimensions; ++mu) {
      follows = follows && above.block[mu] >= 1 &&
                std::int64_t{below.extents[mu]} * above.block[mu] == above.extents[mu];
    }
    return !follows;
  };
  return levels.size() >= 2 && levels.back().vectors == 0 &&
         std::ranges::all_of(levels, has_modes) &&
         std::ranges::adjacent_find(levels, differs) == levels.end();
}

void validate_header(const File& file, const SetupHeader& header, const Finest& finest) {
  const std::string& name = file.label();
  require(is_consistent(header.levels), name, ": its header is damaged");
  const SetupHeader::Level& fine = header.levels[0];
  require(fine.extents == finest.lattice.extents() && fine.n == finest.n, name,
          ": the set-up is for the lattice ", join(fine.extents, ","), " with n = ", fine.n,
          ", and not for ", join(finest.lattice.extents(), ","), " with n = ", finest.n);
  const std::int64_t size = start_of(header, header.levels.size());
  require(file.size() == size, name, ": it has ", file.size(), " bytes, but its header promises ",
          size);
  try {
    validate_block(domains_of(finest.lattice)[0].box.extents, fine.block);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(concat(name, ": ", error.what(), ", so it needs another grid"));
  }
}

} // namespace

void save_setup(const std::filesystem::path& path, const Hierarchy& levels, bool is_tried) {
  const Context& context = levels.fine().lattice().context();
  const std::vector<LevelBelow>& below = levels.below();
  const Coarsenable& m = levels.fine().m();
  const std::optional<PolynomialSmoother>& smoother = below[0].smoother;
  SetupHeader header{{},
                     m.fingerprint(),
                     m.diagonal(),
                     smoother ? smoother->coefficients() : std::vector<double>(),
                     is_tried ? levels.plain_kind() : std::nullopt};
  for (std::size_t number = 0; number <= below.size(); ++number) {
    const Level& level = levels.level(number);
    const Coarsening next = number < below.size() ? below[number].parts.coarsening : Coarsening{};
    header.levels.push_back({level.lattice().extents(), level.shape(1).n, next.block, next.vectors,
                             level.deflation().low_modes().count()});
  }
  const SharedDraft draft(path, context, text_of(header));
  for (std::size_t number = 0; number <= below.size(); ++number) {
    const Level& level = levels.level(number);
    const Vector one(level.lattice(), level.shape(1));
    const HalfFile part(draft.file(), start_of(header, number), one);
    const int vectors = header.levels[number].vectors;
    if (vectors > 0) {
      const Vector all = near_null_vectors(level, below[number]);
      for (int i = 0; i < vectors; ++i) {
        copy_source(one, 0, all, i);
        part.write(i, one);
      }
    }
    for (int i = vectors; const Vector& mode : level.deflation().low_modes().vectors()) {
      part.write(i++, mode);
    }
  }
  SharedDraft::commit({&draft});
}

SetupFile::SetupFile(const std::filesystem::path& path, const Finest& finest) {
  const Context& context = finest.lattice.context();
  context.collectively([&] {
    file_ = std::make_shared<const File>(path, O_RDONLY, path);
    header_ = header_of(*file_);
    validate_header(*file_, header_, finest);
  });
  require_same_file(context, file_.get());
}

MultigridOptions SetupFile::completed(MultigridOptions options) const {
  const auto levels = static_cast<int>(header_.levels.size());
  require((options.levels == 0 || options.levels == levels) &&
              std::ssize(options.coarsenings) < levels,
          file_->label(), ": the set-up has ", levels,
          " levels, and the options ask for another number");
  options.levels = levels;
  options.coarsenings.resize(header_.levels.size() - 1);
  for (std::size_t i = 0; Coarsening & level : options.coarsenings) {
    const SetupHeader::Level& saved = header_.levels[i++];
    const auto fits = [](int given, int own) { return given == 0 || given == own; };
    require(fits(level.vectors, saved.vectors) &&
                std::ranges::equal(level.block, saved.block, fits),
            file_->label(), ": level ", i, " of the set-up has ", saved.vectors,
            " vectors on blocks of ", join(saved.block, ","), ", and the options ask for others");
    level.block = saved.block;
    level.vectors = saved.vectors;
  }
  return options;
}

bool SetupFile::has_links_of(const Coarsenable& m) const {
  // One new link among 10^8 moves it by more than that, and rounding by a hundred times less.
  const std::complex<double> own = m.fingerprint();
  return std::abs(own - header_.fingerprint) <= 3e-5 * std::max(std::abs(own), 1.0);
}

VectorBlock SetupFile::near_null_vectors(std::size_t number, const Level& level) const {
  return read(number, level, 0, header_.levels[number].vectors);
}

VectorBlock SetupFile::low_modes(std::size_t number, const Level& level) const {
  return read(number, level, header_.levels[number].vectors, header_.levels[number].modes);
}

VectorBlock SetupFile::read(std::size_t number, const Level& level, int first, int count) const {
  const VectorBlock vectors(level.lattice(), level.shape(1), count);
  const HalfFile part(*file_, start_of(header_, number), vectors[0]);
  for (int i = 0; i < count; ++i) {
    part.read(first + i, vectors[i]);
  }
  return vectors;
}

} // namespace halograph::detail
