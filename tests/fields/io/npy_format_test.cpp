// What numpy itself writes is tested through the command, in tests/tools/.

#include "fields/io/npy_format.hpp"
#include "support/fields.hpp"

#include <random>

namespace halograph::test {
namespace {

using detail::NpyHeader;
using detail::parse_npy_header;
using detail::Shape;

constexpr std::int64_t ample = 1 << 20;

std::string file_start(const std::string& dictionary) {
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(dictionary.size()) + '\0' + dictionary;
}

TEST(NpyHeader, ReadsWhatItWrites) {
  const std::string text = detail::make_npy_header({4, 3, 2, 1, 48}, 16);
  const NpyHeader header = parse_npy_header(text, ample);
  EXPECT_EQ(header.shape, (Shape{4, 3, 2, 1, 48}));
  EXPECT_EQ(header.type.bytes(), 16U);
  EXPECT_EQ(header.data_offset, std::ssize(text));
  EXPECT_EQ(header.data_offset % 64, 0);
}

TEST(NpyHeader, TakesTheSpellingsOfOtherWriters) {
  for (const char* dictionary : {"{'descr':'<c8','fortran_order':True,'shape':(2,3)}",
                                 R"({"shape": (2L, 3L), "fortran_order": True, "descr": "<c8"})",
                                 " { 'descr' : '=c8' ,\t'fortran_order' : True ,\r\n"
                                 "'shape' : ( 2 , 3 , ) , }  \r\n"}) {
    const NpyHeader header = parse_npy_header(file_start(dictionary), ample);
    EXPECT_EQ(header.shape, (Shape{2, 3})) << dictionary;
    EXPECT_TRUE(header.fortran_order);
    EXPECT_EQ(header.type.bytes(), 8U);
  }
}

TEST(NpyHeader, NamesWhatIsWrong) {
  const auto refusal = [](const std::string& start) {
    return message_of([&] { return parse_npy_header(start, ample); });
  };
  const auto with = [&](const std::string& type, const std::string& shape) {
    return refusal(
        file_start("{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + "}"));
  };
  EXPECT_THAT(refusal(""), HasSubstr("empty"));
  EXPECT_THAT(refusal("1.0 2.0 3.0"), HasSubstr("not a .npy file"));
  EXPECT_THAT(refusal("PK\3\4"), HasSubstr(".npz"));
  EXPECT_THAT(refusal("\x93NUMPY\4"), HasSubstr("version 4"));
  EXPECT_THAT(refusal(std::string("\x93NUMPY\2\0\xff\xff\xff\xff", 12)), HasSubstr("absurd"));
  EXPECT_THAT(refusal(file_start("{'descr': '<c8'}")), HasSubstr("damaged"));
  EXPECT_THAT(with("'|O'", "(1,)"), HasSubstr("'|O' is not a real or complex"));
  EXPECT_THAT(with("[('a', '<f4')]", "(1,)"), HasSubstr("records"));
  EXPECT_THAT(with("'<c8'", "(-1,)"), HasSubstr("damaged"));
  EXPECT_THAT(with("'<c8'", "(131072,)"), HasSubstr("needs 1048576 bytes"));
  EXPECT_THAT(with("'<c8'", "(4294967296, 4294967296)"), HasSubstr("absurdly large"));
  EXPECT_THAT(with("'<c8'", "(99999999999999999999,)"), HasSubstr("absurdly large"));
}

TEST(NpyHeader, EveryCutIsRefused) {
  const std::string text = detail::make_npy_header({2, 2}, 8);
  for (std::size_t size = 1; size < text.size() + 32; ++size) {
    EXPECT_THAT(message_of([&] {
                  return parse_npy_header(text.substr(0, size), static_cast<std::int64_t>(size));
                }),
                HasSubstr("cut short"));
  }
}

TEST(NpyHeader, RandomDamageGivesAFittingHeaderOrOneLine) {
  std::mt19937 random(4); // NOLINT(*-seed): fixed, so that a failure repeats
  int taken = 0;
  int refused = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    std::string text = detail::make_npy_header({20, 30}, 8);
    for (int i = 0; i <= trial % 3; ++i) {
      text[random() % 80] = trial % 2 == 0 ? text[random() % 80] : static_cast<char>(random());
    }
    try {
      const NpyHeader header = parse_npy_header(text, 8000);
      auto bytes = static_cast<std::int64_t>(header.type.bytes());
      for (const std::int64_t extent : header.shape) {
        bytes *= extent;
      }
      ASSERT_LE(header.data_offset + bytes, 8000);
      ++taken;
    } catch (const InvalidArgument& error) {
      ASSERT_THAT(error.what(), testing::Not(HasSubstr("\n")));
      ++refused;
    }
  }
  EXPECT_GT(taken, 0);
  EXPECT_GT(refused, 0);
}

} // namespace
} // namespace halograph::test
