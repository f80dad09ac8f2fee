#pragma once

// Runs a test on each way of computing. Every test also runs under mpirun, on all ranks at once.

#include <gtest/gtest.h>
#include <halograph/halograph.hpp>

#include <filesystem>
#include <string>

namespace halograph::test {

enum class Target : std::uint8_t { cpu, cuda_tasks, cuda_captured };

/// Why there is no GPU to test on; empty if there is one.
const std::string& why_no_gpu();

/// Made on first use, and kept until the tests end.
const Context& context_for(Target target);
void end_contexts();

/// This rank's GPUs in turn, which on a machine with one is that one each time.
std::vector<int> test_gpus(int count);

/// A test that is skipped, with the reason, on a target that is not there.
class OnTarget : public testing::TestWithParam<Target> {
protected:
  void SetUp() override;
  [[nodiscard]] static const Context& context() { return context_for(GetParam()); }
  [[nodiscard]] static int ranks() { return context().size(); }

  /// A new context on the target.
  [[nodiscard]] static Context context_with(ContextOptions options);
};

struct TargetAndPolicy {
  Target target;
  Policy policy;
};

/// A test that is skipped, with the reason, if its target is not there or cannot use its policy.
class OnPolicy : public testing::TestWithParam<TargetAndPolicy> {
protected:
  void SetUp() override;
  [[nodiscard]] static Target target() { return GetParam().target; }
  [[nodiscard]] static Policy policy() { return GetParam().policy; }
  [[nodiscard]] static int ranks() { return context_for(target()).size(); }

  /// A new context on the target that forces the policy.
  [[nodiscard]] static Context forced(ContextOptions options = {});

  /// One to compare with. It forces `basic`, or `zero_copy` in the test of `basic` itself.
  [[nodiscard]] static Context baseline(ContextOptions options = {});
};

/// A test that compares the targets.
class OnAllTargets : public testing::Test {
protected:
  void SetUp() override;
};

// NOLINTBEGIN(readability-identifier-naming)
void PrintTo(Target target, std::ostream* out);
void PrintTo(const TargetAndPolicy& both, std::ostream* out);
// NOLINTEND(readability-identifier-naming)

inline auto every_target() {
  return testing::Values(Target::cpu, Target::cuda_tasks, Target::cuda_captured);
}

std::vector<TargetAndPolicy> every_target_and_policy();

// NOLINTBEGIN(bugprone-macro-parentheses): it is a name

/// Defines a suite that runs on each target, as in `Suite.Test/cpu`.
#define HALOGRAPH_SUITE_ON_TARGETS(Suite)                                                          \
  using Suite = OnTarget;                                                                          \
  INSTANTIATE_TEST_SUITE_P(, Suite, every_target(), testing::PrintToStringParamName())

/// The same for what only one target can show.
#define HALOGRAPH_SUITE_ON(Suite, target)                                                          \
  using Suite = OnTarget;                                                                          \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(target), testing::PrintToStringParamName())

/// The same for each policy on each target, as in `Suite.Test/cpu_zero_copy`.
#define HALOGRAPH_SUITE_ON_POLICIES(Suite)                                                         \
  using Suite = OnPolicy;                                                                          \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(every_target_and_policy()),                  \
                           testing::PrintToStringParamName())

// NOLINTEND(bugprone-macro-parentheses)

/// A folder that all ranks see, removed with this object. Collective.
class ScratchFolder {
public:
  explicit ScratchFolder(const Context& context);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
  std::filesystem::path path_;
  bool owner_;
};

/// A path under $HALOGRAPH_TEST_DATA/data, which is ../shared/data by default. It may not exist.
std::filesystem::path shared_data(const std::string& name);

/// The message of the `Exception` that `action` throws; it is a test failure if it throws none.
template <class Exception = InvalidArgument, class Action>
std::string message_of(Action action) {
  try {
    action();
  } catch (const Exception& error) {
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return "";
}

} // namespace halograph::test
