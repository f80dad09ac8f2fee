#include "capi/boundary.hpp"

#include <cstdio>
#include <new>

namespace halograph::detail::capi {
namespace {

/// Of a fixed size, so that a lack of memory can be reported.
std::span<char> message() {
  thread_local std::array<char, 1024> text{};
  return text;
}

} // namespace

halograph_status failure(const char* function) noexcept {
  const auto keep = [&](halograph_status status, const char* what) {
    std::snprintf(message().data(), message().size(), "%s: %s", function, what);
    return status;
  };
  try {
    throw;
  } catch (const InvalidArgument& error) {
    return keep(HALOGRAPH_INVALID_ARGUMENT, error.what());
  } catch (const OutOfMemory& error) {
    return keep(HALOGRAPH_OUT_OF_MEMORY, error.what());
  } catch (const std::bad_alloc&) {
    return keep(HALOGRAPH_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const Timeout& error) {
    return keep(HALOGRAPH_TIMEOUT, error.what());
  } catch (const SingularClover& error) {
    return keep(HALOGRAPH_SINGULAR, error.what());
  } catch (const NotConverged& error) {
    return keep(HALOGRAPH_NOT_CONVERGED, error.what());
  } catch (const std::exception& error) {
    return keep(HALOGRAPH_FAILURE, error.what());
  } catch (...) {
    return keep(HALOGRAPH_FAILURE, "something other than a std::exception was thrown");
  }
}

Precision precision_of(std::string_view argument, int value) {
  return choice<Precision>(argument, value, HALOGRAPH_F64, HALOGRAPH_I8);
}

std::optional<Precision> precision_or_default(std::string_view argument, int value) {
  return value != HALOGRAPH_DEFAULT ? std::optional(precision_of(argument, value)) : std::nullopt;
}

void wrong_kind(const char* argument, const halograph_operator& handle, const char* needed) {
  constexpr std::array kinds{"coarse", "Wilson", "staggered", "domain-wall", "callback"};
  throw InvalidArgument(concat(argument, " is a ",
                               handle.schur ? "Schur" : kinds.at(handle.full.index()),
                               " operator, and not ", needed));
}

Parity parity_of(std::string_view argument, int value) {
  return choice<Parity>(argument, value, HALOGRAPH_EVEN, HALOGRAPH_BOTH_PARITIES);
}

ArrayFormat format_of(const char* argument, const halograph_format* given) {
  const auto [format, stride, parity_offset, column_major, forward_only] =
      read<halograph_format, halograph_extended_format>(argument, present(argument, given));
  const std::string name(argument);
  return {.order = choice<Order>(name + "->order", format.order, HALOGRAPH_LEXICOGRAPHIC,
                                 HALOGRAPH_NATIVE),
          .precision = precision_of(name + "->precision", format.precision),
          .largest = format.largest,
          .stride = stride,
          .parity_offset = parity_offset,
          .column_major = column_major != 0,
          .forward_only = forward_only != 0};
}

} // namespace halograph::detail::capi

const char* halograph_last_error() {
  return halograph::detail::capi::message().data();
}

const char* halograph_version() {
  return halograph::version.data(); // NOLINT(*-stringview-data-usage): it views a whole literal
}
