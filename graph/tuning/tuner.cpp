#include "graph/tuning/tuner.hpp"

#include "graph/context/parts.hpp"
#include "graph/machine/gpus.hpp"
#include "graph/program/recorder.hpp"
#include "graph/starpu/trace.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace halograph::detail {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Times candidates. Every figure is the slowest rank's, so all ranks decide alike.
class CandidateTimer {
public:
  CandidateTimer(const Context& context, const TuningProblem& problem)
      : context_(&context), problem_(&problem) {}

  /// Fits the length of the timed chains to `first`. False if memory runs out.
  [[nodiscard]] bool calibrate(const Candidate& first) {
    constexpr double chain_seconds = 200e-6; // some twenty launches' worth
    constexpr int longest_chain = 32;
    std::optional<Program> chain = record(first);
    if (!chain) {
      return false;
    }
    lap_ = run(*chain);
    if (has_time_for(1)) {
      lap_ = run(*chain);
    }
    length_ = static_cast<int>(std::clamp(chain_seconds / lap_, 1.0, 1.0 * longest_chain));
    return true;
  }

  /// The least time of one step in a few runs after a warm-up, or infinity if memory runs out. It
  /// stops early for a candidate that is far behind `best`.
  [[nodiscard]] double time(const Candidate& candidate, double best) {
    constexpr int repeats = 3;
    std::optional<Program> chain = record(candidate);
    if (!chain) {
      return HUGE_VAL;
    }
    run(*chain);
    lap_ = run(*chain);
    for (int i = 1; i < repeats && lap_ / length_ < 1.5 * best && has_time_for(3); ++i) {
      lap_ = std::min(lap_, run(*chain));
    }
    return lap_ / length_;
  }

  /// For so many runs like the last.
  [[nodiscard]] bool has_time_for(int laps) const {
    return slowest(seconds_since(start_)) + laps * lap_ < problem_->budget.count();
  }

private:
  [[nodiscard]] std::optional<Program> record(const Candidate& candidate) const {
    const bool as_graphs = problem_->kernels_only && context_->backend() == Backend::cuda;
    Program chain = program_for(*context_, as_graphs ? Executor::captured : context_->executor());
    try {
      candidate.record(chain, length_);
    } catch (const OutOfMemory&) {
      return std::nullopt;
    }
    return chain;
  }

  [[nodiscard]] double slowest(double seconds) const {
    return std::ranges::max(communicator_of(*context_).gather(seconds));
  }

  double run(Program& chain) const {
    const Clock::time_point start = Clock::now();
    chain.launch();
    context_->wait();
    return slowest(seconds_since(start));
  }

  const Context* context_;
  const TuningProblem* problem_;
  Clock::time_point start_ = Clock::now();
  int length_ = 1;
  double lap_ = 0;
};

using Times = std::map<std::size_t, double>;

/// The seconds of a step of each candidate that there was time for; nothing if memory is short.
std::optional<Times> measure(const Context& context, const TuningProblem& problem,
                             std::span<const Candidate> candidates) {
  CandidateTimer timer(context, problem);
  if (!timer.calibrate(candidates[0])) {
    return std::nullopt;
  }
  Times times;
  double best = HUGE_VAL;
  const auto enter = [&](std::size_t i) {
    if (const double seconds = timer.time(candidates[i], best); std::isfinite(seconds)) {
      double& least = times.try_emplace(i, seconds).first->second;
      least = std::min(least, seconds);
      best = std::min(best, seconds);
    }
  };
  for (std::size_t i = 0; i < candidates.size() && timer.has_time_for(4); ++i) {
    enter(i);
  }
  if (times.size() > 1) { // the first had the device's clock still rising
    enter(0);
  }
  return times;
}

std::size_t winner_of(const Times& times) {
  constexpr double clear_gain = 0.98;
  if (!times.contains(0)) {
    return 0;
  }
  const auto [fastest, seconds] = *std::ranges::min_element(times, {}, &Times::value_type::second);
  return seconds < clear_gain * times.at(0) ? fastest : 0;
}

} // namespace

std::size_t Tuner::choose(const Context& context, TuningProblem problem,
                          std::span<const Candidate> candidates) {
  if (!measures_ || candidates.size() == 1) {
    return 0;
  }
  const auto place_of = [&](const std::string& name) {
    return static_cast<std::size_t>(std::ranges::find(candidates, name, &Candidate::name) -
                                    candidates.begin());
  };
  TuningKey& key = problem.key;
  key.insert(platform_.begin(), platform_.end());
  if (!problem.kernels_only) {
    key.insert(network_.begin(), network_.end());
  }
  const auto [known, is_new] = chosen_.try_emplace(key);
  std::string& choice = known->second;
  if (is_new) {
    choice = communicator_of(context).broadcast(
        context.rank() == 0 ? cache_.find(key).value_or("") : "", 0);
  }
  if (place_of(choice) < candidates.size()) {
    return place_of(choice);
  }

  context.wait();
  const Annotation annotation("tune");
  const TracePause pause(runtime_of(context));
  const Clock::time_point start = Clock::now();
  const std::optional<Times> times = measure(context, problem, candidates);
  ++tunings_;
  seconds_ += seconds_since(start);
  if (!times) {
    return 0;
  }
  choice = candidates[winner_of(*times)].name;
  if (context.rank() == 0) {
    std::map<std::string, double> microseconds;
    for (const auto& [i, taken] : *times) {
      microseconds[candidates[i].name] = std::round(taken * 1e8) / 100;
    }
    cache_.keep(key, choice, microseconds);
  }
  return place_of(choice);
}

} // namespace halograph::detail
