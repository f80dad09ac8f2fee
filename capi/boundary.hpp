#pragma once

// What every function of the C interface does: it checks what it is given, and throws nothing.

#include "graph/util/text.hpp"

#include <halograph/halograph.h>
#include <halograph/halograph.hpp>

#include <algorithm>
#include <cstring>
#include <span>
#include <variant>

// NOLINTBEGIN(readability-identifier-naming): the C interface's names

struct halograph_context {
  halograph::Context context;
  std::optional<halograph::RankGrid> rank_grid;
};

struct halograph_lattice {
  halograph::Lattice lattice;
};

struct halograph_vector {
  halograph::Vector vector;
};

struct halograph_operator {
  std::variant<halograph::CoarseOperator, halograph::WilsonOperator, halograph::StaggeredOperator,
               halograph::DomainWallOperator, halograph::CallbackOperator>
      full;
  std::optional<halograph::SchurOperator> schur = {}; ///< of it, if the handle is for that
};

struct halograph_solver {
  halograph::Solver solver;
};

struct halograph_gauge_file {
  halograph::GaugeFile file;
};

struct halograph_transfer {
  halograph::Transfer transfer;
};

struct halograph_multigrid {
  halograph::Multigrid multigrid;
};

struct halograph_halo {
  halograph::Halo halo;
  halograph::Lattice lattice;
};

// NOLINTEND(readability-identifier-naming)

namespace halograph::detail::capi {

/// A solve that ended without its answer.
class NotConverged : public Error {
public:
  using Error::Error;
};

/// Keeps the message of the exception that is being handled, and gives its status.
halograph_status failure(const char* function) noexcept;

template <class Body>
halograph_status guarded(const char* function, Body body) noexcept {
  try {
    body();
    return HALOGRAPH_SUCCESS;
  } catch (...) {
    return failure(function);
  }
}

template <class T>
T* present(const char* argument, T* pointer) {
  if (pointer == nullptr) {
    throw InvalidArgument(concat(argument, " is null"));
  }
  return pointer;
}

/// Calls `check` on every rank, so that one rank's bad argument is an error on all.
template <class Check>
auto agreed(const Context& context, Check check) {
  decltype(check()) result{};
  context.collectively([&] { result = check(); });
  return result;
}

/// Makes a handle of what `make` gives for the checked `arguments()`. Collective.
template <class Handle, class Arguments, class Make>
void create(const Context& context, const char* argument, Handle** result, Arguments arguments,
            Make make) {
  const auto checked = agreed(context, [&] {
    present(argument, result);
    return arguments();
  });
  *result = new Handle{make(checked)};
}

/// The size that a struct had in the first release; one that grows must specialise this. Members
/// are only ever added, and none leaves padding at the end, where an old caller would have
/// anything.
template <class Struct>
inline constexpr std::size_t first_size = sizeof(Struct);
template <>
inline constexpr std::size_t first_size<halograph_solver_options> =
    offsetof(halograph_solver_options, slice_tolerance);
template <>
inline constexpr std::size_t first_size<halograph_solve_report> =
    offsetof(halograph_solve_report, slice_residual);
template <>
inline constexpr std::size_t first_size<halograph_gauge_info> =
    offsetof(halograph_gauge_info, boundary);
template <>
inline constexpr std::size_t first_size<halograph_multigrid_options> =
    offsetof(halograph_multigrid_options, smoother);
template <>
inline constexpr std::size_t first_size<halograph_multigrid_info> =
    offsetof(halograph_multigrid_info, coarsest);
template <>
inline constexpr std::size_t first_size<halograph_wilson_options> =
    offsetof(halograph_wilson_options, theta);
template <>
inline constexpr std::size_t first_size<halograph_staggered_options> =
    offsetof(halograph_staggered_options, theta);
template <>
inline constexpr std::size_t first_size<halograph_domain_wall_options> =
    offsetof(halograph_domain_wall_options, theta);

template <class Struct>
std::size_t size_of(const char* argument, const Struct* given) {
  constexpr std::size_t absurd = 4096;
  const std::size_t size = present(argument, given)->size;
  require(size >= first_size<Struct> && size < absurd, argument, "->size is ", size,
          ", but must be the struct's sizeof");
  return size;
}

/// Members that the caller's version lacks are zero, and so must be those that ours lacks. `Ours`
/// may begin with a `Struct`.
template <class Struct, class Ours = Struct>
Ours read(const char* argument, const Struct* given) {
  Ours ours{};
  if (given != nullptr) {
    const std::span bytes(static_cast<const std::byte*>(static_cast<const void*>(given)),
                          size_of(argument, given));
    const std::size_t known = std::min(bytes.size(), sizeof(Ours));
    require(std::ranges::all_of(bytes.subspan(known), [](std::byte b) { return b == std::byte{}; }),
            argument, " sets members that halograph ", version, " does not have");
    std::memcpy(&ours, given, known);
  }
  return ours;
}

/// Writes the members that both versions have. `ours` has the size of the caller's.
template <class Struct>
void write(Struct* to, const Struct& ours) {
  std::memcpy(to, &ours, std::min(ours.size, sizeof(Struct)));
}

/// The C constants from `first` to `last` stand for an enum's values in their order.
template <class Enum>
Enum choice(std::string_view argument, int value, int first, int last) {
  require(value >= first && value <= last, argument, " is ", value,
          ", which is none of its constants");
  return static_cast<Enum>(value - first);
}

template <class T>
T or_default(T value, T otherwise) {
  return value != T{} ? value : otherwise;
}

/// To a result that the caller need not ask for.
inline void give(double* result, double value) {
  if (result != nullptr) {
    *result = value;
  }
}

inline Extents extents_at(const int* four) {
  return {four[0], four[1], four[2], four[3]};
}

Precision precision_of(std::string_view argument, int value);
std::optional<Precision> precision_or_default(std::string_view argument, int value);
Parity parity_of(std::string_view argument, int value);
SolverOptions options_of(const halograph_solver_options& given);
SchurOptions options_of(const halograph_schur_options& given);
ArrayFormat format_of(const char* argument, const halograph_format* given);

inline const LinearOperator& operator_of(const char* argument, const halograph_operator* handle) {
  if (const std::optional<SchurOperator>& schur = present(argument, handle)->schur) {
    return *schur;
  }
  return std::visit([](const auto& full) -> const LinearOperator& { return full; }, handle->full);
}

/// Throws, since the handle is not what is `needed`.
[[noreturn]] void wrong_kind(const char* argument, const halograph_operator& handle,
                             const char* needed);

/// The operator of a handle that must be of this kind, or of one derived from it.
template <class Operator, class Handle>
auto& operator_as(const char* argument, Handle* handle, const char* needed) {
  using Result = std::conditional_t<std::is_const_v<Handle>, const Operator, Operator>;
  Result* found = std::visit(
      []<class Full>(Full& full) -> Result* {
        if constexpr (std::is_base_of_v<Operator, Full>) {
          return &full;
        }
        return nullptr;
      },
      present(argument, handle)->full);
  if (found == nullptr || handle->schur) {
    wrong_kind(argument, *handle, needed);
  }
  return *found;
}

/// For a call that gives one address for all of a rank's sites.
inline void require_one_domain(const Lattice& lattice) {
  const std::size_t domains = lattice.local_domains().size();
  require(domains == 1, "the lattice must have one domain a rank, and has ", domains);
}

inline const Vector& vector_of(const char* argument, const halograph_vector* handle) {
  return present(argument, handle)->vector;
}

} // namespace halograph::detail::capi
