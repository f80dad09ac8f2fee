// The library inside a program that has started MPI, and perhaps StarPU or CUDA, by itself. No
// context outlives a test, so these have an executable of their own.

#include "graph/machine/gpus.hpp"
#include "graph/util/environment.hpp"
#include "support/arrays.hpp"

#include <dlfcn.h>
#include <starpu.h>
#include <starpu_mpi.h>

#include <thread>

namespace halograph::test {
namespace {

namespace fs = std::filesystem;

class CallersRuntime : public testing::TestWithParam<Target> {
protected:
  void SetUp() override {
    if (const detail::VisibleGpus found = detail::find_gpus(); on_gpu() && found.visible.empty()) {
      GTEST_SKIP() << "the cuda backend has no GPU: " << found.why_none;
    }
  }

  static bool on_gpu() { return GetParam() != Target::cpu; }

  /// With halos through MPI.
  static ContextOptions options() {
    return {.backend = on_gpu() ? Backend::cuda : Backend::cpu,
            .executor = GetParam() == Target::cuda_captured ? Executor::captured : Executor::tasks,
            .timeout = std::chrono::seconds(60),
            .tuning = {.force = Policy::basic}};
  }

  /// One CPU worker, one for the GPU, and a scheduler that is not the library's choice.
  static starpu_conf configuration() {
    starpu_conf conf{};
    starpu_conf_init(&conf);
    starpu_conf_noworker(&conf);
    conf.ncpus = 1;
    conf.ncuda = on_gpu() ? 1 : 0;
    conf.sched_policy_name = "dmda";
    conf.catch_signals = 0;
    return conf;
  }
};
INSTANTIATE_TEST_SUITE_P(, CallersRuntime, every_target(), testing::PrintToStringParamName());

Twins operator_on(const Context& context) {
  return shifted_twins(Lattice(context, {2, 2, 2, 2 * context.size()}, {.self_halo = true}),
                       {.n = 4}, 4);
}

void expect_working(const Context& context) {
  const Twins m = operator_on(context);
  EXPECT_LE(application_error(m), 1e-14);
  const auto v = random_vectors(m.ours.lattice(), m.ours.shape(), 2, 1);
  EXPECT_EQ(Solver(m.ours, SchurOperator(m.ours), {.tolerance = 1e-4}).solve(v[0], v[1]).status,
            SolveStatus::converged);
}

void expect_callers_task_to_run() {
  static starpu_codelet codelet = [] {
    starpu_codelet made;
    starpu_codelet_init(&made);
    made.cpu_funcs[0] = [](void** /*buffers*/, void* flag) { *static_cast<bool*>(flag) = true; };
    return made;
  }();
  ASSERT_EQ(starpu_is_paused(), 0);
  bool has_run = false;
  starpu_task* task = starpu_task_create();
  task->cl = &codelet;
  task->cl_arg = &has_run;
  task->synchronous = 1;
  EXPECT_EQ(starpu_task_submit(task), 0);
  EXPECT_TRUE(has_run);
}

/// The ranks of `MPI_COMM_WORLD`: this one, and the next and the last in a ring.
std::array<int, 3> ring() {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return {rank, (rank + 1) % size, (rank + size - 1) % size};
}

/// Its receive is pending during `meanwhile`.
void expect_callers_message_to_arrive(void (*meanwhile)()) {
  const auto [rank, next, previous] = ring();
  std::array<int, 2> words{rank, -1};
  std::array<starpu_data_handle_t, 2> handles{};
  for (const int i : {0, 1}) {
    starpu_variable_data_register(&handles[i], STARPU_MAIN_RAM,
                                  reinterpret_cast<uintptr_t>(&words[i]), sizeof(int));
  }
  starpu_mpi_irecv_detached(handles[1], previous, 0, MPI_COMM_WORLD, nullptr, nullptr);
  meanwhile();
  starpu_mpi_isend_detached(handles[0], next, 0, MPI_COMM_WORLD, nullptr, nullptr);
  std::ranges::for_each(handles, starpu_data_unregister);
  EXPECT_EQ(words[1], previous);
}

/// Handles are numbered from the lowest that is free, so a leaked communicator raises this.
MPI_Fint highest_of_new_communicators() {
  std::array<MPI_Comm, 16> made{};
  MPI_Fint highest = 0;
  for (MPI_Comm& comm : made) {
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    highest = std::max(highest, MPI_Comm_c2f(comm));
  }
  for (MPI_Comm& comm : made) {
    MPI_Comm_free(&comm);
  }
  return highest;
}

TEST_P(CallersRuntime, GpuMemoryOfTheCallersSurvivesStarpusFirstCalibration) {
  if (!on_gpu()) {
    GTEST_SKIP() << "only a GPU has memory to lose";
  }
  std::string cache = fs::temp_directory_path() / "halograph-test-XXXXXX";
  ASSERT_NE(::mkdtemp(cache.data()), nullptr);
  detail::EnvironmentDefaults fresh;
  fresh.force("XDG_CACHE_HOME", cache);
  const Bytes bytes(1 << 20, std::byte{7});
  const OwnMemory memory(bytes, 0);
  if (::dlsym(RTLD_DEFAULT, "starpu_bus_can_spare_gpus") != nullptr) {
    expect_working(Context(options()));
  } else { // a StarPU of the system's
    EXPECT_THAT(message_of([] { return Context(options()); }), HasSubstr("may reset the GPUs"));
  }
  EXPECT_TRUE(memory.bytes() == bytes);
  fs::remove_all(cache);
}

TEST_P(CallersRuntime, TheCallersStarpuRunsItsOwnTasksBeforeBetweenAndAfter) {
  starpu_conf conf = configuration();
  ASSERT_EQ(starpu_init(&conf), 0);
  EXPECT_THAT(message_of([] { return Context({.trace = "unused"}); }),
              HasSubstr("its own settings"));
  for (int round = 0; round < 2; ++round) {
    const Context context(options());
    EXPECT_EQ(context.cpu_workers(), 1);
    expect_callers_task_to_run();
    expect_working(context);
    expect_callers_task_to_run();
  }
  expect_callers_task_to_run();

  starpu_pause();
  starpu_pause();
  expect_working(Context(options()));
  starpu_resume();
  EXPECT_NE(starpu_is_paused(), 0);
  starpu_resume();
  expect_callers_task_to_run();
  {
    const Context context(options());
    starpu_shutdown(); // too early, so it is put off
    expect_working(context);
  }
  EXPECT_EQ(starpu_is_initialized(), 0);
}

TEST_P(CallersRuntime, ThreadsShareItsOneWorkerInAnyOrder) {
  starpu_conf conf = configuration();
  ASSERT_EQ(starpu_init(&conf), 0);
  {
    const std::array contexts{Context(options()), Context(options())};
    const auto apply_in = [](const Context& context, bool is_late) {
      const Twins m = operator_on(context);
      const auto v = random_vectors(m.ours.lattice(), m.ours.shape(), 2, a_seed);
      const auto field = reference::field_of(gathered(v[0]));
      m.ours.apply(v[1], v[0]); // which tunes
      context.wait();
      std::this_thread::sleep_for(std::chrono::milliseconds(is_late ? 100 : 0));
      m.ours.apply(v[1], v[0]);
      EXPECT_LT(reference::relative_error(gathered(v[1]), reference::apply(m.plain, field, field)),
                1e-13);
    };
    const bool is_odd = contexts[0].rank() % 2 == 1;
    const std::jthread first(apply_in, contexts[0], is_odd);
    apply_in(contexts[1], !is_odd);
  }
  starpu_shutdown();
}

TEST_P(CallersRuntime, TheCallersStarpuMpiCarriesItsOwnMessagesAndMayBeRestarted) {
  for (int start = 0; start < 2; ++start) {
    starpu_conf conf = configuration();
    ASSERT_EQ(starpu_mpi_init_conf(nullptr, nullptr, 0, MPI_COMM_WORLD, &conf), 0);
    for (int round = 0; round < 2; ++round) {
      expect_callers_message_to_arrive([] { expect_working(Context(options())); });
    }
    starpu_mpi_shutdown();
    EXPECT_EQ(starpu_is_initialized(), 0);
  }
  expect_working(Context(options()));
}

TEST_P(CallersRuntime, TheCallersMessagesPassBetweenOursAndNoneOfOursReachesIt) {
  const auto [rank, next, previous] = ring();
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  int word = -1;
  MPI_Request anything = MPI_REQUEST_NULL;
  MPI_Irecv(&word, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &anything);
  const Context context(comm, options());
  const Twins m = operator_on(context);
  const auto v = random_vectors(m.ours.lattice(), m.ours.shape(), 2, a_seed);
  Values expected = gathered(v[0]);
  for (int i = 0; i < 4; ++i) {
    m.ours.apply(v[1 - i % 2], v[i % 2]); // which is still under way
    int ranks = 1;
    MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, comm);
    EXPECT_EQ(ranks, context.size());
    const auto field = reference::field_of(expected);
    expected = reference::apply(m.plain, field, field);
  }
  MPI_Send(&rank, 1, MPI_INT, next, 0, comm);
  MPI_Wait(&anything, MPI_STATUS_IGNORE);
  EXPECT_EQ(word, previous);
  MPI_Comm_free(&comm);
  EXPECT_LE(reference::relative_error(gathered(v[0]), expected), 1e-14);
  expect_working(context);
}

TEST_P(CallersRuntime, ContextsThatComeAndGoLeaveNothingBehind) {
  constexpr int rounds = 8;
  const auto entries = [](const char* folder) {
    return std::distance(fs::directory_iterator(folder), {});
  };
  const auto holdings = [&] {
    MPI_Barrier(MPI_COMM_WORLD);
    return std::tuple(entries("/proc/self/fd"), highest_of_new_communicators(),
                      on_gpu() ? free_gpu_bytes() : 0);
  };
  const auto come_and_go = [](int times) {
    for (int i = 0; i < times; ++i) {
      ContextOptions chosen = options();
      chosen.tuning.force = i % 2 == 0 ? Policy::basic : Policy::peer;
      expect_working(Context(chosen));
    }
  };
  come_and_go(2); // libraries keep what they load on first use
  const auto before = holdings();
  const auto threads = entries("/proc/self/task");
  come_and_go(rounds);
  EXPECT_EQ(holdings(), before);
  EXPECT_LE(entries("/proc/self/task"),
            threads + 1); // one that has been joined may still be listed
}

} // namespace
} // namespace halograph::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (testing::GTEST_FLAG(list_tests)) {
    return RUN_ALL_TESTS();
  }
  std::string folder = std::filesystem::temp_directory_path() / "halograph-test-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) {
    return 1;
  }
  halograph::detail::EnvironmentDefaults defaults;
  defaults.set("HALOGRAPH_TUNE", "off");
  defaults.set("STARPU_HOME", folder); // this and the next three are for the tests' own StarPU
  defaults.set("STARPU_SILENT", "1");
  defaults.set("STARPU_WORKERS_NOBIND", "1");
  defaults.set("STARPU_MPI_NOBIND", "1");
  defaults.set("OMPI_MCA_mpi_yield_when_idle", "1");
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  std::filesystem::remove_all(folder);
  return status;
}
