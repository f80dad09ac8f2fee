#include "graph/context/engine.hpp"
#include "graph/program/copy.hpp"
#include "support/affine.hpp"
#include "support/fields.hpp"

#include <atomic>
#include <random>

namespace halograph::test {
namespace {

using Numbers = std::vector<std::int64_t>;
using testing::Each;

constexpr std::size_t row_length = 20;
constexpr std::size_t row_bytes = row_length * sizeof(std::int64_t);

Buffer filled(const Context& context, std::int64_t value, Memory memory = Memory::device) {
  Buffer buffer(context, row_bytes, memory);
  const Numbers values(row_length, value);
  buffer.write(std::span(values));
  return buffer;
}

Numbers contents(const Buffer& buffer) {
  Numbers values(buffer.size() / sizeof(std::int64_t));
  buffer.read(std::span(values));
  return values;
}

HALOGRAPH_SUITE_ON_TARGETS(Programs);

TEST_P(Programs, BuffersStartAtZeroAndSlicesShareTheirBytes) {
  const Buffer buffer(context(), row_bytes);
  EXPECT_THAT(contents(buffer), Each(0));
  const Numbers two{5, 6};
  buffer.slice(8, 24).write(std::span(two));
  EXPECT_THAT(contents(buffer.slice(0, 32)), testing::ElementsAre(0, 5, 6, 0));
  EXPECT_THAT(message_of([&] { return buffer.slice(row_bytes - 4, 8); }),
              HasSubstr("does not fit"));
  EXPECT_THAT(message_of([&] { buffer.slice(0, 8).write(std::span(two)); }), HasSubstr("has 8"));
}

TEST_P(Programs, ARandomProgramGivesWhatItsNodesGiveInOrder) {
  std::mt19937 random(2); // NOLINT(*-seed): fixed, so that a failure repeats
  std::vector<Buffer> buffers;
  Numbers expected;
  for (int i = 0; i < 6; ++i) {
    buffers.push_back(filled(context(), i));
    expected.push_back(i);
  }
  Program program(context());
  std::vector<std::pair<std::size_t, std::size_t>> steps;
  for (int i = 0; i < 60; ++i) {
    const auto& [to, from] = steps.emplace_back(random() % 6, random() % 6);
    program.add(affine_codelet(buffers[to], buffers[from], -1, i, i % 4 == 0));
  }
  for (int run = 0; run < 6; ++run) {
    run % 3 == 0 ? program.launch() : program.submit(); // which must keep their order
    for (int i = 0; i < 60; ++i) {
      expected[steps[i].first] = i - expected[steps[i].second];
    }
  }
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    EXPECT_THAT(contents(buffers[i]), Each(expected[i]));
  }
}

TEST_P(Programs, SlotsTakeOtherBuffersWithNoNewCapture) {
  const Buffer in = Buffer::slot(context(), row_bytes);
  const Buffer out = Buffer::slot(context(), row_bytes);
  const Buffer middle(context(), row_bytes);
  Program program(context());
  program.add(affine_codelet(middle, in, 2, 0));
  program.add(affine_codelet(out, middle, 1, 1));
  std::vector<Buffer> chain{filled(context(), 0)};
  while (chain.size() <= 10) {
    chain.emplace_back(context(), row_bytes);
  }
  const Counters before = context().counters();
  for (std::size_t i = 0; i < 10; ++i) {
    program.submit({in.bind(chain[i]), out.bind(chain[i + 1])});
  }
  EXPECT_THAT(contents(chain.back()), Each(1023));
  const Counters after = context().counters();
  if (GetParam() == Target::cuda_captured) {
    EXPECT_EQ(after.captures - before.captures, 1);
    EXPECT_EQ(after.graph_launches - before.graph_launches, 10);
    EXPECT_EQ(after.tasks - before.tasks, 10);
  } else {
    EXPECT_EQ(after.captures, 0);
    EXPECT_GE(after.tasks - before.tasks, 20);
  }
}

TEST_P(Programs, BadBindingsAreRefusedAndChangeNothing) {
  const Buffer in = Buffer::slot(context(), row_bytes);
  const Buffer out = Buffer::slot(context(), row_bytes);
  const Buffer a = filled(context(), 3);
  const Buffer b = filled(context(), 4);
  const Buffer direct = filled(context(), 5);
  Program program(context());
  program.add(affine_codelet(out, in, 1, 1));
  program.add(affine_codelet(direct, out, 1, 1));
  const auto refusal = [&](const std::vector<Binding>& bindings) {
    return message_of([&] { program.submit(bindings); });
  };
  EXPECT_THAT(refusal({in.bind(a)}), HasSubstr("not bound"));
  EXPECT_THAT(refusal({in.bind(a), in.bind(b), out.bind(b)}), HasSubstr("twice"));
  EXPECT_THAT(refusal({in.bind(a), out.bind(a)}), HasSubstr("also uses"));
  EXPECT_THAT(refusal({in.bind(direct), out.bind(a)}), HasSubstr("also uses"));
  EXPECT_THAT(message_of([&] { return in.bind(a.slice(0, 8)); }), HasSubstr("cannot take"));
  EXPECT_THAT(message_of([&] { return in.bind(out); }), HasSubstr("allocated"));
  EXPECT_THAT(message_of([&] { return a.bind(b); }), HasSubstr("slot"));
  EXPECT_THAT(message_of([&] { return contents(in); }), HasSubstr("holds no values"));
  EXPECT_THAT(contents(a), Each(3));

  program.submit({in.bind(a), out.bind(b)});
  EXPECT_THAT(contents(direct), Each(5));
  EXPECT_THAT(message_of([&] { program.add(affine_codelet(a, b, 1, 1)); }), HasSubstr("has run"));
}

TEST_P(Programs, TheRawStreamTakesSlotsUnlessItIsCaptured) {
  if (GetParam() == Target::cpu) {
    GTEST_SKIP() << "only a GPU has streams";
  }
  const Buffer slot = Buffer::slot(context(), row_bytes);
  const Buffer a = filled(context(), 1);
  Program program(context());
  program.add(affine_codelet(slot, slot, 2, 0, true));
  if (GetParam() == Target::cuda_captured) {
    EXPECT_THAT(message_of([&] { program.launch({slot.bind(a)}); }), HasSubstr("has slots"));
    EXPECT_THAT(contents(a), Each(1));
  } else {
    program.launch({slot.bind(a)});
    EXPECT_THAT(contents(a), Each(2));
  }
}

TEST_P(Programs, AHostCodeletRunsBetweenDeviceCodeletsInFixedTiles) {
  const Buffer a = filled(context(), 1);
  const Buffer host(context(), row_bytes, Memory::host);
  std::atomic<int> tiles = 0;
  Codelet on_host = affine_codelet(host, host, 10, 0);
  on_host.cuda = nullptr;
  on_host.cpu = [&tiles, body = on_host.cpu](const Operands& at, Range range) {
    EXPECT_EQ(range.begin % 7, 0);
    ++tiles;
    body(at, range);
  };
  Program program(context());
  program.add(affine_codelet(a, a, 1, 1));
  detail::record_copy(program, host, a);
  program.add(on_host);
  detail::record_copy(program, a, host);
  program.add(affine_codelet(a, a, 1, 3));
  program.submit();
  program.launch();
  EXPECT_THAT(contents(a), Each(243));
  EXPECT_EQ(tiles, 6);
}

TEST_P(Programs, WhatACodeletThrowsReachesTheCaller) {
  const Buffer declared(context(), row_bytes, Memory::host);
  const Buffer hidden(context(), row_bytes, Memory::host);
  Program program(context());
  program.add({.name = "sly",
               .accesses = {{declared, Mode::write}},
               .cpu = [=](const Operands& at, Range) { *at.get<int>(hidden) = 1; }});
  EXPECT_THAT(message_of([&] {
                program.submit();
                context().wait();
              }),
              HasSubstr("did not declare"));
  EXPECT_THAT(contents(hidden), Each(0));
}

TEST_P(Programs, ACodeletMayTouchUpTo64Allocations) {
  const Buffer a = filled(context(), 1);
  Codelet wide = affine_codelet(a, a, 3, 0);
  for (int i = 1; i < 64; ++i) {
    wide.accesses.push_back({Buffer(context(), 8), Mode::read_write});
  }
  Program program(context());
  program.add(wide);
  wide.accesses.push_back({Buffer(context(), 8), Mode::read});
  EXPECT_THAT(message_of([&] { program.add(wide); }), HasSubstr("more than 64"));
  program.submit();
  EXPECT_THAT(contents(a), Each(3));
}

TEST_P(Programs, BadCodeletsAreRefused) {
  Program program(context());
  EXPECT_THAT(message_of([&] { program.add({.name = "idle", .accesses = {}}); }),
              HasSubstr("idle has no body"));
  const Context other({.backend = Backend::cpu});
  const Buffer foreign(other, row_bytes);
  EXPECT_THAT(message_of([&] { program.add(affine_codelet(foreign, foreign, 1, 1)); }),
              HasSubstr("another context"));
}

TEST_P(Programs, WorkOutlivesItsProgramAndItsBuffers) {
  const Buffer result(context(), row_bytes);
  {
    Program program(context());
    program.add(affine_codelet(result, filled(context(), 6), 7, 0));
    program.submit();
  }
  EXPECT_THAT(contents(result), Each(42));
}

TEST_P(Programs, DotShowsNodesEdgesAndLoops) {
  const Buffer a = filled(context(), 0);
  Codelet quoted = affine_codelet(a, a, 1, 0);
  quoted.name = "say \"when\"";
  Program program(context());
  program.add(quoted);
  program.repeat_while(a.slice(0, 4), [&] { program.add(affine_codelet(a, a, 0, 0)); });
  for (const char* part : {"digraph", R"(n0 [label="say \"when\"")", "n0 -> n1;",
                           "subgraph cluster_n1", R"(n1_0 [label="affine")", "n1 -> n1_0"}) {
    EXPECT_THAT(program.to_dot(), HasSubstr(part));
  }
}

TEST_P(Programs, AGpuThatRunsOutOfMemorySaysHowMuchWasAskedForAndGoesOn) {
  if (GetParam() == Target::cpu) {
    GTEST_SKIP() << "the host promises more memory than it has";
  }
  const std::size_t nearly_all =
      detail::engine_of(context())->devices.device().capacity(Memory::device) - (64 << 20);
  EXPECT_THAT(message_of<OutOfMemory>([&] { return Buffer(context(), nearly_all); }),
              HasSubstr(std::to_string(nearly_all)));
  const Buffer a = filled(context(), 2);
  Program program(context());
  program.add(affine_codelet(a, a, 3, 0));
  program.launch();
  EXPECT_THAT(contents(a), Each(6));
}

TEST_P(Programs, MoreMemoryThanTheDeviceHasIsRefused) {
  EXPECT_THAT(message_of([&] { return Buffer(context(), std::size_t{1} << 50); }),
              HasSubstr("1125899906842624 bytes"));
  EXPECT_THAT(contents(filled(context(), 1)), Each(1));
}

TEST_P(Programs, ACollectiveStepThrowsTheLastRanksError) {
  const auto fail_on_last = [&] {
    if (context().rank() == ranks() - 1) {
      throw OutOfMemory("the last rank failed");
    }
  };
  EXPECT_EQ(message_of<OutOfMemory>([&] { context().collectively(fail_on_last); }),
            "the last rank failed");
}

} // namespace
} // namespace halograph::test
