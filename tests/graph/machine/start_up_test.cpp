// What a start on several GPUs, or on other MPIs, must get right. All hardware here is a fake.

#include "graph/context/parts.hpp"
#include "graph/machine/cuda_contexts.hpp"
#include "graph/machine/gpu_fitness.hpp"
#include "graph/machine/placement.hpp"
#include "graph/transport/ipc_windows.hpp"
#include "graph/util/environment.hpp"
#include "support/fields.hpp"

#include <set>

namespace halograph::test {
namespace {

using detail::GpuLink;
using testing::ElementsAre;
using testing::IsEmpty;

/// As since CUDA 12: a thread starts on GPU 0, and choosing a GPU makes a context there.
struct FakeCuda {
  static inline int chosen = 0;
  static inline std::set<int> contexts;

  static int current() { return chosen; }
  static bool has_context(int number) { return contexts.contains(number); }
  static void choose(int number) { contexts.insert(chosen = number); }
};

TEST(StartUp, AScopeRestoresTheCallersGpuButMakesNoContextOnAnother) {
  using Scope = detail::DeviceScope<FakeCuda>;
  {
    const Scope outer(3);
    {
      const Scope inner(2);
      EXPECT_EQ(FakeCuda::current(), 2);
    }
    EXPECT_EQ(FakeCuda::current(), 3);
  }
  EXPECT_THAT(FakeCuda::contexts, ElementsAre(2, 3));
  FakeCuda::choose(0);
  {
    const Scope scope(3);
  }
  EXPECT_EQ(FakeCuda::current(), 0);
}

TEST(StartUp, AnOldDriverIsNamed) {
  const auto why = [](int runtime, int driver) {
    return detail::why_unfit_driver({runtime, "80"}, driver);
  };
  EXPECT_EQ(why(12090, 12030), "");
  EXPECT_EQ(why(12040, 13000), "");
  EXPECT_EQ(why(12040, 12020), "the NVIDIA driver is for CUDA 12.2, and 12.3 is needed");
  EXPECT_EQ(why(13010, 12080), "the NVIDIA driver is for CUDA 12.8, and 13.0 is needed");
}

TEST(StartUp, AGpuNeedsABinaryOfItsFamilyOrPtxThatTheDriverCanCompile) {
  const auto fitting = [](const char* architectures, int driver = 12090) {
    std::vector<int> fit;
    for (const int capability : {75, 80, 86, 89, 90, 100, 103, 120}) {
      if (detail::why_unfit_gpu({12090, architectures}, driver, capability).empty()) {
        fit.push_back(capability);
      }
    }
    return fit;
  };
  EXPECT_THAT(fitting("80-real,90"), ElementsAre(80, 86, 89, 90, 100, 103, 120));
  EXPECT_THAT(fitting("80-real,90", 12080), ElementsAre(80, 86, 89, 90));
  EXPECT_THAT(fitting("86-real"), ElementsAre(86, 89));
  EXPECT_THAT(fitting("90a,100f"), ElementsAre(90, 100, 103));
  EXPECT_THAT(fitting("100-virtual"), ElementsAre(100, 103, 120));
  EXPECT_THAT(fitting("100-virtual", 12080), IsEmpty());
  EXPECT_THAT(detail::why_unfit_gpu({13000, "90"}, 13000, 86),
              HasSubstr("-DCMAKE_CUDA_ARCHITECTURES=86"));
  EXPECT_THAT(detail::why_unfit_gpu({13000, "80"}, 13000, 75), HasSubstr("7.5, and 8.0 is needed"));
}

/// An MPICH whose older query is fatal, as in 3.4.
template <int Supported>
detail::MpiLibrary fake_mpich(const char* version) {
  int (*const fatal)() = [] {
    ADD_FAILURE() << "this would have aborted";
    return 1;
  };
  int (*const query)(int, int*) = [](int kind, int* supported) {
    *supported = kind == 0 ? Supported : 0;
    return MPI_SUCCESS;
  };
  return {version, [=](std::string_view name) {
            if (name == "MPIX_Query_cuda_support") {
              return reinterpret_cast<void*>(fatal);
            }
            return name == "MPIX_GPU_query_support" ? reinterpret_cast<void*>(query) : nullptr;
          }};
}

TEST(StartUp, MpichIsAskedInAWayThatItSurvives) {
  EXPECT_TRUE(fake_mpich<1>("MPICH Version: 3.4.3").is_cuda_aware(nullptr));
  EXPECT_FALSE(fake_mpich<0>("MPICH Version: 3.4.3").is_cuda_aware(nullptr));
  const detail::MpiLibrary cray = fake_mpich<1>("MPI VERSION    : CRAY MPICH version 8.1.28.29");
  for (const bool on : {false, true}) {
    detail::EnvironmentDefaults environment;
    environment.force("MPICH_GPU_SUPPORT_ENABLED", on ? "1" : "0");
    EXPECT_EQ(cray.is_cuda_aware(nullptr), on);
  }
}

HALOGRAPH_SUITE_ON(StartUpOnRanks, Target::cpu);

TEST_P(StartUpOnRanks, FlagsNeedAtomicsInBothDirections) {
  if (ranks() == 1) {
    GTEST_SKIP() << "it takes several ranks";
  }
  const auto own = static_cast<std::uint64_t>(context().rank());
  const auto linked = [&](std::optional<GpuLink> from_rank_0, GpuLink at_least) {
    detail::GpuAddress gpu{.number = 0, .identity = own, .bus = "0000:00:00.0"};
    for (int other = 0; other < ranks() && (own != 0 || from_rank_0); ++other) {
      gpu.links[other] = own == 0 ? from_rank_0.value_or(GpuLink::plain) : GpuLink::atomic;
    }
    return std::ssize(
        find_node_share(detail::communicator_of(context()), detail::Topology(), {gpu}, {})
            .linked(at_least));
  };
  const int without_rank_0 = own == 0 ? 0 : ranks() - 2;
  EXPECT_EQ(linked(GpuLink::atomic, GpuLink::atomic), ranks() - 1);
  EXPECT_EQ(linked(GpuLink::plain, GpuLink::hidden), without_rank_0);
  EXPECT_EQ(linked(std::nullopt, GpuLink::atomic), without_rank_0);
  EXPECT_EQ(linked(std::nullopt, GpuLink::hidden), ranks() - 1);
}

/// Shared memory whose first word counts those who have it mapped, and who are slow to let go.
class CountingDevice final : public detail::Device {
public:
  std::vector<int> mapped_when_freed;

  std::optional<detail::SharedMemory> share(std::size_t bytes) override {
    detail::SharedMemory shared = host_->share(bytes).value_or(detail::SharedMemory{});
    shared.memory = {shared.memory.get(), [this, real = shared.memory](std::byte* at) {
                       mapped_when_freed.push_back(users(at));
                     }};
    return shared;
  }

  detail::Mapping map(const detail::IpcHandle& handle, std::size_t bytes) override {
    const detail::Mapping real = host_->map(handle, bytes);
    ++users(real.get());
    return {real.get(), [real](std::byte* at) {
              std::this_thread::sleep_for(std::chrono::milliseconds(20));
              --users(at);
            }};
  }

  [[nodiscard]] std::string name() const override { return host_->name(); }
  [[nodiscard]] std::size_t free_bytes() const override { return 0; }
  [[nodiscard]] std::size_t capacity(Memory /*memory*/) const override { return 0; }
  void* allocate(std::size_t /*bytes*/, Memory /*memory*/, int /*gpu*/) override { return nullptr; }
  void release(void* /*at*/, std::size_t /*bytes*/, Memory /*memory*/) noexcept override {}
  void copy(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) override {}
  void synchronize() override {}

private:
  static std::atomic_ref<int> users(std::byte* at) {
    return std::atomic_ref(*reinterpret_cast<int*>(at));
  }

  std::unique_ptr<Device> host_ = detail::open_host("counting");
};

TEST_P(StartUpOnRanks, NoRankFreesAWindowThatAnotherHasMapped) {
  if (ranks() == 1) {
    GTEST_SKIP() << "it takes several ranks";
  }
  const detail::Communicator& communicator = detail::communicator_of(context());
  std::vector<int> others;
  for (int step = 1; step < ranks(); ++step) {
    others.push_back((context().rank() + step) % ranks());
  }
  static CountingDevice device; // a window may outlive the test
  const auto open = [&] {
    return std::make_unique<detail::IpcWindows>(communicator, device, others);
  };
  auto first = open();
  auto second = open();
  EXPECT_TRUE(first->reach_all());
  if (context().rank() == 0) { // in another order, which must not block
    first.swap(second);
  }
  first.reset();
  second.reset();
  communicator.barrier();
  open().reset();
  EXPECT_THAT(device.mapped_when_freed, testing::AllOf(testing::Not(IsEmpty()), testing::Each(0)));
}

} // namespace
} // namespace halograph::test
