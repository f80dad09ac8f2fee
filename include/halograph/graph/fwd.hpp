#pragma once

struct CUstream_st; // what cudaStream_t points to, so that drivers need no CUDA header

namespace halograph {

class Buffer;
class Context;
class Program;

namespace detail {

/// The library's own way into its public classes.
struct Internals {
  template <class Handle>
  static auto& of(const Handle& handle) {
    return *handle.state_;
  }

  template <class Handle>
  static const auto& shared(const Handle& handle) {
    return handle.state_;
  }

  template <class Handle, class... Arguments>
  static Handle make(const Arguments&... arguments) {
    return Handle(arguments...);
  }
};

} // namespace detail
} // namespace halograph
