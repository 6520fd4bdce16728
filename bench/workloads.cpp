#include "bench/entries.h"

namespace micafuzz::bench {
namespace {

struct Workload {
  std::string name, checksum;  // as simavr computes it
  bool runsOnQemu = true;
};

const std::array<Workload, 8> kWorkloads{{{"crc", "42253a9d"},
                                          {"sort", "601a28e3"},
                                          {"float", "47f0dde2"},
                                          {.name = "ticks", .checksum = "e15fe735", .runsOnQemu = false},
                                          {"cipher", "5dd8f1c5"},
                                          {"printf", "ce8f96b7"},
                                          {"parser", "118c6869"},
                                          {"tasks", "59feb26c"}}};

Contest::Attempt checked(const Workload& workload, const Contest::Attempt& attempt) {
  return [=] {
    std::optional<Result> result = attempt();
    if (result && result->output != workload.checksum + "\n")
      throw std::runtime_error("wrong checksum " + result->output);
    return result;
  };
}

std::string builtFor(const std::string& chip, const std::string& name) {
  return builtElf("bench/" + name + "-" + chip);
}

Contest::Attempt onQemu(const Workload& workload, const std::string& chip, const std::string& machine) {
  return checked(workload, std::bind_front(runQemu, machine, builtFor(chip, workload.name), builtFor(chip, "nothing")));
}

void enterOnAtmega128(Contest& contest, const Workload& workload) {
  const Trial trial{.elf = builtElf("bench/" + workload.name)};
  contest.enter(workload.name, "fast", checked(workload, std::bind_front(runMicafuzz, trial, Engine::Fast)));
  contest.enter(workload.name, "reference", checked(workload, std::bind_front(runMicafuzz, trial, Engine::Reference)));
  contest.enter(workload.name, "simavr", checked(workload, std::bind_front(runSimavr, trial)));
  // QEMU has no ATmega128.
  if (workload.runsOnQemu) contest.enter(workload.name, "qemu", onQemu(workload, "atmega1280", "mega"));
}

void enterOnSameBinary(Contest& contest, const Workload& workload, const std::string& chip,
                       const std::string& machine) {
  const std::string work = chip + "/" + workload.name;
  const Trial trial{.elf = builtFor(chip, workload.name)};
  contest.enter(work, "fast", checked(workload, std::bind_front(runMicafuzz, trial, Engine::Fast)));
  contest.enter(work, "qemu", onQemu(workload, chip, machine));
}

}  // namespace

void enterWorkloads(Contest& contest) {
  for (const Workload& workload : kWorkloads) enterOnAtmega128(contest, workload);
  for (const auto& [chip, machine] : {std::pair{"atmega328p", "uno"}, {"atmega2560", "mega2560"}}) {
    for (const Workload& workload : kWorkloads) {
      if (workload.runsOnQemu) enterOnSameBinary(contest, workload, chip, machine);
    }
  }
}

}  // namespace micafuzz::bench
