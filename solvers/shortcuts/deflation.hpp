#pragma once

#include "fields/storage/vector_block.hpp"
#include "solvers/shortcuts/follower.hpp"
#include "solvers/shortcuts/low_modes.hpp"

namespace halograph::detail {

struct Run;

/// Low modes U of an operator A, which runs of a Krylov method leave out. It starts with none, and
/// then costs them nothing.
class Deflation final : public Follower {
public:
  static constexpr int max_size = 256;

  explicit Deflation(const HeldOperator& of);

  [[nodiscard]] int size() const { return u_.count(); }

  /// Without the errors that `adapt` adds.
  [[nodiscard]] VectorBlock low_modes() const {
    return u_.range(0, adapted_ > 0 ? adapted_ : size());
  }

  /// The most modes for an operator of that size.
  [[nodiscard]] static int most_for(std::int64_t rows) {
    return static_cast<int>(std::min<std::int64_t>(rows / 2, max_size));
  }

  /// Throws unless such an operator can have the option `deflate` = `count`.
  static void validate(int count, std::int64_t rows);

  /// From the next `catch_up` on it has `count`, which it finds by GCR, and improves after each
  /// change of the links.
  void keep(int count);

  /// Gives those two something to start from. Collective.
  void adopt(const VectorBlock& modes);

  /// For runs with that preconditioner. Finds `count` modes now, starting from those that it has,
  /// and adds the preconditioner's errors on them: as many as before, if `count` is the same.
  /// Collective.
  void adapt(int count, const RoughInverse& preconditioner);

  /// Records `method`, with what comes before and after it. That spoils the run's r.
  void record(const Run& run, void (*method)(const Run&));

  /// v -= C C^+ v
  void record_projection(Program& program, const Vector& v);

private:
  void recompute() override;

  /// The first `count` of so many vectors.
  void improve(int count, int room, const RoughInverse& inverse);

  /// Keeps the lowest, or adds zeros.
  void resize(int count);

  void record_weights(Program& program, const Buffer& weights, const Vector& v) const;

  VectorBlock u_;
  VectorBlock c_;
  int kept_ = 0;
  int adapted_ = 0;
  std::optional<std::int64_t> links_seen_;
};

} // namespace halograph::detail
