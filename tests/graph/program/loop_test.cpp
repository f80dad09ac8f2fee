#include "support/affine.hpp"
#include "support/delay.hpp"
#include "support/fields.hpp"

#include <bit>

namespace halograph::test {
namespace {

/// A 64-bit integer, whose low half can be a loop's condition.
class Counter {
public:
  Counter(const Context& context, std::int64_t value, Memory memory = Memory::device)
      : buffer_(context, sizeof(value), memory) {
    set(value);
  }

  void set(std::int64_t value) const { buffer_.write(std::span(&value, 1)); }

  [[nodiscard]] std::int64_t get() const {
    std::int64_t value = 0;
    buffer_.read(std::span(&value, 1));
    return value;
  }

  [[nodiscard]] const Buffer& buffer() const { return buffer_; }
  [[nodiscard]] Codelet add(std::int64_t step) const {
    return affine_codelet(buffer_, buffer_, 1, step);
  }

  [[nodiscard]] Buffer condition() const {
    return buffer_.slice(std::endian::native == std::endian::little ? 0 : 4, 4);
  }

private:
  Buffer buffer_;
};

HALOGRAPH_SUITE_ON_TARGETS(Loops);

TEST_P(Loops, NestAndRunAsOftenAsTheirConditionSays) {
  const Counter outer(context(), 0);
  const Counter inner(context(), 0);
  const Counter total(context(), 0);
  Program program(context());
  program.repeat_while(outer.condition(), [&] {
    program.add(affine_codelet(inner.buffer(), outer.buffer(), 1, 0));
    program.repeat_while(inner.condition(), [&] {
      program.add(total.add(1));
      program.add(inner.add(-1));
    });
    program.add(outer.add(-1));
  });
  program.add(total.add(1000));
  for (const int trips : {0, 1, 9}) {
    outer.set(trips);
    total.set(0);
    const std::int64_t launches = context().counters().graph_launches;
    trips == 1 ? program.submit() : program.launch();
    EXPECT_EQ(total.get(), 1000 + trips * (trips + 1) / 2);
    EXPECT_EQ(context().counters().graph_launches - launches,
              GetParam() == Target::cuda_captured ? 1 : 0);
  }
}

TEST_P(Loops, SlotsInsideTakeOtherBuffers) {
  const Counter left(context(), 0);
  const Buffer slot = Buffer::slot(context(), sizeof(std::int64_t));
  Program program(context());
  program.repeat_while(left.condition(), [&] {
    program.add(affine_codelet(slot, slot, 2, 0));
    program.add(left.add(-1));
  });
  for (const int trips : {3, 5}) {
    const Counter value(context(), 7);
    left.set(trips);
    program.launch({slot.bind(value.buffer())});
    EXPECT_EQ(value.get(), 7 << trips);
  }
}

TEST_P(Loops, OnlyAGraphWhoseCodeletsAllSeeTheConditionIsUnrolled) {
  for (const bool sees : {false, true}) {
    const Counter going(context(), 1);
    const Counter trips(context(), 0);
    Codelet count = trips.add(1);
    count.accesses.push_back({sees ? going.condition() : Buffer(), Mode::read});
    Program program(context());
    const auto body = [&] {
      program.add(count);
      program.add(affine_codelet(going.buffer(), going.buffer(), 0, 0));
    };
    program.repeat_while(going.condition(), body, 3);
    program.launch();
    EXPECT_EQ(trips.get(), sees && GetParam() == Target::cuda_captured ? 3 : 1);
  }
}

TEST_P(Loops, AHostCodeletInsideMakesAHostLoop) {
  const Counter left(context(), 4);
  const Counter seen(context(), 0, Memory::host);
  std::vector<std::int64_t> values;
  Program program(context());
  program.repeat_while(left.condition(), [&] {
    program.add(affine_codelet(seen.buffer(), left.buffer(), 1, 0));
    program.add({.name = "look",
                 .accesses = {{seen.buffer(), Mode::read}},
                 .cpu = [&](const Operands& at, Range /*all*/) {
                   values.push_back(*at.get<std::int64_t>(seen.buffer()));
                 }});
    program.add(left.add(-1));
  });
  program.submit();
  context().wait();
  EXPECT_THAT(values, testing::ElementsAre(4, 3, 2, 1));
}

TEST_P(Loops, MisuseIsRefusedAndLeavesTheProgramUsable) {
  const Counter left(context(), 2);
  Program program(context());
  const auto refusal = [&](const Buffer& condition, const std::function<void()>& body, int unroll) {
    return message_of([&] { program.repeat_while(condition, body, unroll); });
  };
  const auto count = [&] { program.add(left.add(-1)); };
  EXPECT_THAT(refusal(left.buffer(), count, 1), HasSubstr("std::int32_t"));
  EXPECT_THAT(refusal(Buffer(), count, 1), HasSubstr("condition"));
  EXPECT_THAT(refusal(Buffer::slot(context(), 4), count, 1), HasSubstr("allocated"));
  EXPECT_THAT(refusal(left.condition(), count, 0), HasSubstr("unroll"));
  EXPECT_THAT(refusal(left.condition(), [] {}, 1), HasSubstr("cannot end"));
  EXPECT_THAT(refusal(left.condition(), [&] { program.launch(); }, 1), HasSubstr("being recorded"));
  program.repeat_while(left.condition(), count);
  program.launch();
  EXPECT_EQ(left.get(), 0);
}

using LoopsAcrossTargets = OnAllTargets;

TEST_F(LoopsAcrossTargets, AGraphThatKeepsLoopingOutlastsTheTimeOut) {
  const Context impatient(MPI_COMM_SELF,
                          {.backend = Backend::cuda, .timeout = std::chrono::milliseconds(250)});
  const Counter left(impatient, 0);
  Program program(impatient);
  program.repeat_while(left.condition(), [&] {
    program.add(delay_codelet(left.buffer(), std::chrono::milliseconds(1)));
    program.add(left.add(-1));
  });
  program.launch();
  for (const bool in_task : {false, true}) {
    left.set(600);
    in_task ? program.submit() : program.launch();
    EXPECT_EQ(left.get(), 0);
  }
}

} // namespace
} // namespace halograph::test
