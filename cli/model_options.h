// What `explore` and `generate` share.
#pragma once

#include "cli/arguments.h"
#include "fuzz/models/unfolding.h"

namespace micafuzz {

void declareModelOptions(Arguments& arguments);

// The firmware may be left out.
TestCase readSpecifiedCase(const Arguments& arguments);
ModelOptions readModelOptions(const Arguments& arguments);
std::size_t readMostStates(const Arguments& arguments, std::size_t byDefault);
// Separated by commas.
std::vector<std::string> readNames(const Arguments& arguments, const std::string& option);
// Makes it if need be.
std::filesystem::path outputFolder(const Arguments& arguments, const char* byDefault);

constexpr std::size_t kDefaultModelStates = 100'000;

std::string sizeOf(const Automaton& automaton);
void printBreach(const Unfolding::Breach& breach);

}  // namespace micafuzz
