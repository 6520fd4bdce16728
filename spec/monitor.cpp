#include "spec/monitor.h"

#include "core-avr/input.h"
#include "spec/load.h"

namespace micafuzz {
namespace {

constexpr Cycle kFuelPerCycle = 1000;
constexpr std::size_t kMostDeeds = 8;
constexpr std::size_t kLongestRemark = 2000;

std::string remarkOf(const Json& text) { return printable(text.get<std::string>().substr(0, kLongestRemark)); }

}  // namespace

struct Monitor::Snapshot : Participant::State {
  Progress progress;
  std::vector<MoteTap::Snapshot> taps;
  Sandbox::Snapshot lua;
};

Monitor::Monitor(const LuaSpecification& specification, Simulation& simulation)
    : specification_(specification), simulation_(simulation), sandbox_(specification.settingWith(natives())) {
  for (std::size_t node = 0; node < simulation.moteCount(); ++node) {
    taps_.emplace_back(simulation.mote(node), low16(node), specification.namesOf(simulation.test().motes[node].image),
                       static_cast<MoteTap::Listener&>(*this));
  }
  progress_.world = specification.world().begin();
  progress_.counts.resize(specification.obligations().size());
}

Natives Monitor::natives() {
  Natives natives = specification_.nativesFor(simulation_.test());
  addMoteNatives(natives, taps_, simulation_, progress_.now);
  addTestNatives(natives, taps_, simulation_, progress_.now);
  addVerdictNatives(natives);
  addStepNatives(natives);
  natives["set_alarm"] = [this](const Json& in) {
    progress_.alarm = in.empty() ? kNever : in[0].get<Cycle>();
    if (MoteTap* keeper = alarmKeeper()) keeper->planAlarm();
    return Json();
  };
  return natives;
}

void Monitor::addVerdictNatives(Natives& natives) {
  natives["count"] = [this](const Json& in) -> Json { return ++progress_.counts.at(in.at(0)); };
  natives["violate"] = [this](const Json& in) {
    if (current_ == nullptr) throw InputError(remarkOf(in.at(1)));
    if (!progress_.violation.empty()) return Json();
    progress_.violation = remarkOf(in.at(1));
    current_->cpu().activity = Activity::Running;  // it may have halted
    current_->cpu().stop(StopReason::SpecificationBroken, in.at(0));
    return Json();
  };
  natives["pass"] = [this](const Json&) -> Json {
    for (MoteTap& tap : taps_) tap.cpu().stop(StopReason::TestPassed);
    return progress_.stepsEndedAt = progress_.now;
  };
  natives["deed"] = [this](const Json& in) {
    if (progress_.deeds.size() == kMostDeeds) progress_.deeds.erase(progress_.deeds.begin());
    progress_.deeds.push_back({progress_.now, remarkOf(in.at(0))});
    return Json();
  };
  natives["print"] = [this](const Json& in) {
    if (onPrint) onPrint({progress_.now, remarkOf(in.at(0))});
    return Json();
  };
}

void Monitor::addStepNatives(Natives& natives) {
  natives["next_step"] = [this](const Json&) {
    const std::vector<std::string>& steps = simulation_.test().steps;
    progress_.stepsRead = progress_.stepsTaken + 1;
    return progress_.stepsTaken < steps.size() ? Json(steps[progress_.stepsTaken]) : Json();
  };
  natives["take_step"] = [this](const Json&) -> Json { return ++progress_.stepsTaken; };
  natives["is_explored"] = [this](const Json&) -> Json { return onOutOfSteps != nullptr; };
  natives["out_of_steps"] = [this](const Json& in) {
    onOutOfSteps(in.at(0));
    return Json();
  };
  natives["steps_ended"] = [this](const Json&) -> Json { return progress_.stepsEndedAt = progress_.now; };
  natives["new_seed"] = [this](const Json&) {
    const std::vector<Reseed>& seeds = simulation_.test().seeds;
    Json seed;
    progress_.hasChosen = true;
    while (progress_.seedsUsed < seeds.size() && seeds[progress_.seedsUsed].time <= progress_.now)
      seed = seeds[progress_.seedsUsed++].seed;
    return seed;
  };
  natives["choose_inputs"] = [this](const Json& in) -> Json {
    Random random(static_cast<u64>(in.at(0).get<i64>()));
    specification_.world().choose(progress_.world, random,
                                  in.at(1).is_null() ? std::nullopt : std::optional(in[1].get<World::Values>()));
    return {progress_.world.inputs, specification_.world().stepFor(progress_.world.inputs)};
  };
  natives["judge_outputs"] = [this](const Json& in) -> Json {
    const World::Verdict verdict = specification_.world().finish(progress_.world, in.at(0));
    return {{"exercised", verdict.exercised},
            {"broken", verdict.broken ? Json(*verdict.broken) : Json()},
            {"values", verdict.values}};
  };
}

void Monitor::start() {
  if (initial_) return restore(*initial_);
  specification_.loadInto(sandbox_, simulation_.test());
  sandbox_.call("attach");
  initial_ = snapshot();
  restore(*initial_);
}

std::shared_ptr<const Participant::State> Monitor::snapshot() {
  const auto snapshot = std::make_shared<Snapshot>();
  snapshot->stepsRead = progress_.stepsRead;
  snapshot->progress = progress_;
  for (const MoteTap& tap : taps_) snapshot->taps.push_back(tap.snapshot());
  snapshot->lua = sandbox_.snapshot();
  return snapshot;
}

void Monitor::restore(const Participant::State& state) {
  const auto& snapshot = static_cast<const Snapshot&>(state);
  progress_ = snapshot.progress;
  sandbox_.restore(snapshot.lua);
  for (MoteTap& tap : taps_) tap.restore(snapshot.taps[tap.node()]);
  for (MoteTap& tap : taps_) tap.planAlarm();
}

std::vector<std::string> Monitor::doubts() {
  std::vector<std::string> doubts;
  const TestCase& test = simulation_.test();
  if (test.isDriven() && !test.steps.empty() && progress_.stepsEndedAt == kNever)
    doubts.emplace_back("the run ended before its steps did; give a longer --time");
  for (const Json& each : sandbox_.call("doubts"))
    doubts.push_back(printable(specification_.inFile(each.get<std::string>())));
  return doubts;
}

void Monitor::ended(u16 node) {
  if (taps_[node].cpu().stopReason != StopReason::TestPassed) taps_[node].ended();
  if (MoteTap* keeper = alarmKeeper()) keeper->planAlarm();
}

void Monitor::deliver(MoteTap& tap, Cycle now, const char* entry, Json arguments) {
  if (!progress_.violation.empty() || tap.cpu().hasFailed() || tap.cpu().stopReason == StopReason::TestPassed) return;
  // Within a window, a later mote's events may be the earlier ones.
  const Cycle elapsed = now - std::min(now, progress_.latest);
  progress_.latest += elapsed;
  progress_.now = now;
  current_ = &tap;
  arguments.insert(arguments.begin(), {tap.node(), now});
  try {
    sandbox_.call(entry, arguments, static_cast<i64>(std::min<Cycle>(elapsed * kFuelPerCycle, Sandbox::kMostFuel)));
  } catch (const InputError& error) {
    throw MistakeInRun(error.what(), simulation_.test());
  }
}

// The specification's timers ride on the first mote that still runs.
MoteTap* Monitor::alarmKeeper() {
  const auto first = std::ranges::find_if(taps_, [](MoteTap& tap) { return tap.cpu().activity != Activity::Stopped; });
  return first == taps_.end() ? nullptr : &*first;
}

Cycle Monitor::alarmFor(const MoteTap& tap) {
  if (&tap != alarmKeeper() || !progress_.violation.empty()) return kNever;
  const std::vector<Transmission>& radio = simulation_.test().radio;
  const bool hasMessage = progress_.radioMessagesTold < radio.size() && tap.state().events.contains("incoming radio");
  return std::min(progress_.alarm, hasMessage ? radio[progress_.radioMessagesTold].time : kNever);
}

void Monitor::alarmed(MoteTap& tap, Cycle now) {
  if (alarmFor(tap) > now) return;
  const std::vector<Transmission>& radio = simulation_.test().radio;
  for (std::size_t& told = progress_.radioMessagesTold; told < radio.size() && radio[told].time <= now; ++told) {
    if (Json fields = packetFields(radio[told].bytes); !fields.is_null())
      deliver(tap, now, "happened", {"incoming radio", std::move(fields)});
  }
  if (progress_.alarm > now) return;
  progress_.alarm = kNever;
  deliver(tap, now, "alarmed", Json::array());
}

}  // namespace micafuzz
