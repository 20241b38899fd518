#include "drivers/hpl/report.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/hpl_dat.hpp"

namespace inlay::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

hpl::Input parsed(const std::string& text) {
    return hpl::parse_input(text, "in.dat");
}

TEST(HplInput, FilesAsPeopleSaveThemReadLikeACleanOne) {
    const std::string clean = hpl::format_parameters(parsed(hpl_dat()));
    const std::string no_last_newline = hpl_dat().substr(0, hpl_dat().size() - 1);
    for (const std::string& text :
         {hpl_dat({}, 31, "\r\n"), hpl_dat({}, 31, "\r"), "\xEF\xBB\xBF" + hpl_dat(),
          no_last_newline, hpl_dat() + "##### more\n0 PTRANS\n", hpl_dat({{6, "\t100\t200\tNs"}}),
          hpl_dat({{6, "100\xC2\xA0\xC2\xA0Ns"}}), hpl_dat({{6, "100\xA0Ns"}}),
          hpl_dat({{1, ""}, {2, "caf\xE9"}})}) {
        const hpl::Input input = parsed(text);
        EXPECT_EQ(hpl::format_parameters(input), clean) << text;
        EXPECT_THAT(input.warnings, testing::IsEmpty());
    }
}

TEST(HplInput, WhatNetlibMisreadsIsReadAsMeantWithAWarning) {
    for (const char* line : {"1e4 Ns", "10,000 Ns", "10_000"}) {
        const hpl::Input input = parsed(hpl_dat({{6, line}}));
        EXPECT_THAT(input.orders, ElementsAre(10000)) << line;
        EXPECT_THAT(input.warnings, ElementsAre(HasSubstr("in.dat, line 6")));
    }
    EXPECT_THAT(parsed(hpl_dat({{5, "3"}, {6, "1        20          300"}})).orders,
                ElementsAre(1, 20, 300));
}

TEST(HplInput, AShortListOfCodesRunsAsInNetlib) {
    const hpl::Input input = parsed(hpl_dat({{14, "3"}, {15, "1 PFACTs"}}));
    EXPECT_THAT(input.panel_factors, ElementsAre(1, 0, 0));
    EXPECT_THAT(input.warnings, ElementsAre(HasSubstr("line 15")));
}

TEST(HplInput, TheShortDialectOfHplGpuRuns) {
    const hpl::Input input = parsed(hpl_dat({{23, "6"}, {26, "8"}, {27, "100"}}, 27));
    EXPECT_EQ(input.variant_count(), 1);
    EXPECT_THAT(input.broadcasts, ElementsAre(1));
}

TEST(HplInput, ARefusalNamesTheLineAndTheCause) {
    for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
             {"", "line 1: the file ends"},
             {hpl_dat({}, 9), "line 10: the file ends"},
             {hpl_dat({}, 14), "MxP"},
             {hpl_dat({{6, "{{ size }} Ns"}}), "line 6: expected N"},
             {hpl_dat({{6, "-5"}}), "line 6: N must be at least 0"},
             {hpl_dat({{6, "10.000"}}), "line 6: N: '10.000' is not a whole number"},
             {hpl_dat({{6, "10 000"}}), "line 6: N: '10 000' may be one number or two"},
             {hpl_dat({{7, "0"}}), "line 7: the count of NBs must be at least 1"},
             {hpl_dat({{8, "0"}}), "line 8: NB must be at least 1"},
             {hpl_dat({{10, "2"}}), "line 11: the count asks for 2"},
             {hpl_dat({{13, "nan"}}), "line 13: expected the threshold"},
             {std::string("\xFF\xFEH\0P\0", 6), "UTF-16"}}) {
        EXPECT_THAT([&text = text] { parsed(text); }, throws_saying(cause));
    }
}

std::string without_lines(int first, int count) {
    const std::string all = hpl_dat({{21, "2 RFACTs"}});
    return hpl_dat({}, first - 1) + all.substr(hpl_dat({}, first + count - 1).size());
}

TEST(HplInput, LabelsShowWhichLinesAreMissingOrExtra) {
    EXPECT_THAT(
        parsed(without_lines(18, 2)).warnings.at(0),
        HasSubstr("line 19: its label, RFACTs, belongs on line 21, so 2 lines above it seem "
                  "to be missing (no line is labelled NDIVs)"));
    EXPECT_THAT([] { parsed("a third title\n" + hpl_dat()); },
                throws_saying("line 7: its label, Ns, belongs on line 6, so 1 line above it seems "
                              "to be extra"));
    EXPECT_THAT(parsed(hpl_dat({{15, "2 RFACTs"}, {21, "1 PFACTs"}})).warnings, testing::IsEmpty());
}

TEST(HplInput, ASpareValueThatMayBeThousandsGetsAWarning) {
    const hpl::Input input = parsed(hpl_dat({{6, "12 500 Ns"}}));
    EXPECT_THAT(input.orders, ElementsAre(12));
    EXPECT_THAT(input.warnings, ElementsAre(HasSubstr("line 6: N: '12 500' is read as 12")));
}

std::string mutated(std::string text) {
    const std::vector<std::string> scraps{"\n",
                                          "\r",
                                          " ",
                                          ",",
                                          "-",
                                          "0",
                                          "64",
                                          "1e18",
                                          "1e999",
                                          "9007199254740992",
                                          "0x10",
                                          "\xC2",
                                          std::string(3000, '9'),
                                          std::string(3000, ','),
                                          std::string(20'000, '\xA0')};
    for (Index edit = between(1, 4); edit > 0; --edit) {
        const Index at = between(0, std::ssize(text) - 1);
        const std::string scrap = either() ? std::string(1, char(between(1, 255)))
                                           : scraps[between(0, std::ssize(scraps) - 1)];
        text.replace(at, either() ? between(0, 2) : between(0, 30), scrap);
    }
    return text;
}

TEST(HplInput, DamageGivesAnInputOrAnErrorAndNothingElse) {
    for_all([] {
        for (int file = 0; file < 10; ++file) {
            try {
                const hpl::Input input = parsed(mutated(hpl_dat()));
                RC_ASSERT(input.variant_count() >= 1);
                RC_ASSERT(hpl::variant_code(input.mapping, input.variant(0)).starts_with('W'));
                RC_ASSERT(!hpl::format_parameters(input).empty());
            } catch (const Error& error) {
                RC_ASSERT(std::string(error.what()).starts_with("in.dat, line "));
            }
        }
    });
}

TEST(HplInput, VariantsNestInNetlibsOrder) {
    const hpl::Input input =
        parsed(hpl_dat({{9, "1"}, {18, "2"}, {19, "2 3"}, {24, "2"}, {25, "0 1"}}));
    std::vector<std::string> codes;
    codes.reserve(input.variant_count());
    for (Index i = 0; i < input.variant_count(); ++i)
        codes.push_back(hpl::variant_code(input.mapping, input.variant(i)));
    EXPECT_THAT(codes, ElementsAre("WC01C2R4", "WC01C3R4", "WC11C2R4", "WC11C3R4"));
}

}  // namespace
}  // namespace inlay::test
