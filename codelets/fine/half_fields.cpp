#include "codelets/fine/half_fields.hpp"

namespace halograph::detail {
namespace {

Workload by_record(const Buffer& written, std::size_t record_bytes) {
  return {.items = static_cast<int>(written.size() / record_bytes),
          .bytes_per_item = static_cast<std::int64_t>(4 * record_bytes)};
}

Workload by_chirality(const HalfVectorBuffers& vector) {
  return by_record(vector.halves, sizeof(HalfVectorParts::Halves));
}

HalfVectorParts bound_parts(const HalfVectorBuffers& vector, const Operands& at) {
  const int sources = std::max(static_cast<int>(vector.scales.size() / sizeof(float)), 1);
  return {at.get<HalfVectorParts::Floats>(vector.floats),
          at.get<HalfVectorParts::Halves>(vector.halves), at.get<float>(vector.scales),
          Divisor(by_chirality(vector).items / sources)};
}

} // namespace

Codelet halve_numbers_codelet(const Buffer& halves, const Buffer& numbers, double factor) {
  return with_thread_body(
      {.name = "axpy", .accesses = {{numbers, Mode::read}, {halves, Mode::write}}},
      by_record(halves, sizeof(HalfPair)), [=](const Operands& at) {
        return HalveNumbers{at.get<Complex<float>>(numbers), at.get<HalfPair>(halves), factor};
      });
}

Codelet widen_numbers_codelet(const Buffer& numbers, const Buffer& halves) {
  return with_thread_body(
      {.name = "axpy", .accesses = {{halves, Mode::read}, {numbers, Mode::write}}},
      by_record(halves, sizeof(HalfPair)), [=](const Operands& at) {
        return WidenNumbers{at.get<HalfPair>(halves), at.get<Complex<float>>(numbers)};
      });
}

Codelet halve_links_codelet(const Buffer& links, const Buffer& halves) {
  return with_thread_body(
      {.name = "store_links", .accesses = {{links, Mode::read}, {halves, Mode::write}}},
      by_record(halves, directions * sizeof(HalfPair)), [=](const Operands& at) {
        return HalveLinks{at.get<Complex<float>>(links), at.get<HalfPair>(halves)};
      });
}

Codelet halve_clover_codelet(const Buffer& blocks, const Buffer& halves) {
  return with_thread_body(
      {.name = "clover", .accesses = {{blocks, Mode::read}, {halves, Mode::write}}},
      by_record(halves, sizeof(Complex<HalfPair>)), [=](const Operands& at) {
        return HalveClover{at.get<Complex<float>>(blocks), at.get<Complex<HalfPair>>(halves)};
      });
}

Codelet to_halves_codelet(const HalfVectorBuffers& vector, const Buffer& less) {
  return with_thread_body({.name = "axpy",
                           .accesses = {{vector.floats, Mode::read},
                                        {less, Mode::read},
                                        {vector.scales, Mode::read},
                                        {vector.halves, Mode::write}}},
                          by_chirality(vector), [=](const Operands& at) {
                            return ToHalves{bound_parts(vector, at),
                                            at.get<HalfVectorParts::Floats>(less)};
                          });
}

Codelet add_halves_codelet(const HalfVectorBuffers& vector) {
  return with_thread_body({.name = "axpy",
                           .accesses = {{vector.floats, Mode::read_write},
                                        {vector.scales, Mode::read},
                                        {vector.halves, Mode::read}}},
                          by_chirality(vector),
                          [=](const Operands& at) { return AddHalves{bound_parts(vector, at)}; });
}

Codelet from_halves_codelet(const HalfVectorBuffers& vector) {
  return with_thread_body(
      {.name = "axpy", .accesses = {{vector.floats, Mode::write}, {vector.halves, Mode::read}}},
      by_chirality(vector),
      [=](const Operands& at) { return FromHalves{bound_parts(vector, at)}; });
}

} // namespace halograph::detail
