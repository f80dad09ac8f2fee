#pragma once

#include "fields/storage/vector_block.hpp"

namespace halograph::detail {

/// Gives a part of a program its vectors from memory that is idle meanwhile, as far as that goes.
/// They then start with any contents.
class Workspace {
public:
  Workspace(Lattice lattice, const VectorShape& shape)
      : lattice_(std::move(lattice)), shape_(shape) {}

  void lend(const Vector& idle) {
    if (const VectorBlock block = VectorBlock::within(idle, shape_); block.count() > 0) {
      idle_.push_back(block);
    }
  }

  /// Collective.
  [[nodiscard]] VectorBlock take(int count) {
    for (VectorBlock& block : idle_) {
      if (block.count() >= count) {
        const VectorBlock taken = block.range(0, count);
        block = block.range(count, block.count() - count);
        return taken;
      }
    }
    return {lattice_, shape_, count};
  }

private:
  Lattice lattice_;
  VectorShape shape_;
  std::vector<VectorBlock> idle_;
};

} // namespace halograph::detail
