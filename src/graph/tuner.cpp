#include "graph/tuner.hpp"

#include "graph/program_state.hpp"
#include "graph/trace.hpp"

#include <algorithm>
#include <cmath>

namespace halograph::detail {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Times candidates. Every figure is the slowest rank's, so all ranks decide alike.
class Race {
public:
  Race(const Context& context, const Contest& contest) : context_(&context), contest_(&contest) {}

  /// Fits the length of the timed chains to `first`, and gives its rough time.
  double calibrate(const Candidate& first) {
    constexpr double chain_seconds = 200e-6; // some twenty launches' worth
    constexpr int longest_chain = 32;
    const double once = time(first, 1, HUGE_VAL);
    length_ = static_cast<int>(std::clamp(chain_seconds / once, 1.0, 1.0 * longest_chain));
    return once;
  }

  /// The least time of one step in up to `repeats` runs, or infinity if memory runs out. It stops
  /// early for a candidate that is far behind `best`.
  double time(const Candidate& candidate, int repeats, double best) const {
    Program chain(*context_);
    if (!contest_->communicates) {
      Internals::of(chain).set_executor(Executor::captured);
    }
    try {
      candidate.record(chain, length_);
    } catch (const OutOfMemory&) {
      return HUGE_VAL;
    }
    double least = run(chain); // with the capture
    for (int i = 0; i < repeats && has_time_for(least); ++i) {
      least = std::min(least, run(chain));
      if (least / length_ > 1.5 * best) {
        break;
      }
    }
    return least / length_;
  }

  [[nodiscard]] bool has_time_for(double seconds) const {
    return slowest(seconds_since(start_)) + seconds < contest_->budget.count();
  }

private:
  [[nodiscard]] double slowest(double seconds) const {
    return std::ranges::max(Internals::of(*context_).communicator().gather(seconds));
  }

  double run(Program& chain) const {
    const Clock::time_point start = Clock::now();
    chain.launch();
    context_->wait();
    return slowest(seconds_since(start));
  }

  const Context* context_;
  const Contest* contest_;
  Clock::time_point start_ = Clock::now();
  int length_ = 1;
};

/// The seconds of a step of each candidate that there was time and memory for.
std::map<std::size_t, double> measure(const Context& context, const Contest& contest,
                                      std::span<const Candidate> candidates) {
  constexpr int repeats = 3;
  Race race(context, contest);
  std::map<std::size_t, double> times;
  double best = race.calibrate(candidates[0]);
  if (std::isinf(best)) {
    return {};
  }
  times[0] = best;
  const auto enter = [&](std::size_t i) {
    if (const double seconds = race.time(candidates[i], repeats, best); std::isfinite(seconds)) {
      double& least = times.try_emplace(i, seconds).first->second;
      least = std::min(least, seconds);
      best = std::min(best, seconds);
    }
  };
  // A warm-up and a run of this candidate, and of the first, which is timed again at the end: by
  // then the device's clock is up.
  for (std::size_t i = 1; i < candidates.size() && race.has_time_for(4 * best); ++i) {
    enter(i);
  }
  if (times.size() > 1) {
    enter(0);
  }
  return times;
}

} // namespace

std::size_t Tuner::choose(const Context& context, Contest contest,
                          std::span<const Candidate> candidates) {
  if (!measures_ || candidates.size() == 1) {
    return 0;
  }
  const auto place_of = [&](const std::string& name) {
    return static_cast<std::size_t>(std::ranges::find(candidates, name, &Candidate::name) -
                                    candidates.begin());
  };
  TuningKey& key = contest.key;
  key.insert(platform_.begin(), platform_.end());
  if (contest.communicates) {
    key.insert(network_.begin(), network_.end());
  }
  const auto [known, is_new] = chosen_.try_emplace(key);
  std::string& choice = known->second;
  if (is_new) {
    choice = Internals::of(context).communicator().broadcast(
        context.rank() == 0 ? cache_.find(key).value_or("") : "", 0);
  }
  if (place_of(choice) < candidates.size()) {
    return place_of(choice);
  }

  context.wait();
  const Annotation annotation("tune");
  const TracePause pause(Internals::of(context).runtime());
  const Clock::time_point start = Clock::now();
  const std::map<std::size_t, double> times = measure(context, contest, candidates);
  ++contests_;
  seconds_ += seconds_since(start);
  if (times.empty()) {
    return 0;
  }
  constexpr double clear_gain = 0.98;
  const auto [fastest, seconds] =
      *std::ranges::min_element(times, {}, [](const auto& entry) { return entry.second; });
  choice = candidates[seconds < clear_gain * times.at(0) ? fastest : 0].name;
  if (context.rank() == 0) {
    std::map<std::string, double> microseconds;
    for (const auto& [i, taken] : times) {
      microseconds[candidates[i].name] = std::round(taken * 1e8) / 100;
    }
    cache_.keep(key, choice, microseconds);
  }
  return place_of(choice);
}

} // namespace halograph::detail
