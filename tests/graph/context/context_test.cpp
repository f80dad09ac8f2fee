// Tests that need a process to themselves. Each death test runs its statement in a new one.

#include "graph/machine/topology.hpp"
#include "graph/starpu/calibration_folder.hpp"
#include "graph/transport/halo_exchange.hpp"
#include "graph/util/environment.hpp"
#include "support/affine.hpp"
#include "support/leaks.hpp"
#include "support/systems.hpp"

#include <sched.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <future>
#include <iostream>
#include <thread>

// NOLINTBEGIN(concurrency-mt-unsafe)

namespace halograph::test {
namespace {

namespace fs = std::filesystem;

/// GoogleTest keeps quiet in a death test's process, so this prints the failures.
[[noreturn]] void run_and_exit(void (*body)()) {
  body();
  const auto& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int i = 0; i < result.total_part_count(); ++i) {
    std::cerr << result.GetTestPartResult(i);
  }
  std::exit(result.Failed() ? 1 : 0);
}

class FreshProcess : public testing::Test {
protected:
  void SetUp() override { testing::GTEST_FLAG(death_test_style) = "threadsafe"; }

  /// Runs `body` in a new process, which must end normally with no failure and no output.
  static void expect_clean(void (*body)()) {
    EXPECT_EXIT(run_and_exit(body), testing::ExitedWithCode(0), "^$");
  }
};

void expect_working(const Context& context) {
  const Buffer buffer(context, sizeof(std::int64_t));
  Program program(context);
  program.add(affine_codelet(buffer, buffer, 1, 42));
  program.submit();
  std::int64_t value = 0;
  buffer.read(std::span(&value, 1));
  EXPECT_EQ(value, 42);
}

TEST_F(FreshProcess, ContextsComeAndGo) {
  expect_clean([] {
    for (int workers = 1; workers <= 3; ++workers) {
      const Context first({.cpu_workers = workers});
      EXPECT_EQ(first.cpu_workers(), workers);
      expect_working(Context({.backend = Backend::cpu}));
      expect_working(first);
    }
  });
}

TEST_F(FreshProcess, ALoneWorkerIsSparedALaunchUnlessTasksAreAskedFor) {
  expect_clean([] {
    const auto tasks_of = [](Executor executor, bool launches) {
      const Context context({.backend = Backend::cpu, .executor = executor, .cpu_workers = 1});
      const Buffer buffer(context, sizeof(std::int64_t));
      Program failing(context);
      failing.add({.name = "failing",
                   .accesses = {{buffer, Mode::write}},
                   .cpu = [](const Operands&, Range) { throw Error("a codelet has failed"); }});
      failing.add(affine_codelet(buffer, buffer, 0, 5));
      failing.launch();
      EXPECT_EQ(message_of<Error>([&] { context.wait(); }), "a codelet has failed");

      Program program(context);
      program.add(affine_codelet(buffer, buffer, 2, 1));
      program.submit();
      const std::int64_t before = context.counters().tasks;
      launches ? program.launch() : program.submit();
      std::int64_t value = 0;
      buffer.read(std::span(&value, 1));
      EXPECT_EQ(value, 23);
      return context.counters().tasks - before;
    };
    EXPECT_EQ(tasks_of(Executor::automatic, true), 0);
    EXPECT_EQ(tasks_of(Executor::automatic, false), 1);
    EXPECT_EQ(tasks_of(Executor::tasks, true), 1);
  });
}

TEST_F(FreshProcess, ACallerThatOpenMpHasPinnedGetsTheCoresOfItsOtherThreads) {
  if (detail::Topology().bound_cores().count() < 2) {
    GTEST_SKIP() << "it takes two cores";
  }
  expect_clean([] {
    const std::vector<int> cores = detail::numbers_of(detail::Topology().bound_cores());
    std::async(std::launch::async, [&] {
      cpu_set_t one{};
      CPU_SET(cores[0], &one);
      ASSERT_EQ(::sched_setaffinity(0, sizeof one, &one), 0);
      const Context context({.backend = Backend::cpu});
      EXPECT_EQ(context.placement().cores, cores);
      EXPECT_EQ(::sched_getcpu(), cores[0]);
    }).get();
  });
}

TEST_F(FreshProcess, TasksMayRunWhileTheProcessExits) {
  expect_clean([] {
    static const Context context({.backend = Backend::cpu});
    const auto work = [] {
      const Twins m = shifted_twins(Lattice(context, {2, 2, 2, 2}), {.n = 4}, 2);
      const auto v = random_vectors(m.ours.lattice(), m.ours.shape(), 2, 1);
      Solver(m.ours).solve(v[0], v[1]);
      if (!(plain_residual(m.plain, v[0], v[1]) <= 1e-10)) {
        std::abort();
      }
    };
    ASSERT_EQ(std::atexit(work), 0); // after the end of any static object that the first call makes
    work();
  });
}

TEST_F(FreshProcess, ThreadsUseAContextEachAtOnce) {
  expect_clean([] {
    const std::array contexts{Context(), Context({.executor = Executor::tasks}), Context()};
    std::vector<std::jthread> threads;
    threads.reserve(contexts.size());
    for (const Context& context : contexts) {
      threads.emplace_back([&context] {
        const Lattice lattice(context, {2, 2, 2, 2}, {.self_halo = true});
        for (int i = 0; i < 5; ++i) {
          const Twins m = shifted_twins(lattice, {.n = 4}, 2 + i);
          const auto v = random_vectors(lattice, m.ours.shape(), 2, 1);
          Solver(m.ours, SchurOperator(m.ours)).solve(v[0], v[1]);
          EXPECT_LE(plain_residual(m.plain, v[0], v[1]), 1e-10);
        }
      });
    }
  });
}

TEST_F(FreshProcess, NoWritableHomeIsNeeded) {
  expect_clean([] {
    ::setenv("HOME", "/dev/null", 1); // not even root can make a folder there
    ::unsetenv("XDG_CACHE_HOME");
    expect_working(Context());
  });
}

TEST_F(FreshProcess, TheEnvironmentAndSignalHandlersAreLeftAlone) {
  expect_clean([] {
    int level = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level); // which has handlers of its own
    constexpr std::array signals{SIGINT, SIGSEGV, SIGABRT};
    for (const int number : signals) {
      std::signal(number, SIG_IGN);
    }
    {
      const Context context;
      EXPECT_EQ(std::getenv("STARPU_SILENT"), nullptr);
      EXPECT_EQ(std::getenv("STARPU_HOME"), nullptr);
      for (const int number : signals) {
        EXPECT_EQ(std::signal(number, SIG_DFL), SIG_IGN) << number;
      }
    }
    MPI_Finalize();
  });
}

TEST_F(FreshProcess, TheCallerMayStartMpiAndFinaliseItFirst) {
  expect_clean([] {
    int level = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level);
    const Context context(MPI_COMM_SELF);
    expect_working(context);
    MPI_Finalize();
  });
}

TEST_F(FreshProcess, AfterPlainMpiInitOnlyTheMainThreadMayMakeAContext) {
  expect_clean([] {
    MPI_Init(nullptr, nullptr);
    std::thread([] {
      EXPECT_THAT(message_of([] { return Context(); }), HasSubstr("thread that started MPI"));
    }).join();
    expect_working(Context());
    MPI_Finalize();
  });
}

TEST_F(FreshProcess, AMessageThatNeverComesEndsInATimeoutThatNamesTheRank) {
  expect_clean([] {
    [[maybe_unused]] const MayLeak dead_context; // which frees nothing that a task may still touch
    const Context context({.timeout = std::chrono::seconds(2)});
    Program program(context);
    const detail::HaloExchange exchange(context, {.sends = {}, .receives = {{0, 1, 8}}}, {});
    exchange.record_send(program);
    exchange.record_wait(program);
    EXPECT_THAT(message_of<Timeout>([&] {
                  program.launch();
                  context.wait();
                }),
                HasSubstr("rank 0"));
    EXPECT_THAT(message_of<Timeout>([&] { program.submit(); }), HasSubstr("dead"));
  });
}

TEST_F(FreshProcess, BadOptionsAreRefused) {
  expect_clean([] {
    const auto refusal = [](const ContextOptions& options) {
      return message_of([&] { return Context(options); });
    };
    EXPECT_THAT(refusal({.backend = Backend::cpu, .executor = Executor::captured}),
                HasSubstr("captured"));
    EXPECT_THAT(refusal({.cpu_workers = -1}), HasSubstr("cpu_workers"));
    EXPECT_THAT(refusal({.gpus = 9}), HasSubstr("8 GPUs"));
    EXPECT_THAT(refusal({.trace = "/dev/null/trace"}),
                HasSubstr("/dev/null/trace is not a folder"));
    EXPECT_THAT(refusal({.timeout = {}}), HasSubstr("timeout"));
    EXPECT_THAT(message_of([] { return Context(MPI_COMM_NULL); }), HasSubstr("MPI_COMM_NULL"));
  });
}

// test_tools.py runs this under a launcher, and reads the trace.
TEST(TracedDriver, AppliesAnOperator) {
  const std::string folder = detail::environment("HALOGRAPH_TEST_TRACE");
  if (folder.empty()) {
    GTEST_SKIP() << "it takes HALOGRAPH_TEST_TRACE";
  }
  const Context context({.backend = Backend::cpu, .trace = folder});
  EXPECT_LE(application_error(random_twins({context, {2, 2, 2, 4}}, {.n = 4})), 1e-14);
}

TEST_F(FreshProcess, OnlyTheFirstContextIsTracedAndLaterOnesLeaveItsTraceAlone) {
  expect_clean([] {
    std::string folder = fs::temp_directory_path() / "halograph-test-XXXXXX";
    ASSERT_NE(::mkdtemp(folder.data()), nullptr);
    const fs::path trace = fs::path(folder) / "prof_file_halograph_0";
    expect_working(Context({.trace = folder}));
    const std::uintmax_t size = fs::file_size(trace);
    EXPECT_THAT(message_of([&] { return Context({.trace = folder}); }), HasSubstr("first context"));
    expect_working(Context());
    EXPECT_EQ(fs::file_size(trace), size);
    fs::remove_all(folder);
  });
}

TEST_F(FreshProcess, CalibrationFoldersAreExclusiveKeptWhenFinishedAndEmptiedWhenNot) {
  expect_clean([] {
    const ScratchFolder cache{Context({.backend = Backend::cpu})};
    ::setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);
    fs::path first;
    {
      const detail::CalibrationFolder held("test");
      first = held.path();
      std::ofstream(first / "bus") << "measured";
      EXPECT_NE(detail::CalibrationFolder("test").path(), first);
    }
    EXPECT_TRUE(fs::exists(detail::CalibrationFolder("test").path() / "bus"));
    fs::remove(first / "finished"); // as after a kill
    EXPECT_TRUE(fs::is_empty(detail::CalibrationFolder("test").path()));
  });
}

} // namespace
} // namespace halograph::test

// NOLINTEND(concurrency-mt-unsafe)
