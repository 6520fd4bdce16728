#include "sched/files/scenario_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <limits>

#include "core-avr/input.h"
#include "radio/tinyos/frames.h"
#include "sched/files/mote_names.h"
#include "sched/files/network_statements.h"
#include "sched/files/peer_statements.h"
#include "sched/files/units.h"
#include "sched/files/words.h"

namespace micafuzz {
namespace {

constexpr std::size_t kLongestRadioMessage = 4096;
constexpr std::size_t kMostPinChanges = 4 * kMostInputs;

std::string joinedRest(Words& words) {
  std::string text = words.take("the action");
  while (!words.atEnd()) text += fmt::format(" {}", words.take("a parameter"));
  return text;
}

class ScenarioParser {
 public:
  // `test` gets the first `given` motes at once, and the others at their `mote` lines.
  ScenarioParser(const ScenarioText& scenario, const Lineup& lineup, std::size_t given, bool isClockKnown,
                 TestCase& test)
      : scenario_(scenario), lineup_(lineup), test_(test), isClockKnown_(isClockKnown || lineup.clock == Clock{}) {
    test_.clock = lineup.clock;
    for (std::size_t node = 0; node < given; ++node) {
      if (node == test_.motes.size()) test_.addMote(lineup.motes[node].image);
      test_.motes[node].board = lineup.motes[node].board;
      hasItsParts_ |= !test_.motes[node].parts.empty();
    }
    if (given > 0) addGivenParts();
  }

  void parse() {
    // A case holds the entries of several files, and only its size limits them.
    const std::size_t most = isTyped() ? kMostInputs : std::numeric_limits<std::size_t>::max();
    forEachStatement(scenario_.name, scenario_.text, most, [&](Words& words) { parse(words); });
    try {
      connectWires(test_);
      if (isTyped()) std::ranges::for_each(test_.motes, checkInputsAgainstParts);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", scenario_.name.empty() ? "--part" : scenario_.name, error.what()));
    }
  }

 private:
  // A stored one may also have inputs for parts that its board lacks.
  bool isTyped() const { return scenario_.folder.has_value(); }

  void parse(Words& words) {
    if (words.takeIf("mote")) {
      words.takeFileName("the firmware's file name");
      return addMote();
    }
    if (const std::optional<BoardChoice> stated = takeBoardChoice(words)) {
      if (stated->clock && !isClockKnown_ && clockInUse_)
        throw InputError("`board` must come first, since times depend on its clock");
      isClockKnown_ |= stated->clock || stated->board.value_or(BoardKind::Bare) != BoardKind::Bare;
      return;
    }
    if (parsePolicyStatement(words, test_)) return;
    if (words.takeIf("node")) {
      mote();
      node_ = static_cast<std::size_t>(words.takeInteger("the node", 0, std::ssize(test_.motes) - 1));
      return;
    }
    clockInUse_ = true;
    if (words.takeIf("time")) {
      test_.duration = words.takeTime(test_.clock);
    } else if (words.takeIf("spec-seed")) {
      test_.seeds.push_back(
          {words.takeTime(test_.clock), static_cast<u32>(words.takeInteger("the seed", 0, 0xFFFFFFFF))});
    } else if (words.takeIf("part")) {
      mote();
      hasItsParts_ ? words.skipRest()
                   : addPart(words, node_, {scenario_.folder, scenario_.lua, scenario_.attachments}, test_);
    } else if (words.takeIf("set")) {
      addPartChanges(words, test_.clock, mote());
    } else if (words.takeIf("step")) {
      addStep(words);
    } else if (const bool raw = words.takeIf("air"); raw || words.takeIf("radio")) {
      requireRadio();
      Transmission message{words.takeTime(test_.clock), words.takeBytes()};
      if (!raw) message.bytes = test_.onAir(message.bytes);
      if (message.bytes.size() > kLongestRadioMessage) {
        throw InputError(fmt::format("longer than the limit of {} bytes on the air", kLongestRadioMessage));
      }
      test_.radio.push_back(std::move(message));
    } else if (!parseNetworkStatement(words, node_, scenario_.folder, test_)) {
      parseForMote(words);
    }
  }

  MoteSetup& mote() {
    if (test_.motes.empty())
      throw InputError("no mote yet: put a `mote FILE` line first, or name the firmware in the command");
    return test_.motes[node_];
  }

  void addMote() {
    node_ = test_.motes.size();
    test_.addMote(lineup_.motes.at(node_).image);
    mote().board = lineup_.motes[node_].board;
    if (node_ == 0) addGivenParts();
  }

  void addGivenParts() try {
    for (const std::string& text : scenario_.parts) {
      Words words(text);
      addPart(words, 0, {std::filesystem::path(), scenario_.lua}, test_);
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("--part: {}", error.what()));
  }

  void requireRadio() const {
    const auto lacksRadio = [](const Lineup::Member& mote) { return !descriptionOf(mote.board).hasRadio; };
    if (isTyped() && !lineup_.motes.empty() && std::ranges::all_of(lineup_.motes, lacksRadio))
      throw InputError("no mote has a radio; only the mica2 has one, and the micaz");
  }

  std::optional<unsigned> takeUart(Words& words) {
    constexpr std::array<std::string_view, kMostSerialPorts> kKeywords{"uart0", "uart1", "uart2", "uart3"};
    for (unsigned port = 0; port < kKeywords.size(); ++port) {
      if (words.takeIf(kKeywords[port])) return checkedSerialPort(port, mote().chip());
    }
    return std::nullopt;
  }

  void addStep(Words& words) {
    if (test_.steps.size() == kMostSteps) throw InputError(fmt::format("more than the limit of {} steps", kMostSteps));
    const std::string step = joinedRest(words);
    // A case stores it without quotes.
    if (Words stored(step); printable(step) != step || joinedRest(stored) != step) {
      throw InputError(quote(step) + " has a value that is not a plain word; write @N for the domain's Nth value");
    }
    test_.steps.push_back(step);
  }

  void parseForMote(Words& words) {
    if (words.takeIf("id")) {
      mote().id = low16(words.takeInteger("the id", 0, 0xFFFF));
    } else if (words.takeIf("boot")) {
      mote().bootTime = words.takeTime(test_.clock);
    } else if (words.takeIf("crystal")) {
      // Stored cases have phases up to the mica2's period at any clock.
      const Cycle period = std::max(Crystal::periodAt(test_.clock), Crystal::periodAt({}));
      mote().crystal = {static_cast<u64>(words.takeInteger("the phase", 0, static_cast<i64>(period) - 1)),
                        words.takeInteger("the error in ppm", -kLargestCrystalError, kLargestCrystalError)};
    } else if (words.takeIf("adc")) {
      const Cycle time = words.takeTime(test_.clock);
      const std::string input = words.take("the channel");
      std::string value = words.take("the reading");
      if (!words.atEnd() && !words.nextIsNumber()) value += words.take("the unit");
      mote().sensors.push_back(parseSensorValue(time, input, value, mote()));
    } else if (const std::optional<unsigned> port = takeUart(words)) {
      mote().uart[*port].push_back({words.takeTime(test_.clock), words.takeBytes()});
    } else if (words.takeIf("serial")) {
      mote().uart[checkedSerialPort(0, mote().chip())].push_back(
          {words.takeTime(test_.clock), serialFrame(words.takeBytes())});
    } else if (words.takeIf("interrupt")) {
      mote().schedule.push_back(takeScheduleEntry(words, test_.clock, mote().chip()));
    } else if (!parseForPeer(words) && !parseForHardware(words)) {
      throw InputError(
          quote(words.peek()) +
          " is not a statement; the usual ones are time, mote, node, id, boot, part, adc, pin, uart0, serial, "
          "radio and interrupt, and docs/formats.md has all");
    }
  }

  bool parseForHardware(Words& words) {
    if (isTyped() && boost::iequals(words.peek(), "serial-flash")) requireSerialFlash(mote());
    return parseHardwareStatement(words, mote());
  }

  // A byte of `frames` or `spi-master` takes hundreds in memory.
  bool parseForPeer(Words& words) {
    const std::size_t before = mote().pins.size();
    if (!parsePeerStatement(words, test_.clock, mote())) return false;
    pinChanges_ += mote().pins.size() - before;
    if (pinChanges_ > kMostPinChanges) {
      throw InputError(fmt::format("more than the limit of {} pin changes for all motes together", kMostPinChanges));
    }
    return true;
  }

  const ScenarioText& scenario_;
  const Lineup& lineup_;
  TestCase& test_;
  bool isClockKnown_;
  bool clockInUse_ = false;
  bool hasItsParts_ = false;
  std::size_t node_ = 0;
  std::size_t pinChanges_ = 0;
};

void formatMote(std::string& text, const MoteSetup& mote) {
  if (mote.id) text += fmt::format("id {}\n", *mote.id);
  if (mote.bootTime != 0) text += fmt::format("boot {}\n", mote.bootTime);
  if (mote.crystal != Crystal{}) text += fmt::format("crystal {} {}\n", mote.crystal.phase, mote.crystal.ppm);
  text += formatHardware(mote) + formatParts(mote);
  for (const auto& [time, input, reading, inMillivolts] : mote.sensors) {
    text += fmt::format("adc {} {} {}{}\n", time, kAnalogInputNames[input], reading, inMillivolts ? "mV" : "");
  }
  text += formatPeers(mote);
  for (std::size_t port = 0; port < mote.uart.size(); ++port) {
    for (const auto& [time, bytes] : mote.uart[port]) text += fmt::format("uart{} {} {}\n", port, time, toHex(bytes));
  }
  for (const auto& [time, vector, forced] : mote.schedule) {
    text += fmt::format("interrupt {} {}{}\n", mote.chip().vectors[vector].name, time, forced ? " forced" : "");
  }
}

}  // namespace

void parseScenario(std::string_view name, std::string_view text, const std::optional<std::filesystem::path>& folder,
                   TestCase& test) {
  parseScenario({name, text, folder}, test);
}

void parseScenario(const ScenarioText& scenario, TestCase& test) {
  const Lineup lineup = chooseLineup(test, scenario);
  ScenarioParser(scenario, lineup, test.motes.size(), test.clock == lineup.clock, test).parse();
}

TestCase newTestCase(const BoardChoice& asked, const std::vector<std::filesystem::path>& firmware,
                     const ScenarioText& scenario) {
  TestCase test;
  test.duration = kNever;
  const Lineup lineup = chooseLineup(asked, firmware, scenario);
  ScenarioParser(scenario, lineup, firmware.size(), asked.clock.has_value(), test).parse();
  return test;
}

void parseMemoryFile(std::string_view name, std::string_view text, TestCase& test) {
  for (MoteSetup& mote : test.motes) mote.memories.clear();
  std::size_t node = 0;
  forEachStatement(name, text, kMostInputs, [&](Words& words) {
    if (words.takeIf("node")) {
      node = static_cast<std::size_t>(words.takeInteger("the node", 0, static_cast<i64>(test.motes.size()) - 1));
    } else if (!parseMemoryStatement(words, test.motes[node])) {
      throw InputError(quote(words.peek()) + " does not belong in a file of kept memories");
    }
  });
}

std::string formatMemoryFile(const std::vector<std::vector<Patch>>& byNode) {
  std::string text = fmt::format("version {}\n", kStatementsVersion);
  for (std::size_t node = 0; node < byNode.size(); ++node) {
    if (!byNode[node].empty()) text += fmt::format("node {}\n{}", node, formatMemories(byNode[node]));
  }
  return text;
}

std::string formatScenario(const TestCase& test) {
  std::string text = fmt::format("version {}\n{}{}time {}\n", kStatementsVersion, formatBoards(test),
                                 formatPolicies(test), test.duration);
  for (const auto& [time, bytes] : test.radio) text += fmt::format("air {} {}\n", time, toHex(bytes));
  for (const auto& [time, seed] : test.seeds) text += fmt::format("spec-seed {} {}\n", time, seed);
  for (const std::string& step : test.steps) text += fmt::format("step {}\n", printable(step));
  for (std::size_t node = 0; node < test.motes.size(); ++node) {
    if (test.motes.size() > 1) text += fmt::format("node {}\n", node);
    formatMote(text, test.motes[node]);
  }
  return text + formatNetwork(test);
}

}  // namespace micafuzz
