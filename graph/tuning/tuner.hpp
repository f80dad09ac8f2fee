#pragma once

#include "graph/tuning/tuning_cache.hpp"

#include <halograph/graph/program.hpp>

#include <chrono>
#include <functional>
#include <span>

namespace halograph::detail {

/// One way to do something.
struct Candidate {
  std::string name;
  /// Records it `times` in a row, on data that nobody needs. Collective; may throw `OutOfMemory`.
  std::function<void(Program&, int times)> record;
};

struct TuningProblem {
  TuningKey key;
  /// Whether the candidates move no halos. A GPU then times them as graphs under either executor,
  /// and the choice holds for any ranks and policies.
  bool kernels_only;
  std::chrono::duration<double> budget; ///< after which no further candidate is tried
};

/// Chooses by measurement, alike on all ranks, and remembers its choices.
class Tuner {
public:
  /// `platform` is part of every key, and `network` of those that are not for kernels only.
  Tuner(const TuningOptions& options, TuningKey platform, TuningKey network)
      : measures_(options.measure.value_or(true)), cache_(options.cache),
        platform_(std::move(platform)), network_(std::move(network)) {}

  [[nodiscard]] bool measures() const { return measures_; }

  /// The place of the fastest. The first is the fixed rule's choice, which stands unless another is
  /// clearly faster, and the others follow by promise. Collective.
  [[nodiscard]] std::size_t choose(const Context& context, TuningProblem problem,
                                   std::span<const Candidate> candidates);

  [[nodiscard]] std::int64_t tunings() const { return tunings_; }
  [[nodiscard]] double seconds() const { return seconds_; }

private:
  bool measures_;
  TuningCache cache_;
  TuningKey platform_;
  TuningKey network_;
  std::map<TuningKey, std::string> chosen_; ///< since the cache may keep nothing
  std::int64_t tunings_ = 0;
  double seconds_ = 0;
};

} // namespace halograph::detail
