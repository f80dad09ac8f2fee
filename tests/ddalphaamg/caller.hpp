#pragma once

// A caller of the drop-in library, which lays out its ranks and its fields as tmLQCD does.

#include "support/fields.hpp"

#include <DDalphaAMG.h>

namespace halograph::test {

/// The operator of data/twisted, on a 4^3 x 8 lattice. Fields are `Values` over the whole lattice,
/// in the caller's basis and in lexicographic order.
class DropInCaller : public testing::Test {
protected:
  static constexpr Extents extents{4, 4, 4, 8};

  /// The rank's part of a field, as the library is given it.
  struct Array {
    Values values;

    [[nodiscard]] double* data() { return reinterpret_cast<double*>(values.data()); }
  };

  void SetUp() override;
  void TearDown() override;

  /// In place of tmLQCD's ways: a plain communicator, and no functions.
  void use_defaults();

  /// Initialises, and gives the index functions.
  void start();

  /// The same, with links and a set-up.
  void start_with(const reference::Field& links);
  void set_links(const reference::Field& links);
  void update();

  [[nodiscard]] Array local(const Values& field) const;
  [[nodiscard]] Values whole(const Array& array) const;
  [[nodiscard]] static Values noise(std::uint32_t seed);

  /// By the reference, with the present links and parameters. `sign` multiplies the twist.
  [[nodiscard]] Values plain_d(const Values& x, double sign = 1) const;

  /// The flavours follow each other.
  [[nodiscard]] Values plain_doublet(const Values& x, double even_shift, double odd_shift) const;

  /// g_5 x on each flavour, and with `odd_only` zeros on the even sites.
  [[nodiscard]] static Values with_g5(Values x, bool odd_only = false);

  /// What the call writes to stderr on rank 0. It must give `success` 0.
  std::string refusal(const std::function<void()>& call);

  DDalphaAMG_init init{};
  DDalphaAMG_parameters parameters{};
  DDalphaAMG_status status{};

private:
  /// Calls `visit` with the coordinates of the rank's sites, and their global lexicographic index.
  void for_each_site(const std::function<void(const Extents& x, std::int64_t global)>& visit) const;

  /// Of a site's first number in an `Array`.
  [[nodiscard]] std::int64_t place_of(const Extents& x) const;

  MPI_Comm grid_ = MPI_COMM_NULL;
  Extents origin_{};
  bool is_as_tmlqcd_ = true;
  reference::Field links_;
};

} // namespace halograph::test
