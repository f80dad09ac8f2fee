#include "graph/context/parts.hpp"
#include "graph/tuning/tuner.hpp"
#include "graph/util/text.hpp"
#include "support/delay.hpp"
#include "support/fields.hpp"

#include <nlohmann/json.hpp>

#include <fstream>

namespace halograph::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

class Tuning : public OnTarget {
protected:
  void SetUp() override {
    OnTarget::SetUp();
    if (!IsSkipped()) {
      folder_ = std::make_unique<ScratchFolder>(context());
    }
  }

  [[nodiscard]] fs::path cache() const { return folder_->path() / "cache"; }

  [[nodiscard]] Context tuning(TuningOptions options = {}) const {
    options.measure = true;
    options.cache = options.cache.empty() ? cache() : options.cache;
    return context_with({.tuning = options});
  }

  /// The choices that a new operator has to measure. Its result must be right.
  static std::int64_t tunings_in(const Context& context, const CoarseOptions& options = {.n = 4},
                                 int extent = 2) {
    const std::int64_t before = context.counters().tunings;
    const Twins m =
        random_twins({context, {2, 2, extent, 2 * context.size()}, {.self_halo = true}}, options);
    EXPECT_LE(application_error(m), tolerance_of(options));
    const HaloRoute route = m.ours.route();
    EXPECT_THAT(context.policies(), testing::Contains(route.policy));
    context.require_same("routes", detail::concat(to_string(route.policy), to_string(route.form)));
    return context.counters().tunings - before;
  }

  /// Has rank 0 rewrite every file of the cache.
  void spoil(const std::function<std::string(const std::string&)>& change) const {
    context().collectively([&] {
      if (context().rank() == 0) {
        for (const fs::directory_entry& entry : fs::directory_iterator(cache())) {
          std::ostringstream text;
          text << std::ifstream(entry.path()).rdbuf();
          std::ofstream(entry.path()) << change(text.str());
        }
      }
    });
  }

private:
  std::unique_ptr<ScratchFolder> folder_;
};

INSTANTIATE_TEST_SUITE_P(, Tuning, every_target(), testing::PrintToStringParamName());
HALOGRAPH_SUITE_ON_POLICIES(TuningByPolicy);

TEST_P(Tuning, TheCandidateThatIsFastestOnItsSlowestRankWins) {
  const Context context = tuning();
  const Buffer buffer(context, 8);
  const auto slow_on = [&](int rank) {
    return [&, rank](Program& program, int times) {
      for (int i = 0; i < times; ++i) {
        program.add(delay_codelet(buffer, context.rank() == rank ? 100ms : 0ms));
      }
    };
  };
  const std::array<detail::Candidate, 4> candidates{
      {{"first", slow_on(0)},
       {"last", slow_on(ranks() - 1)},
       {"greedy", [](Program&, int) { throw OutOfMemory("no room"); }},
       {"none", slow_on(-1)}}};
  const auto choice = [&](const char* key, std::chrono::seconds budget) {
    return detail::tuner_of(context).choose(
        context, {.key = {{"test", key}}, .kernels_only = false, .budget = budget}, candidates);
  };
  EXPECT_EQ(choice("ample", 100s), 3U);
  EXPECT_EQ(choice("no time", 0s), 0U);
}

TEST_P(Tuning, AChoiceIsMeasuredOnceForEachKey) {
  const Context first = tuning();
  EXPECT_GT(tunings_in(first), 0);
  EXPECT_EQ(tunings_in(first), 0);
  const Context second = tuning();
  EXPECT_EQ(tunings_in(second), 0);
  EXPECT_GT(tunings_in(second, {.n = 6}), 0);
  EXPECT_GT(tunings_in(second, {.n = 4}, 4), 0);
  EXPECT_GT(tunings_in(second, {.n = 4, .precision = Precision::f32}), 0);
  EXPECT_GT(tunings_in(second, {.n = 4, .precision = Precision::f32, .halo = Precision::i8}), 0);
}

TEST_P(Tuning, AnotherEnabledSetIsTunedAnewAndKeptBeside) {
  for (const bool known : {false, true}) {
    for (const TuningOptions& set : {TuningOptions{},
                                     {.disable = {Policy::peer}},
                                     {.enable = {Policy::basic, Policy::zero_copy_read}}}) {
      EXPECT_EQ(tunings_in(tuning(set)) == 0, known);
    }
  }
}

TEST_P(Tuning, ADamagedOrForeignCacheCostsARetuneAndIsMended) {
  using Change = std::function<std::string(const std::string&)>;
  const auto with = [](const char* pointer, const nlohmann::json& value) -> Change {
    return [=](const std::string& text) {
      auto entry = nlohmann::json::parse(text, nullptr, false);
      if (entry.is_object()) {
        entry[nlohmann::json::json_pointer(pointer)] = value;
      }
      return entry.dump();
    };
  };
  const TuningOptions few{.force = Policy::zero_copy};
  tunings_in(tuning(few));
  for (const Change& change :
       {with("/version", 2), with("/key/device", "abacus"), with("/choice", "carrier pigeon"),
        with("/choice", 7), Change([](const std::string&) { return "[\"another program's\"]"; }),
        Change([](const std::string& text) { return text.substr(0, text.size() / 2); }),
        Change([](const std::string&) { return std::string(100'000, '['); })}) {
    spoil(change);
    EXPECT_GT(tunings_in(tuning(few)), 0);
    EXPECT_EQ(tunings_in(tuning(few)), 0);
    context().collectively([&] { fs::remove_all(context().rank() == 0 ? cache() : fs::path()); });
    tunings_in(tuning(few));
  }
}

TEST_P(Tuning, ACacheThatCannotBeWrittenCostsARetuneInEachContext) {
  for (int i = 0; i < 2; ++i) {
    const Context context = tuning({.cache = "/dev/null/cache"}); // not even by root
    EXPECT_GT(tunings_in(context), 0);
    EXPECT_EQ(tunings_in(context), 0);
  }
}

TEST_P(TuningByPolicy, OneCacheGivesTheSameBitsAndChangesNoInput) {
  const ScratchFolder cache(context_for(target()));
  const auto result_in = [](const Context& context) {
    const Lattice lattice(context, {4, 4, 2, 2 * ranks()}, {.self_halo = true});
    const Twins m = random_twins(lattice, {.n = 12, .form = Form::split});
    const auto v = random_vectors(lattice, m.ours.shape(), 3, 1);
    const auto before = std::pair(gathered(v[0]), gathered(v[1]));
    Program program(context);
    m.ours.record(program, v[1], v[0]);
    m.ours.record_adjoint(program, v[2], v[1]);
    EXPECT_EQ(std::pair(gathered(v[0]), gathered(v[1])), before);
    program.launch();
    EXPECT_LE(application_error(m), 1e-14);
    return gathered(v[2]);
  };
  const ContextOptions options{.tuning = {.measure = true, .cache = cache.path()}};
  const Values expected = result_in(baseline(options));
  EXPECT_EQ(result_in(forced(options)), expected);
}

TEST_P(Tuning, WhenOffNothingIsMeasuredOrWritten) {
  EXPECT_EQ(tunings_in(context_with({.tuning = {.measure = false, .cache = cache()}})), 0);
  EXPECT_FALSE(fs::exists(cache()));
}

} // namespace
} // namespace halograph::test
