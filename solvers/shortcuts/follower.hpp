#pragma once

#include "graph/program/recorder.hpp"
#include "operators/even_odd/held_operator.hpp"

namespace halograph::detail {

/// Something that is computed from an operator. A program that uses it has it computed again before
/// the first run after a change. It must be owned by a `std::shared_ptr`.
class Follower : public std::enable_shared_from_this<Follower> {
public:
  explicit Follower(HeldOperator a) : a_(std::move(a)) {}
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  virtual ~Follower() = default;

  /// Collective.
  void catch_up() {
    if (seen_ != a_.changes->all) {
      recompute();
      seen_ = a_.changes->all;
    }
  }

protected:
  [[nodiscard]] const LinearOperator& a() const { return *a_.a; }
  [[nodiscard]] const Changes& changes() const { return *a_.changes; }

  [[nodiscard]] const HeldOperator& held() const { return a_; }

  /// Has `catch_up` compute it, though the operator has not changed.
  void outdate() { seen_.reset(); }

  /// Calls `step` now, and again after each `revise`. The program keeps this object alive.
  void record_revisable(Program& program, const Script::Step& step) {
    recorder_of(program).add(Precondition(shared_from_this(), &catch_up_));
    recorder_of(program).add_revisable(program, edition_, step);
  }

  void revise() { ++*edition_; }

private:
  virtual void recompute() = 0;

  HeldOperator a_;
  std::optional<std::int64_t> seen_;
  std::shared_ptr<int> edition_ = std::make_shared<int>(0);
  std::function<void()> catch_up_ = [this] { catch_up(); };
};

/// The size of `a` as a matrix.
inline std::int64_t rows_of(const LinearOperator& a) {
  return volume(a.lattice().extents()) * a.shape().n / (a.shape().parity == Parity::both ? 1 : 2);
}

} // namespace halograph::detail
