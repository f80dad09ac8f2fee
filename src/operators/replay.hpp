#pragma once

#include <halograph/fields/vector.hpp>
#include <halograph/graph/program.hpp>

#include <functional>
#include <vector>

namespace halograph::detail {

/// A program over slots, for calls that give other vectors each time.
class Replay {
public:
  using Vectors = std::vector<Vector>;

  /// `record` gets a slot for each of `like`.
  Replay(const Vectors& like, const std::function<void(Program&, const Vectors&)>& record)
      : program_(like[0].lattice().context()) {
    for (const Vector& vector : like) {
      slots_.push_back(Vector::slot(vector.lattice(), vector.shape()));
    }
    record(program_, slots_);
  }

  void launch(const Vectors& values) {
    std::vector<Binding> bindings;
    bindings.reserve(slots_.size());
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      bindings.push_back(slots_[i].bind(values[i]));
    }
    program_.launch(bindings);
  }

private:
  Vectors slots_;
  Program program_;
};

} // namespace halograph::detail
