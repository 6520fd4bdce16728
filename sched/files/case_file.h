// A finding with all that its replay needs, the images too; see docs/formats.md.
#pragma once

#include <filesystem>
#include <string>

#include "sched/files/stored_file.h"
#include "sched/test_case.h"

namespace micafuzz {

// Firmware whose behaviour counts as right.
struct Golden {
  std::vector<SharedImage> images;  // in place of the first motes' own; empty if there is no such oracle
  std::vector<u16> registers;       // compared beside LEDs, UARTs and radio
  Cycle tolerance = kCyclesPerSecond / 4;
};

// The race oracles follow one mote, from a cycle on.
struct Watch {
  u16 node = 0;
  Cycle from = kNever;
};

struct CaseFile {
  TestCase test;
  Golden golden;
  // How it failed when it was stored.
  std::string failureKind;
  Cycle failureCycle = 0;
  int timingModel = kTimingModel;
  Watch watch{};
  std::string scheduler{};  // as for --scheduler
};

// All throw InputError.
void writeCaseFile(const std::filesystem::path& path, const CaseFile& contents);
// Without `lua`, a case that has Lua in it is refused.
CaseFile readCaseFile(const std::filesystem::path& path, LuaLoader lua = {});
// In order of name.
std::vector<std::filesystem::path> caseFilesUnder(const std::filesystem::path& folder);

}  // namespace micafuzz
