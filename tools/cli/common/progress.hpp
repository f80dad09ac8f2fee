#pragma once

#include "common/session.hpp"

#include <unistd.h>

#include <iostream>

namespace halograph::cli {

/// What rank 0 is at, on standard error. A terminal has one line that is rewritten; a log gets each
/// stage, and of a solve a line a second.
class ProgressLine {
public:
  /// With --json, it keeps quiet until the run has proved long.
  ProgressLine(const Context& context, const Common& common)
      : speaks_(context.rank() == 0), quiet_until_(common.json ? 5 : 0) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  void stage(const std::string& line) {
    if (speaks_ && clock_.seconds() >= quiet_until_) {
      std::cerr << (on_terminal_ ? erase + line : line + "\n");
      shown_ = true;
    }
    next_ = clock_.seconds() + (on_terminal_ ? 0.05 : 1);
  }

  void show(const SolveProgress& progress) {
    if (progress.iterations == 0 || clock_.seconds() >= next_) {
      stage("iteration " + std::to_string(progress.iterations) + ": residual " +
            rounded(progress.residual));
    }
  }

  /// For `SolverOptions::progress`. This must outlive the solver.
  [[nodiscard]] std::function<void(const SolveProgress&)> of_solves() {
    if (!speaks_) {
      return {};
    }
    return [this](const SolveProgress& now) { show(now); };
  }

  void warn(const std::string& line) {
    clear();
    if (speaks_) {
      std::cerr << "halograph: warning: " + line + "\n";
    }
    warnings_.push_back(line);
  }

  /// For a report.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  /// Before anything is printed.
  void clear() {
    if (std::exchange(shown_, false) && on_terminal_) {
      std::cerr << erase;
    }
  }

private:
  static constexpr const char* erase = "\r\033[K";

  bool speaks_;
  double quiet_until_;
  bool on_terminal_ = ::isatty(STDERR_FILENO) != 0;
  bool shown_ = false;
  Stopwatch clock_;
  double next_ = 0;
  std::vector<std::string> warnings_;
};

} // namespace halograph::cli
