#pragma once

#include <halograph/operators/apply_options.hpp>
#include <halograph/operators/linear_operator.hpp>

#include <functional>
#include <map>
#include <tuple>
#include <vector>

namespace halograph::detail {

/// A program over slots, for calls that give other vectors each time.
class Replay {
public:
  using Vectors = std::vector<Vector>;

  using Record = std::function<void(Program&, const Vectors& slots)>;

  /// `record` gets a slot for each of `like`.
  Replay(const Vectors& like, const Record& record) : program_(like[0].lattice().context()) {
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

/// Those of an operator, each recorded on first use.
class Replays {
public:
  /// The options and the shape of the first vector tell them apart.
  void launch(const ApplyOptions& options, const Replay::Vectors& vectors,
              const Replay::Record& record) {
    const VectorShape& shape = vectors[0].shape();
    replays_.try_emplace({options, shape.parity, shape.sources}, vectors, record)
        .first->second.launch(vectors);
  }

private:
  std::map<std::tuple<ApplyOptions, Parity, int>, Replay> replays_;
};

} // namespace halograph::detail
