#include "oracle/story.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <deque>
#include <set>

#include "core-avr/image/variable_layout.h"
#include "core-avr/input.h"
#include "oracle/edge_rate.h"
#include "oracle/heap_record.h"
#include "sched/files/part_names.h"
#include "sched/files/units.h"
#include "trace/flow_record.h"
#include "trace/uart_text.h"

namespace micafuzz {
namespace {

constexpr std::size_t kMostFrames = 6;
constexpr std::size_t kMostOtherStrikes = 3;
constexpr std::size_t kMostInputsOfAKind = 5;

class Narrator {
 public:
  Narrator(const FlowRecord& record, const MoteSetup& setup, u16 node, Cycle end, std::vector<Story::Step>& steps)
      : record_(record), setup_(setup), source_(setup.image), node_(node), end_(end), steps_(steps) {}

  void tellInputs(u16 sampledChannels) {
    if (setup_.bootTime != 0) add(setup_.bootTime, "the mote booted");
    if (setup_.crystal != Crystal{}) {
      add(0,
          fmt::format("the 32 kHz crystal had phase {} and was {} ppm off", setup_.crystal.phase, setup_.crystal.ppm));
    }
    std::vector<SensorValue> sampled = setup_.sensors;
    std::erase_if(sampled, [&](const SensorValue& value) {
      return value.channel < kMostAnalogChannels && !bit(sampledChannels, value.channel);
    });
    tellLast(sampled, [](const SensorValue& value) {
      return fmt::format("{}{} began to read {}{}", value.channel < kMostAnalogChannels ? "ADC" : "",
                         kAnalogInputNames[value.channel], value.reading, value.inMillivolts ? " mV" : "");
    });
    tellLast(setup_.pins, [](const PinChange& change) {
      return fmt::format("{} went {}", change.pin.name(), change.level ? "high" : "low");
    });
    tellLast(setup_.partChanges,
             [&](const PartChange& change) { return "set " + printable(formatPartChange(change, setup_)); });
    std::vector<Stimulus> replies = setup_.stimuli;
    std::erase_if(replies, [](const Stimulus& each) { return each.kind != Stimulus::Kind::SpiReplies; });
    tellLast(replies, [](const Stimulus& reply) { return "the SPI slave was to reply " + toHex(reply.bytes); });
    for (std::size_t port = 0; port < setup_.uart.size(); ++port) {
      tellLast(setup_.uart[port], [&](const Transmission& message) {
        return fmt::format("uart{} began to receive {}", port, describeBytes(message.bytes));
      });
    }
  }

  void tellStorms(const std::vector<Signal>& applied, Clock clock) {
    std::vector<ScheduleEntry> edges;
    for (const Signal& each : applied) {
      if (Effect{each.value} == Effect::FromOutside) edges.push_back({each.cycle, Vector{low(each.channel)}});
    }
    const std::vector<Storm> storms = stormsIn(setup_.chip(), edges, {});
    const auto tell = [&](const Storm& each, std::string_view what) {
      const auto& [vector, from, until, count] = each;
      add(from, fmt::format("{} began, which the failure may need: {} edges for {} in {} cycles, or {} a second; "
                            "--pin-rate limits that",
                            what, count, nameOf(vector), until - from,
                            (count - 1) * clock.hz / std::max<Cycle>(until - from, 1)));
    };
    for (const Storm& storm : storms) tell(storm, "a storm");
    // Even at the usual rate, a slow handler starves the rest.
    constexpr EdgeRate kSlowRate{.spacing = 1 << 14, .burst = 16};
    for (const Storm& train : stormsIn(setup_.chip(), edges, kSlowRate)) {
      if (std::ranges::count(storms, train.vector, &Storm::vector) == 0) tell(train, "a train of pulses");
    }
  }

  void tellRadio(const std::vector<Transmission>& radio) {
    tellLast(radio,
             [](const Transmission& message) { return "a radio message came: " + describePacket(message.bytes); });
  }

  void tellEntry(const ScheduleEntry& entry, Effect effect) {
    const std::string name = fmt::format("{} ({})", nameOf(entry.vector), howItCame(entry, effect));
    const FlowRecord::Strike* strike = record_.strikeFor(entry);
    strike != nullptr ? tellStrike(*strike, name) : add(entry.time, name + " was still to be served");
  }

  void tellEventsStillHeld(const Mote& mote) {
    for (const ScheduleEntry& entry : setup_.schedule) {
      if (!mote.isHeldFor(entry)) continue;
      add(record_.naturalTimeOf(entry),
          fmt::format("{} was due, but was held back from then on", nameOf(entry.vector)));
    }
  }

  // A disturbance often does its harm through a later interrupt that it has put out of step.
  void tellLastStrikes(Cycle since) {
    std::vector<const FlowRecord::Strike*> strikes;
    for (const auto& [vector, strike] : record_.lastStrikes()) {
      if (strike.cycle >= since && std::ranges::count(told_, strike.cycle) == 0) strikes.push_back(&strike);
    }
    std::ranges::sort(strikes, std::greater{}, &FlowRecord::Strike::cycle);
    strikes.resize(std::min(strikes.size(), kMostOtherStrikes));
    for (const FlowRecord::Strike* strike : strikes) tellStrike(*strike, std::string(nameOf(strike->vector)));
  }

  void tellUntold(const FlowRecord::Strike& strike) {
    if (std::ranges::count(told_, strike.cycle) == 0) tellStrike(strike, std::string(nameOf(strike.vector)));
  }

  // Gives the block's name.
  std::string tellAllocation(const HeapRecord::Block& block) {
    const SourcePlace place = source_.find(block.stack.back().from);
    add(block.cycle, fmt::format("{} allocated {} at 0x{:x}", place.text(), counted(block.size, "byte"), block.start),
        {block.stack.begin(), std::prev(block.stack.end())});
    locate(block.stack.back().from);
    return "the block from " +
           (place.line != 0 ? fmt::format("{}:{}", printable(place.file), place.line) : place.text());
  }

  void tellWildJump(const FlowRecord::WildJump& jump) {
    add(jump.cycle,
        fmt::format(fmt::runtime(jump.isReturn ? "{} returned to {}: its return address had been overwritten"
                                               : "{} called through a pointer to {}, where no function starts"),
                    source_.find(jump.from).text(), source_.find(jump.to).text()));
    locate(jump.from);
  }

  void tellAccess(const Race::Access& access, const std::vector<FlowRecord::Frame>& frames) {
    add(access.moment.cycle, fmt::format("{} {}", source_.find(access.moment.pc).text(), printable(access.deed)),
        frames);
    locate(access.moment.pc);
  }

  // The summary already names the innermost place.
  void tellFailure(const Failure& failure, CodeAddress lastPc) {
    std::vector<FlowRecord::Frame> frames = record_.stack();
    if (!frames.empty() && frames.back().vector == RESET_vect && frames.back().from == lastPc) frames.pop_back();
    if (failure.symptom.reason == StopReason::None) frames.clear();
    add(failure.cycle, failure.summary, frames);
    if (failure.symptom.reason != StopReason::None) locate(lastPc);
  }

  const SourceMap& source() const { return source_; }

  void add(Cycle cycle, std::string text, const std::vector<FlowRecord::Frame>& frames = {}) {
    Story::Step& step = steps_.emplace_back(Story::Step{cycle, node_, std::move(text), {}});
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
      if (!frame->thread.empty()) break;
      std::size_t depth = 1;
      const auto isNested = [&] {
        return std::next(frame) != frames.rend() && std::next(frame)->vector == frame->vector;
      };
      for (; frame->vector != RESET_vect && isNested(); ++frame) ++depth;
      const SourcePlace place = source_.find(frame->from);
      if (frame->vector != RESET_vect) {
        step.stack.push_back(fmt::format("in {}{}, which struck {}", nameOf(frame->vector),
                                         depth > 1 ? fmt::format(", nested {} deep", depth) : "", place.text()));
      } else if (std::next(frame) != frames.rend() || place.function == "main" || !place.file.empty()) {
        step.stack.push_back("called from " + place.text());  // but not the start-up code's call of main
      }
    }
    if (step.stack.size() > kMostFrames + 1) {
      const std::size_t leftOut = step.stack.size() - kMostFrames;
      step.stack.resize(kMostFrames);
      step.stack.push_back(fmt::format("... {} more frames ...", leftOut));
    }
    if (!frames.empty() && !frames.front().thread.empty()) step.stack.push_back("on " + frames.front().thread);
  }

 private:
  std::string_view nameOf(Vector vector) const { return setup_.image->chip->vectors[vector].name; }
  void locate(CodeAddress pc) { steps_.back().place = source_.find(pc); }

  void tellLast(const auto& inputs, auto describeOne) {
    auto each = std::ranges::find_if(inputs, [&](const auto& input) { return input.time > end_; });
    for (std::size_t told = 0; each != inputs.begin() && told < kMostInputsOfAKind; ++told) {
      --each;
      add(each->time, describeOne(*each));
    }
  }

  std::string howItCame(const ScheduleEntry& entry, Effect effect) const {
    switch (effect) {
      case Effect::Held: return fmt::format("held back by {} cycles", entry.time - record_.naturalTimeOf(entry));
      case Effect::Early: return "completed early";
      case Effect::Forced: return "forced";
      case Effect::FromOutside: return "from outside";
      default: return "on time";
    }
  }

  void tellStrike(const FlowRecord::Strike& strike, const std::string& name) {
    told_.push_back(strike.cycle);
    if (strike.asleep) return add(strike.cycle, name + " woke the CPU");
    add(strike.cycle, fmt::format("{} struck {}", name, source_.find(strike.pc).text()), strike.stack);
    locate(strike.pc);
  }

  const FlowRecord& record_;
  const MoteSetup& setup_;
  SourceMap source_;
  u16 node_;
  Cycle end_;
  std::vector<Story::Step>& steps_;
  std::vector<Cycle> told_;
};

// Of a long burst, its beginning and its end say enough.
void tellSchedule(Narrator& narrator, const std::vector<Signal>& applied) {
  constexpr std::size_t kAtEachEnd = 3;
  for (std::size_t i = 0; i < applied.size(); ++i) {
    if (i == kAtEachEnd && applied.size() > 2 * kAtEachEnd + 1) {
      narrator.add(applied[i].cycle,
                   fmt::format("... {} more scheduled interrupts ...", applied.size() - 2 * kAtEachEnd));
      i = applied.size() - kAtEachEnd;
    }
    narrator.tellEntry({applied[i].cycle, Vector{low(applied[i].channel)}}, Effect{applied[i].value});
  }
}

std::string plainCauseOf(const Failure& failure) {
  return fmt::format("{} at {}", failure.kind, failure.symptom.place);
}

void nameRace(Story& story, const Failure& failure, const SharedImage& image, const SourceMap& source,
              const std::string& block = "") {
  const Race& race = *failure.race;
  for (const Race::Access& access : race.accesses) story.places.push_back(source.find(access.moment.pc));
  if (race.address != 0) story.variable = !block.empty() ? block : VariableLayout(image).variableNameOf(race.address);
  if (story.variable.starts_with("0x") && !race.name.empty()) story.variable = race.name;
  story.window = race.window;
  if (failure.symptom.race == RaceKind::None)
    return story.steps.push_back({race.cycle, race.node, printable(race.summary), {}});
  // The bytes of one variable, and the copies of one inlined line, are one matter.
  const SourcePlace& place = story.places.front();
  const bool isOfLoop = race.kind == RaceKind::LostWakeup || race.kind == RaceKind::Hang;
  story.cause = fmt::format("{}: {} of {} at {}", image->name, failure.kind, isOfLoop ? "" : story.variable,
                            place.line != 0 ? fmt::format("{}:{}", place.path, place.line) : place.symbol);
  // Whoever happens to be running is not the one to blame.
  if (race.kind == RaceKind::StackOverflow) story.cause = fmt::format("{}: stack at {}", image->name, race.address);
}

std::vector<std::string> namesIn(const Story& story, const Failure& failure, const SymbolTable& symbols) {
  const Symbol* variable =
      failure.race && !story.variable.empty() ? symbols.variableAround(failure.race->address) : nullptr;
  std::vector<std::string> names =
      variable != nullptr ? symbols.namesOfVariable(*variable) : std::vector<std::string>{};
  names.push_back(story.variable);
  for (const SourcePlace& place : story.places) {
    for (const std::string& function : {place.function, place.symbol})
      std::ranges::move(spellingsOf(function), std::back_inserter(names));
    const Symbol* symbol = place.symbol.empty() ? nullptr : symbols.codeAround(place.address / 2);
    if (symbol == nullptr) continue;
    names.push_back(symbol->name);
    // Stored suppressions may have it as c++filt gives it, with a return type, a hash or a suffix.
    if (symbol->name.starts_with("_Z") && symbol->name != symbol->sourceName)
      names.push_back(boost::core::demangle(symbol->name.c_str()));
  }
  return names;
}

}  // namespace

Story investigate(const TestCase& test, const Failure& failure, Engine engine,
                  const std::optional<std::vector<Cycle>>& strikes) {
  Simulation simulation(test, {.cpu = {.engine = engine}, .watched = {}});
  std::deque<FlowRecord> records;
  for (std::size_t node = 0; node < test.motes.size(); ++node)
    records.emplace_back(simulation.mote(node), test.motes[node]);
  std::vector<std::vector<Signal>> applied(test.motes.size());
  Cycle firstDisturbance = kNever;
  const Simulation::SignalSink noteEntry = [&](const Signal& signal) {
    if (signal.type != Signal::Type::Schedule || !tookEffect(Effect{signal.value})) return;
    applied[signal.node].push_back(signal);
    firstDisturbance = std::min(firstDisturbance, signal.cycle);
  };
  const Symptom& symptom = failure.symptom;
  const bool isRace = symptom.race != RaceKind::None;
  std::vector<Race::Access> accesses = failure.race ? failure.race->accesses : std::vector<Race::Access>{};
  std::ranges::stable_sort(accesses, {}, [](const Race::Access& access) { return access.moment.cycle; });
  const HeapRecord heap(simulation.mote(symptom.node), *test.motes[symptom.node].image, records[symptom.node]);
  std::set<Cycle> strikesAhead;
  if (strikes) strikesAhead.insert(strikes->begin(), strikes->end());
  std::vector<FlowRecord::Strike> strikesThatMatter;
  const auto runUntil = [&](Cycle limit) {
    for (; !strikesAhead.empty() && *strikesAhead.begin() < limit; strikesAhead.erase(strikesAhead.begin())) {
      simulation.runUntil(*strikesAhead.begin() + 1, noteEntry);
      for (const auto& [vector, strike] : records[symptom.node].lastStrikes()) {
        if (strike.cycle == *strikesAhead.begin()) strikesThatMatter.push_back(strike);
      }
    }
    simulation.runUntil(limit, noteEntry);
  };
  std::vector<std::vector<FlowRecord::Frame>> stacks;
  std::optional<HeapRecord::Block> block;
  for (const Race::Access& access : accesses) {
    runUntil(access.moment.cycle);
    stacks.push_back(records[symptom.node].stack());
    if (const HeapRecord::Block* around = heap.blockAround(failure.race->address); around != nullptr && !block)
      block = *around;
  }
  // A verdict may come long after the race, and what happened in between is no part of it.
  const Cycle end = isRace && !accesses.empty() ? accesses.back().moment.cycle : failure.cycle;
  runUntil(end + 1);

  Story story;
  const auto beginWith = [&](u16 node) {
    Narrator narrator(records[node], test.motes[node], node, end, story.steps);
    narrator.tellInputs(simulation.mote(node).board().state().mcu.analog.sampled());
    narrator.tellStorms(applied[node], test.clock);
    tellSchedule(narrator, applied[node]);
    narrator.tellEventsStillHeld(simulation.mote(node));
    return narrator;
  };
  for (std::size_t node = 0; node < test.motes.size(); ++node) {
    if (node != symptom.node) beginWith(low16(node));
  }
  Narrator narrator = beginWith(symptom.node);
  narrator.tellRadio(test.radio);
  if (const Participant* participant = simulation.participant()) {
    for (const auto& [cycle, text] : participant->deeds()) narrator.add(cycle, text);
  }
  for (const FlowRecord::Strike& strike : strikesThatMatter) narrator.tellUntold(strike);
  const std::string blockName = block ? narrator.tellAllocation(*block) : "";
  if (!strikes && accesses.size() < 2) narrator.tellLastStrikes(firstDisturbance == kNever ? 0 : firstDisturbance);
  for (std::size_t i = 0; i < accesses.size(); ++i) narrator.tellAccess(accesses[i], stacks[i]);

  // After a wild jump anything can happen, so the jump is the cause. But a thread that is started in the
  // place of one that has ended only looks wild.
  const std::optional<FlowRecord::WildJump>& wild = records[symptom.node].firstWildJump();
  const bool blameJump =
      wild && !simulation.mote(symptom.node).cpuState().onOwnStack && symptom.reason != StopReason::None;
  if (blameJump) narrator.tellWildJump(*wild);
  story.cause = test.motes[symptom.node].image->name + ": " +
                (blameJump ? fmt::format("wild jump at {}", wild->from) : plainCauseOf(failure));

  story.places = {narrator.source().find(isRace ? symptom.place : simulation.mote(symptom.node).cpuState().lastPc)};
  if (failure.race) nameRace(story, failure, test.motes[symptom.node].image, narrator.source(), blockName);
  story.names = namesIn(story, failure, test.motes[symptom.node].image->symbols);
  std::ranges::stable_sort(story.steps, {}, &Story::Step::cycle);
  narrator.tellFailure(failure, simulation.mote(symptom.node).cpuState().lastPc);
  return story;
}

Story outline(const TestCase& test, const Failure& failure, CodeAddress lastPc) {
  const Symptom& symptom = failure.symptom;
  const SharedImage& image = test.motes[symptom.node].image;
  const SourceMap source(image);
  Story story;
  story.cause = image->name + ": " + plainCauseOf(failure);
  story.places = {source.find(symptom.race != RaceKind::None ? symptom.place : lastPc)};
  if (failure.race) nameRace(story, failure, image, source);
  story.names = namesIn(story, failure, image->symbols);
  story.steps.push_back({failure.cycle, symptom.node, failure.summary, {}, story.places.front()});
  return story;
}

std::vector<std::string> storyLines(const Story& story, const TestCase& test) {
  std::vector<std::string> lines;
  for (const Story::Step& step : story.steps) {
    const std::string when =
        formatMoment(step.cycle, test.clock) + (test.motes.size() > 1 ? fmt::format("node {}  ", step.node) : "");
    lines.push_back(when + step.text);
    for (const std::string& frame : step.stack) lines.push_back(std::string(when.size() + 2, ' ') + frame);
  }
  if (story.window != 0) {
    lines.push_back(
        fmt::format("  variable: {}; window: {} cycle{}", story.variable, story.window, story.window == 1 ? "" : "s"));
  }
  if (story.fix || story.lacksFix)
    lines.push_back(fmt::format("  fix: {}", story.fix ? story.fix->text() : std::string(kNoFix)));
  if (story.fix && !story.fix->alsoRemoves.empty())
    lines.push_back("  it also removes: " + story.fix->alsoRemovesText());
  return lines;
}

}  // namespace micafuzz
