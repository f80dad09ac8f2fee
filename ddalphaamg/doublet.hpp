#pragma once

#include <halograph/halograph.hpp>

#include <optional>

namespace halograph::ddalphaamg {

/// A number for the even sites, and one for the odd.
using ByParity = std::array<double, 2>;

/// The two flavours of a doublet.
using Flavours = std::array<Vector, 2>;

/// D_W + i g_5 (twist tau_3 + mixing tau_1) - epsbar tau_1, with halograph's g_5.
struct DoubletMasses {
  ByParity twist;
  ByParity mixing;
  double epsbar;
};

/// The same in the basis of flavours in which the mean of `mixing` is zero. Its diagonal blocks are
/// then near one-flavour operators, however large the mixing was.
struct RotatedMasses {
  explicit RotatedMasses(const DoubletMasses& given);

  double angle = 0;
  ByParity twist{};
  ByParity mixing{};
  double epsbar; ///< of cos(angle) tau_1 + sin(angle) tau_3
};

/// The twisted-mass doublet (Frezzotti and Rossi, Nucl. Phys. B Proc. Suppl. 128, 193, 2004). For
/// each call, `d` must have the twist of the masses that it is given. All of it is collective.
class Doublet {
public:
  explicit Doublet(const WilsonOperator& d);

  /// `in` is lost.
  void apply(const RotatedMasses& masses, const Flavours& out, const Flavours& in) const;

  /// Starts from x. `multigrid` is that of `d`, and the same for each call. `b` is lost.
  SolveReport solve(const Multigrid& multigrid, const RotatedMasses& masses, const Flavours& x,
                    const Flavours& b, double tolerance);

private:
  class Operator;
  class Preconditioner;

  std::shared_ptr<Operator> operator_;
  std::array<Vector, 2> joined_; ///< both flavours of x and of b, as one system
  std::optional<Solver> gcr_;
  std::optional<Solver> cgnr_;
};

} // namespace halograph::ddalphaamg
