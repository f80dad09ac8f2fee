#include "support/backends.hpp"

#include "graph/machine/gpus.hpp"
#include "graph/util/environment.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace halograph::test {
namespace {

constexpr std::chrono::seconds patience(120);

std::map<Target, Context>& contexts() {
  static std::map<Target, Context> made;
  return made;
}

/// The first context, which gives StarPU all of this rank's GPUs.
std::optional<Context>& widest() {
  static std::optional<Context> context;
  return context;
}

Context new_context_on(Target target, ContextOptions options) {
  options.backend = context_for(target).backend();
  options.executor = context_for(target).executor();
  options.timeout = patience;
  return Context(options);
}

} // namespace

void end_contexts() {
  contexts().clear();
  widest().reset();
}

const std::string& why_no_gpu() {
  static const std::string reason = []() -> std::string {
    try {
      widest().emplace(ContextOptions{.backend = Backend::cuda, .timeout = patience, .gpus = 0});
      if (!detail::environment("HALOGRAPH_TEST_SEVERAL_GPUS").empty() &&
          detail::find_gpus().visible.size() < 2) {
        return "the cuda backend has no GPU beside the first";
      }
      contexts().emplace(Target::cuda_captured,
                         Context({.backend = Backend::cuda, .timeout = patience}));
      return "";
    } catch (const InvalidArgument& error) {
      return error.what();
    }
  }();
  return reason;
}

const Context& context_for(Target target) {
  why_no_gpu(); // a context on the GPU must be the first
  const ContextOptions options{.backend = target == Target::cpu ? Backend::cpu : Backend::cuda,
                               .executor = Executor::tasks,
                               .timeout = patience};
  return contexts().try_emplace(target, options).first->second;
}

std::vector<int> test_gpus(int count) {
  const std::vector<int>& own = widest().value().placement().gpus; // NOLINT(*-optional-access)
  std::vector<int> ids(static_cast<std::size_t>(count));
  for (std::size_t i = 0; i < ids.size(); ++i) {
    ids[i] = own[i % own.size()];
  }
  return ids;
}

Context OnTarget::context_with(ContextOptions options) {
  return new_context_on(GetParam(), std::move(options));
}

void OnTarget::SetUp() {
  if (GetParam() != Target::cpu && !why_no_gpu().empty()) {
    GTEST_SKIP() << why_no_gpu();
  }
}

Context OnPolicy::forced(ContextOptions options) {
  options.tuning.force = policy();
  return new_context_on(target(), std::move(options));
}

Context OnPolicy::baseline(ContextOptions options) {
  options.tuning.force = policy() == Policy::basic ? Policy::zero_copy : Policy::basic;
  return new_context_on(target(), std::move(options));
}

void OnPolicy::SetUp() {
  if (target() != Target::cpu && !why_no_gpu().empty()) {
    GTEST_SKIP() << why_no_gpu();
  }
  if (const std::string reason = context_for(target()).why_unusable(policy()); !reason.empty()) {
    GTEST_SKIP() << "the policy " << to_string(policy()) << ' ' << reason;
  }
}

void OnAllTargets::SetUp() {
  if (!why_no_gpu().empty()) {
    GTEST_SKIP() << why_no_gpu();
  }
}

void PrintTo(Target target, std::ostream* out) {
  *out << std::array{"cpu", "cuda_tasks", "cuda_captured"}[static_cast<std::size_t>(target)];
}

void PrintTo(const TargetAndPolicy& both, std::ostream* out) {
  std::string name(to_string(both.policy));
  std::ranges::replace(name, '-', '_');
  *out << testing::PrintToString(both.target) << '_' << name;
}

std::vector<TargetAndPolicy> every_target_and_policy() {
  std::vector<TargetAndPolicy> all;
  for (const Target target : {Target::cpu, Target::cuda_tasks, Target::cuda_captured}) {
    for (const Policy policy : all_policies) {
      all.push_back({target, policy});
    }
  }
  return all;
}

ScratchFolder::ScratchFolder(const Context& context) : owner_(context.rank() == 0) {
  std::string name = std::filesystem::temp_directory_path() / "halograph-test-XXXXXX";
  if (owner_ && ::mkdtemp(name.data()) == nullptr) {
    throw Error("cannot make " + name);
  }
  MPI_Bcast(name.data(), static_cast<int>(name.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  MPI_Barrier(MPI_COMM_WORLD);
  if (owner_) {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
}

std::filesystem::path shared_data(const std::string& name) {
  const std::string given = detail::environment("HALOGRAPH_TEST_DATA");
  return std::filesystem::path(given.empty() ? HALOGRAPH_SOURCE_DIR "/../shared" : given) / "data" /
         name;
}

} // namespace halograph::test
