// Options that several commands share.
#pragma once

#include "cli/arguments.h"
#include "core-avr/cpu.h"
#include "oracle/comparison.h"
#include "sched/test_case.h"

namespace micafuzz {

// As cases are, and firmware is not.
bool isCompressed(const std::filesystem::path& path);

// Warns if its debug data cannot be read. Without a chip, one that fits the file will do.
SharedImage loadFirmware(const std::filesystem::path& path, const ChipDescription* chip);

// The firmware files, --time, --adc, --schedule, --scenario and --spec.
void declareTestCase(Arguments& arguments);
TestCase readTestCase(const Arguments& arguments, std::optional<Cycle> defaultDuration = std::nullopt);

void declareSpecification(Arguments& arguments, const char* meaning);
void declareTestChoice(Arguments& arguments);
void readSpecification(const Arguments& arguments, TestCase& test);

std::optional<Cycle> readTime(const Arguments& arguments, const std::string& option, Clock clock);

unsigned readJobs(const Arguments& arguments, unsigned fallback);

void declareEngine(Arguments& arguments);
Engine readEngine(const Arguments& arguments);

void declareWatch(Arguments& arguments, const char* meaning);
std::vector<u16> readWatch(const Arguments& arguments, const TestCase& test);

// --tolerance and --channels.
void declareComparison(Arguments& arguments);
ComparisonRules readComparison(const Arguments& arguments, Clock clock);

}  // namespace micafuzz
