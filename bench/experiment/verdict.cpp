#include "bench/experiment/verdict.h"

#include <algorithm>
#include <stdexcept>

#include "bench/experiment/pool.h"
#include "sched/files/case_file.h"

namespace micafuzz {
namespace {

// Of the monitor's registers only PORTC is an output: the others follow the radio's back-off, or repeat the LEDs.
u16 comparedRegister() { return defaultChip().ports[PortC].PORT; }

TestCase aloneOnMote(const SharedImage& image) {
  TestCase test;
  test.addMote(image);
  return test;
}

void observe(Simulation& simulation, EventAssembler& assembler, Cycle limit, Behaviour& events) {
  const EventSink keep = [&](const Event& event) {
    if (!event.cut) events.push_back(event);  // where the end falls in a transmission is an accident of timing
  };
  simulation.runUntil(limit, [&](const Signal& signal) { assembler.add(signal, keep); });
}

}  // namespace

MonitorBuild::MonitorBuild(SharedImage image)
    : image_(std::move(image)), simulation_(aloneOnMote(image_), {.cpu = {}, .watched = {comparedRegister()}}) {}

std::vector<Behaviour> MonitorBuild::behavioursAround(const TestCase& test) {
  std::vector<TestCase> variants{test, test};
  variants.back().motes.front().schedule.clear();
  for (const i64 cycles : {8, -8, 64, -64, 512, -512, 4096, -4096}) variants.push_back(withInputsMoved(test, cycles));
  std::vector<Behaviour> behaviours;
  for (const TestCase& variant : variants) {
    EventAssembler assembler;
    simulation_.start(variant);
    observe(simulation_, assembler, kNever, behaviours.emplace_back());
    if (simulation_.failedNode()) throw std::runtime_error("the fault-free build has failed");
  }
  return behaviours;
}

bool MonitorBuild::hasRace(TestCase test) const {
  test.motes.front().image = image_;
  WatchedTrial trial(test, {}, Engine::Fast, monitorScheduler());
  return std::ranges::any_of(trial.judge(test, {0, 0}, false),
                             [](const Failure& each) { return each.symptom.severity == Severity::Failure; });
}

bool MonitorBuild::fails(TestCase test, const std::vector<Behaviour>& accepted) {
  ComparisonRules rules;
  rules.tolerance = Golden{}.tolerance;
  rules.registers = {comparedRegister()};
  std::vector<Comparison> comparisons(accepted.size(), Comparison(rules));
  for (std::size_t i = 0; i < accepted.size(); ++i) {
    for (const Event& event : accepted[i]) comparisons[i].add(Comparison::Expected, event);
  }

  test.motes.front().image = image_;
  simulation_.start(test);
  EventAssembler assembler;
  while (!simulation_.finished()) {
    Behaviour events;
    observe(simulation_, assembler, simulation_.now() + rules.tolerance, events);
    for (Comparison& comparison : comparisons) {
      for (const Event& event : events) comparison.add(Comparison::Actual, event);
      comparison.advanceTo(std::min(simulation_.now(), assembler.waitingSince()));
      if (simulation_.finished()) comparison.finish(test.duration);
    }
    std::erase_if(comparisons, [](const Comparison& comparison) { return comparison.difference().has_value(); });
    if (comparisons.empty() || simulation_.failedNode()) return true;
  }
  return false;
}

}  // namespace micafuzz
