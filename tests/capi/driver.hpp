#pragma once

// A driver of the C interface, beside the C++ one that the tests check it with.

#include "support/arrays.hpp"

#include <halograph/halograph.h>

namespace halograph::test {

#define HALOGRAPH_EXPECT_OK(call) EXPECT_EQ(call, HALOGRAPH_SUCCESS) << halograph_last_error()

/// The message of a call that must have been refused, without the function's name.
inline std::string refusal(halograph_status status) {
  EXPECT_EQ(status, HALOGRAPH_INVALID_ARGUMENT);
  const std::string message = halograph_last_error();
  EXPECT_THAT(message, testing::StartsWith("halograph_"));
  return message.substr(message.find(": ") + 2);
}

/// One with its size set, and all else zero.
template <class Struct>
Struct sized() {
  Struct made{};
  made.size = sizeof(Struct);
  return made;
}

inline constexpr halograph_format milc{sizeof(halograph_format), HALOGRAPH_MILC, HALOGRAPH_F64, 0};
inline constexpr halograph_format spinor{sizeof(halograph_format), HALOGRAPH_SPACE_SPIN_COLOUR,
                                         HALOGRAPH_F64, 0};

/// Has a context with its ranks along t in reverse, a lattice that is also split in z, and an
/// operator that can be solved. Handles are destroyed in the order of their making, which is the
/// hardest.
class CDriver : public OnTarget {
protected:
  static constexpr int n = 4;

  void SetUp() override;
  void TearDown() override;

  [[nodiscard]] static halograph_context_options target_options();

  /// Keeps the handle that `create` makes.
  template <class Handle, class Create>
  Handle* keep(void (*destroy)(Handle*), Create create) {
    Handle* handle = nullptr;
    HALOGRAPH_EXPECT_OK(create(&handle));
    handles_.emplace_back(handle, destroy);
    return handle;
  }

  halograph_operator* coarse(int precision, int links = HALOGRAPH_DEFAULT);
  halograph_operator* schur_of(const halograph_operator* of,
                               const halograph_schur_options* options = nullptr);
  halograph_solver* solver_for(const halograph_operator* a, const halograph_operator* inner,
                               const halograph_solver_options* options = nullptr);
  halograph_vector* zeros(int parity = HALOGRAPH_BOTH_PARITIES, int precision = HALOGRAPH_F64,
                          int sources = 1);
  halograph_vector* random(std::uint32_t seed, int precision = HALOGRAPH_F64);
  halograph_vector* view(const halograph_vector* whole, int parity);

  /// One source over the whole lattice, on every rank.
  [[nodiscard]] Values whole(const halograph_vector* vector, int source = 0) const;

  /// The same lattice and operator in C++.
  [[nodiscard]] const Twins& twins() const { return twins_.at(0); }
  [[nodiscard]] const Lattice& twin_lattice() const { return twins().ours.lattice(); }

  const char* forced_policy = nullptr; ///< for `SetUp`
  halograph_context* home = nullptr;
  halograph_lattice* lattice = nullptr;
  halograph_operator* m = nullptr;

private:
  std::vector<Twins> twins_;
  std::vector<std::shared_ptr<void>> handles_;
};

} // namespace halograph::test
