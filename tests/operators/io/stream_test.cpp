// Calls in the order of a CUDA stream of the caller's.

#include "support/arrays.hpp"

#if HALOGRAPH_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

#include <future>

namespace halograph::test {
namespace {

using namespace std::chrono_literals;

HALOGRAPH_SUITE_ON_TARGETS(Streams);
HALOGRAPH_SUITE_ON_POLICIES(StreamsByPolicy);
HALOGRAPH_SUITE_ON(CapturedStreams, Target::cuda_captured);

TEST(CallersStream, TheCpuBackendTakesOnlyTheDefaultOne) {
  const Context& context = context_for(Target::cpu);
  int anything = 0;
  EXPECT_EQ(message_of([&] { context.set_stream(reinterpret_cast<CUstream_st*>(&anything)); }),
            "stream must be null on the cpu backend");
}

/// A driver's stream, with its own arrays for a vector and its image. On CPUs there is none, and
/// its copies happen at once.
class Driver {
public:
  Driver(const Context& context, std::size_t bytes)
      : on_gpu_(places_for(context).back()), in_(context, Bytes(bytes), on_gpu_),
        out_(context, Bytes(bytes), on_gpu_), kept_(context, Bytes(bytes), on_gpu_), size_(bytes) {
#if HALOGRAPH_WITH_CUDA
    if (on_gpu_) {
      cudaDeviceSynchronize();
      cudaStream_t made = nullptr;
      EXPECT_EQ(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking), cudaSuccess);
      stream_ = {made, cudaStreamDestroy};
    }
#endif
  }

  [[nodiscard]] CUstream_st* stream() const { return stream_.get(); }
  [[nodiscard]] void* in() const { return in_.data(); }
  [[nodiscard]] void* out() const { return out_.data(); }

  /// Holds the stream until `finish`, or at the longest for `limit`, and then writes the input.
  void start(const OwnMemory& values, [[maybe_unused]] std::chrono::milliseconds limit) {
    gate_ = {};
#if HALOGRAPH_WITH_CUDA
    if (on_gpu_) {
      hold_ = [this, limit, opened = gate_.get_future().share()] {
        was_held_ = opened.wait_for(limit) == std::future_status::ready;
      };
      cudaLaunchHostFunc(stream(), [](void* self) { static_cast<Driver*>(self)->hold_(); }, this);
    }
#endif
    copy(in(), values.data());
  }

  /// What the output holds at this point of the stream.
  [[nodiscard]] Bytes finish() {
    copy(kept_.data(), out());
    gate_.set_value();
#if HALOGRAPH_WITH_CUDA
    if (on_gpu_) {
      EXPECT_EQ(cudaStreamSynchronize(stream()), cudaSuccess);
    }
#endif
    return kept_.bytes();
  }

  /// Whether the calls since `start` returned without the stream having moved.
  [[nodiscard]] bool was_held() const { return was_held_; }

private:
  void copy(void* to, const void* from) const {
#if HALOGRAPH_WITH_CUDA
    if (on_gpu_) {
      EXPECT_EQ(cudaMemcpyAsync(to, from, size_, cudaMemcpyDefault, stream()), cudaSuccess);
      return;
    }
#endif
    std::copy_n(static_cast<const std::byte*>(from), size_, static_cast<std::byte*>(to));
  }

  bool on_gpu_;
  OwnMemory in_;
  OwnMemory out_;
  OwnMemory kept_;
  std::size_t size_;
  std::shared_ptr<CUstream_st> stream_;
  std::promise<void> gate_;
  std::function<void()> hold_;
  bool was_held_ = false;
};

/// Runs `apply` on a stream that is held up, for a new input each time.
void expect_in_order(const Twins& m, Driver& driver, bool waits,
                     const std::function<void()>& apply) {
  const Lattice& lattice = m.ours.lattice();
  const auto ordered = [&](const reference::Field& field) {
    return in_order(Order::space_spin_colour, {&field, 1}, lattice, m.ours.shape());
  };
  for (std::uint32_t round = 0; round < 3; ++round) {
    const auto field = reference::random_field(20 + round);
    const OwnMemory values(lattice.context(), encoded(ordered(field), Precision::f64),
                           places_for(lattice.context()).back());
    std::ignore = values.bytes();
    const bool may_wait = waits || round == 0; // which records
    driver.start(values, may_wait ? 50ms : 20s);
    apply();
    EXPECT_LE(reference::relative_error(
                  decoded(driver.finish(), Precision::f64),
                  ordered(reference::field_of(reference::apply(m.plain, field, field)))),
              1e-14);
    EXPECT_TRUE(may_wait || driver.was_held());
  }
}

Lattice lattice_on(const Context& context, bool self_halo) {
  return {context,
          {2, 2, 2, 4 * context.size()},
          {.self_halo = self_halo, .rank_grid = RankGrid{{1, 1, 1, context.size()}}}};
}

constexpr std::size_t vector_bytes = 32 * 4 * 16;
constexpr ArrayFormat spinor{Order::space_spin_colour};

void expect_wrapped_in_order(const Context& context, Driver& driver, bool waits) {
  const Twins m = random_twins(lattice_on(context, true), {.n = 4});
  context.set_stream(driver.stream());
  const Vector in = Vector::wrap(m.ours.lattice(), m.ours.shape(), driver.in());
  const Vector out = Vector::wrap(m.ours.lattice(), m.ours.shape(), driver.out());
  expect_in_order(m, driver, waits, [&] { m.ours.apply(out, in); });
}

TEST_P(StreamsByPolicy, WrappedVectorsAreUsedInTheCallersOrder) {
  Driver driver(context_for(target()), vector_bytes);
  expect_wrapped_in_order(forced(), driver, true);
}

TEST_P(CapturedStreams, AnApplicationThatIsOneGraphIsNotWaitedFor) {
  if (ranks() > 1) {
    GTEST_SKIP() << "it is for one rank";
  }
  Driver driver(context(), vector_bytes);
  expect_wrapped_in_order(context_with({.tuning = {.force = Policy::peer}}), driver, false);
}

TEST_P(Streams, ArraysAreCopiedInTheCallersOrder) {
  std::array drivers{Driver(context(), vector_bytes), Driver(context(), vector_bytes)};
  const Context context = context_with({});
  const Twins m = random_twins(lattice_on(context, false), {.n = 4});
  const auto v = random_vectors(m.ours.lattice(), m.ours.shape(), 2, 1);
  for (Driver& driver : drivers) {
    expect_in_order(m, driver, GetParam() != Target::cuda_captured || ranks() > 1, [&] {
      context.set_stream(driver.stream());
      import_vector(v[0], driver.in(), spinor);
      context.set_stream(drivers[0].stream()); // which must take over where the other has got to
      m.ours.apply(v[1], v[0]);
      context.set_stream(driver.stream());
      copy(v[0], v[1]);
      axpby(3, v[0], -2, v[1]);
      export_vector(v[1], driver.out(), spinor);
    });
  }
}

TEST_P(Streams, AProgramThatIsSubmittedKeepsThatOrderToo) {
  Driver driver(context(), vector_bytes);
  const Context context = context_with({});
  const Twins m = random_twins(lattice_on(context, false), {.n = 4});
  context.set_stream(driver.stream());
  Program program(context);
  m.ours.record(program, Vector::wrap(m.ours.lattice(), m.ours.shape(), driver.out()),
                Vector::wrap(m.ours.lattice(), m.ours.shape(), driver.in()));
  expect_in_order(m, driver, true, [&] { program.submit(); });
}

TEST_F(OnAllTargets, ARankWithSeveralGpusKeepsTheCallersOrder) {
  Driver driver(context_for(Target::cuda_captured), vector_bytes);
  const Context context({.gpu_ids = test_gpus(2)});
  const Twins m = random_twins(lattice_on(context, false), {.n = 4});
  const auto v = random_vectors(m.ours.lattice(), m.ours.shape(), 2, 1);
  context.set_stream(driver.stream());
  expect_in_order(m, driver, true, [&] {
    import_vector(v[0], driver.in(), spinor);
    m.ours.apply(v[1], v[0]);
    export_vector(v[1], driver.out(), spinor);
  });
}

} // namespace
} // namespace halograph::test
