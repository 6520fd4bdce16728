#include "fuzz/campaign/blind_spots.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "core-avr/image/source_map.h"
#include "core-avr/input.h"

namespace micafuzz {
namespace {

std::string nameOfPolled(const ChipDescription& chip, const Poll& poll) {
  const RegisterInfo& info = chip.registers[poll.address];
  if (!poll.bit) return std::string(info.name);
  return info.role == RegisterInfo::Role::PinLevels ? Pin{info.port, *poll.bit}.name()
                                                    : fmt::format("bit {} of {}", *poll.bit, info.name);
}

std::optional<std::string> loopNeverLeft(const Simulation& simulation, const Coverage& coverage,
                                         std::span<const Poll> polls) {
  const Program& program = simulation.mote(0).board().program();
  const auto isLeft = [&](const Poll& poll) {
    const u16 branch = program.at(poll.pc).branchIndex;
    return branch >= program.branchCount() || coverage.hasEdge(0, branch, !poll.isTaken);
  };
  if (polls.empty() || std::ranges::any_of(polls, isLeft)) return std::nullopt;
  std::set<std::string> polled;
  for (const Poll& poll : polls) polled.insert(nameOfPolled(program.chip(), poll));
  return fmt::format("every run stayed in a loop in {}, polling {}",
                     printable(SourceMap(simulation.test().motes[0].image).find(polls.front().pc).text()),
                     fmt::join(polled, " and "));
}

}  // namespace

std::vector<std::string> blindSpotsOf(const Simulation& simulation, const Coverage& coverage,
                                      std::span<const Poll> polls, const WindowStates& account, Findings& findings) {
  std::vector<std::string> doubts;
  if (std::optional<std::string> loop = loopNeverLeft(simulation, coverage, polls)) doubts.push_back(*std::move(loop));
  if (coverage.strikesReached() == 0) doubts.emplace_back("no interrupt struck in any run, so no race was tested");
  std::set<SharedImage> seen;
  for (std::size_t node = 0; node < simulation.moteCount(); ++node) {
    const SharedImage& image = simulation.test().motes[node].image;
    if (!seen.insert(image).second) continue;
    const VectorSet served = coverage.vectorsServed(node);
    std::vector<std::string_view> idle;
    for (u8 number = 1; number < image->chip->vectorCount(); ++number) {
      if (simulation.mote(node).board().program().hasHandler(Vector{number}, false) &&
          (served & only(Vector{number})) == 0 && !findings.suppressesDoubt(image->chip->vectors[number].name))
        idle.push_back(image->chip->vectors[number].name);
    }
    if (idle.empty()) continue;
    doubts.push_back(fmt::format("the {} of {} never ran{}", idle.size() == 1 ? "handler" : "handlers",
                                 fmt::join(idle, ", "),
                                 simulation.moteCount() > 1 ? " in " + printable(image->name) : ""));
  }
  std::vector<std::string_view> calm;
  for (const WindowStates::Variable& variable : account.variables) {
    const auto lacksValues = [&](const WindowStates::Window& window) {
      return window.node == variable.node && window.variable == variable.name && window.reason == kNeverTorn;
    };
    if (variable.state == WindowState::Unreachable && std::ranges::any_of(account.windows, lacksValues) &&
        !findings.suppressesDoubt(variable.name))
      calm.push_back(variable.name);
  }
  if (!calm.empty()) {
    doubts.push_back(fmt::format("{} could tear, but never held such values; try a longer --time, or other inputs",
                                 fmt::join(calm, ", ")));
  }
  return doubts;
}

}  // namespace micafuzz
