#include "cli/run_output.h"

#include <fmt/format.h>

#include "cli/console.h"
#include "cli/inputs.h"
#include "cli/live/serial_cable.h"
#include "report/campaign_text.h"
#include "report/run_json.h"
#include "sched/files/mote_names.h"
#include "sched/files/units.h"
#include "trace/event_json.h"

namespace micafuzz {
namespace {

constexpr std::size_t kMostEntriesListed = 10;
constexpr std::size_t kMostWaitingRemarks = 1000;

}  // namespace

void RunOutput::declareOptions(Arguments& arguments) {
  declareWatch(arguments, "log the changes of an I/O register, such as PORTA");
  arguments.declare("format", "text|jsonl", "a readable log (default), or an event a line in JSON");
  arguments.declareOutput("uart0", "FILE|-", "write what the first mote sends on UART0; with - in place of the log");
  arguments.declareOutput("record", "FILE", "store the events as a trace, for --expect and `compare`");
  TracingOutput::declareOptions(arguments);
  declareEngine(arguments);
}

RunOutput::RunOutput(const Arguments& arguments, Simulation& simulation, const std::vector<u16>& watched)
    : simulation_(simulation),
      format_(Format{low(arguments.choice("format", {"text", "jsonl"}))}),
      log_(simulation, printResult),
      tracing_(arguments, simulation, watched),
      entriesReached_(simulation.moteCount()) {
  if (serialUsesStandardOutput(arguments)) format_ = Format::None;
  if (arguments.has("uart0")) checkedSerialPort(0, simulation.test().motes.front().chip());
  if (const auto file = arguments.text("uart0"); file == "-") {
    format_ = Format::RawUart;
  } else if (file) {
    uartFile_ = std::make_unique<OutputFile>(*file);
  }
  if (tracing_.usesStandardOutput()) format_ = Format::None;
  if (const auto file = arguments.text("record"))
    trace_ = std::make_unique<TraceWriter>(*file, simulation.test(), watched);
  if (simulation.participant() == nullptr) return;
  simulation.participant()->onPrint = [this](const Participant::Remark& remark) {
    remarks_.push_back(remark);
    if (remarks_.size() > kMostWaitingRemarks) showRemarksUntil(remarks_.front().cycle);
  };
}

void RunOutput::showRemarksUntil(Cycle cycle) {
  for (; !remarks_.empty() && remarks_.front().cycle <= cycle; remarks_.pop_front()) {
    const auto& [time, text] = remarks_.front();
    if (format_ == Format::Jsonl) {
      printResult(remarkJson(remarks_.front()));
    } else {
      say(fmt::format("{}spec: {}", formatMoment(time, simulation_.test().clock), text));
    }
  }
}

void RunOutput::showRequirements() const {
  Participant* participant = simulation_.participant();
  if (participant == nullptr) return;
  const TestCase& test = simulation_.test();
  if (simulation_.finished() && !simulation_.failedNode()) {
    for (const std::string& doubt : participant->doubts()) printNote("warning: " + doubt);
  }
  const std::vector<u64>& counts = participant->counts();
  if (format_ != Format::Jsonl) {
    for (const std::string& line : requirementLines(*test.specification, counts)) say(line);
    return;
  }
  for (std::size_t index = 0; index < counts.size(); ++index) {
    printResult(requirementJson(lastCycle_, *test.specification, index, counts[index]));
  }
}

void RunOutput::add(const Event& event) {
  showRemarksUntil(event.cycle);
  lastCycle_ = event.cycle;
  tracing_.add(event);
  if (trace_) trace_->add(event, simulation_);
  if (event.type == Signal::Type::Uart && event.node == 0 && event.channel == 0) {
    if (format_ == Format::RawUart) printRawByte(event.value);
    if (uartFile_) uartFile_->write(std::string(1, static_cast<char>(event.value)));
  } else if (event.type == Signal::Type::Unmodelled) {
    printNote(fmt::format("warning: node {} uses {}, which is not modelled", event.node,
                          describe(Feature{low(event.channel)})));
  } else if (event.type == Signal::Type::Schedule) {
    ++entriesReached_[event.node];
    if (!tookEffect(Effect{event.value}) && ++entriesWithoutEffect_ <= kMostEntriesListed) {
      firstWithoutEffect_.push_back(fmt::format("{} {} had no effect: {}",
                                                simulation_.test().motes[event.node].chip().vectors[event.channel].name,
                                                event.cycle, kEffectNames[event.value]));
    }
  }
  if (format_ == Format::Jsonl) printResult(toJson(event, simulation_));
  if (format_ == Format::Text && event.type != Signal::Type::Unmodelled) log_.add(event);
}

void RunOutput::finish() {
  if (uartFile_) uartFile_->commit();
  if (trace_) trace_->commit();
  tracing_.finish();
  showRemarksUntil(kNever);
  summariseSchedule();
  showStatistics();
  showRequirements();
}

void RunOutput::showStatistics() const {
  for (const RunStatistics& each : tracing_.statistics()) {
    if (format_ == Format::Jsonl) {
      std::ranges::for_each(each.jsonLines(lastCycle_), printResult);
    } else {
      for (const std::string& line : each.textLines(simulation_.test().clock, simulation_.moteCount() > 1)) say(line);
    }
  }
}

void RunOutput::say(std::string_view line) const { format_ == Format::Text ? printResult(line) : printNote(line); }

void RunOutput::summariseSchedule() const {
  std::size_t entries = 0;
  std::size_t withoutEffect = entriesWithoutEffect_;
  std::vector<std::string> listed = firstWithoutEffect_;
  for (std::size_t node = 0; node < entriesReached_.size(); ++node) {
    const std::vector<ScheduleEntry>& schedule = simulation_.test().motes[node].schedule;
    entries += schedule.size();
    for (std::size_t i = entriesReached_[node]; i < schedule.size(); ++i) {
      if (simulation_.mote(node).isHeldFor(schedule[i]) || ++withoutEffect > kMostEntriesListed) continue;
      listed.push_back(fmt::format("{} {} had no effect: the run ended first",
                                   simulation_.test().motes[node].chip().vectors[schedule[i].vector].name,
                                   schedule[i].time));
    }
  }
  if (entries == 0) return;
  say(fmt::format("the schedule needed level {}; {} of {} entries took effect", nameOf(simulation_.levelNeeded()),
                  entries - withoutEffect, entries));
  for (const std::string& line : listed) say("  " + line);
  if (withoutEffect > listed.size()) say(fmt::format("  and {} more", withoutEffect - listed.size()));
}

void RunOutput::report(const Failure& failure, const Story* story) {
  const char* severity = failure.symptom.severity == Severity::Failure ? "failure" : "warning";
  if (format_ == Format::Jsonl) printResult(failureJson(lastCycle_, failure, story));
  const bool showNodes = simulation_.moteCount() > 1;
  const std::string label = fmt::format("{}:", severity);
  const Colour colour = failure.symptom.severity == Severity::Failure ? Colour::Red : Colour::Yellow;
  say(fmt::format("{} {}{}: {}", format_ == Format::Text ? coloured(colour, label) : label, failure.kind,
                  showNodes ? fmt::format(" on node {}", failure.symptom.node) : "", failure.summary));
  if (story == nullptr || format_ == Format::Jsonl) return;
  say("how it came about:");
  for (const std::string& line : storyLines(*story, simulation_.test())) say(line);
}

}  // namespace micafuzz
