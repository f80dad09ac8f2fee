#pragma once

// The fine operator of any action.

#include "common/session.hpp"

#include <variant>

namespace halograph::cli {

class Fermion {
public:
  /// Throws for options that do not go together, with no need of a lattice.
  static void check(const Common& common, const Quark& quark);

  Fermion(const Lattice& lattice, const Common& common, const Quark& quark);

  [[nodiscard]] Action action() const { return static_cast<Action>(d_.index()); }

  template <class Operator>
  [[nodiscard]] Operator as() const {
    return std::get<Operator>(d_);
  }

  [[nodiscard]] FineOperator fine() const;
  [[nodiscard]] Fermion in_f32() const;

  /// Whether the time slice `t` is an open boundary.
  [[nodiscard]] bool vanishes_on(int t) const;

  /// As in session.hpp.
  [[nodiscard]] Json describe(const VectorShape& written, const HaloRoute& route) const;
  [[nodiscard]] std::string summary(const VectorShape& written, const HaloRoute& route) const;

private:
  std::variant<WilsonOperator, StaggeredOperator, DomainWallOperator> d_; ///< as `Action` has them
};

} // namespace halograph::cli
