// Verdicts in words, for the terminal and the CI reports.
#pragma once

#include "fuzz/campaign/verdict.h"

namespace micafuzz {

std::string_view outcomeNameOf(const Verdict& verdict);
// The notes, the doubts, the story and the case.
std::vector<std::string> detailsOf(const Verdict& verdict);
// "3 cases: 2 passed, 1 failed"
std::string tallyOf(const std::vector<Verdict>& verdicts, std::string_view noun = "case");

}  // namespace micafuzz
