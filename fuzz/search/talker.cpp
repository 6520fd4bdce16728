#include "fuzz/search/talker.h"

#include <algorithm>
#include <set>

#include "fuzz/search/tuning.h"

namespace micafuzz {
namespace {

bool isDataOfPort(const RegisterInfo& info, unsigned port) {
  return info.role == RegisterInfo::Role::Data &&
         ((info.unit.kind == Unit::Usart && info.unit.number == port) || (info.unit.kind == Unit::Usb && port == 0));
}

}  // namespace

void Talker::runUntil(const Dialogue& dialogue, Cycle limit) {
  runner_.runUntil(limit, [&](const Event& event) {
    if (event.type == Signal::Type::Uart && event.node == dialogue.node && event.channel == dialogue.port)
      lastOutputAt_ = event.cycle;
  });
}

void Talker::awaitSilence(const Dialogue& dialogue) {
  const Cycle latest = now() + kLongestReply * frame_;
  while (!runner_.isOver() && now() < std::min(lastOutputAt_ + kSilentFrames * frame_, latest))
    runUntil(dialogue, lastOutputAt_ + kSilentFrames * frame_);
}

bool Talker::awaitReceiver(Dialogue& parent) {
  const auto mcu = [&]() -> const Mcu& { return runner_.simulation().mote(parent.node).board().mcu(); };
  runner_.startParent(parent.test, {}, parent.watchedFrom(), {});
  runner_.runUntil(parent.watchedFrom());
  const bool isEarly = !mcu().isReceiving(parent.port);
  while (!runner_.isOver() && !mcu().isReceiving(parent.port)) runUntil(parent, now() + now() / 16 + Dialogue::kLeadIn);
  if (runner_.isOver()) return false;
  frame_ = std::max<Cycle>(mcu().frameCycles(parent.port), 1);
  if (isEarly) {
    lastOutputAt_ = now();
    awaitSilence(parent);
    const Cycle delay = now() + Dialogue::kLeadIn - parent.message().time;
    for (std::size_t index = parent.index; index < parent.line().size(); ++index) parent.line()[index].time += delay;
    runner_.startParent(parent.test, {}, parent.watchedFrom(), {});
    runner_.runUntil(parent.watchedFrom());
  }
  return !runner_.isOver();
}

std::optional<Talker::Reaction> Talker::open(Dialogue& parent) {
  if (!hasRunsLeft()) return std::nullopt;
  if (!awaitReceiver(parent)) {
    runner_.judge({{}, parent.node, 0, 0}, false);
    return std::nullopt;
  }
  runner_.takeSnapshot();
  chatters_ = false;
  return play(parent, true, Aim::Parent);
}

// A byte may get lost, so each that is read is matched with the next one like it that has begun to arrive.
void Talker::trace(const Dialogue& dialogue) {
  tracer_.wantsEveryRound = false;
  tracer_.begin(dialogue.test.motes[dialogue.node].chip(),
                [this, &dialogue, next = std::size_t{0}](const RegisterInfo& from, u8 value,
                                                         Moment moment) mutable -> std::optional<u16> {
                  if (!isDataOfPort(from, dialogue.port)) return std::nullopt;
                  const auto& [time, bytes] = dialogue.message();
                  const std::size_t end = std::min<std::size_t>(bytes.size(), 0xFFFF);
                  for (std::size_t at = next; at < end && time + at * frame_ + frame_ / 2 <= moment.cycle; ++at) {
                    if (bytes[at] != value) continue;
                    next = at + 1;
                    return low16(at);
                  }
                  return std::nullopt;
                });
}

// What depends on a byte or two is parsing. Whatever is computed from them later is not.
void Talker::learnPace(const Reaction& reaction, Cycle sentAt) {
  std::set<CodeAddress> met;
  Cycle last = sentAt;
  for (const Decision& decision : reaction.decisions) {
    const bool isParsing = decision.of.size() == 1 || mayBeChecksum(decision, reaction.bytesTaken);
    if (isParsing && met.insert(decision.pc).second &&
        (decision.time < last + kSilentFrames * frame_ || last == sentAt))
      last = std::max(last, decision.time);
  }
  patience_ = (last - sentAt) * 5 / 4 + kSilentFrames * frame_ / 2;
}

Talker::Reaction Talker::play(const Dialogue& dialogue, bool isTraced, Aim aim) {
  Reaction reaction;
  if (!hasRunsLeft()) return reaction;
  if (isTraced) trace(dialogue);
  runner_.start(dialogue.test, {dialogue.node, dialogue.watchedFrom()}, {.listener = isTraced ? &tracer_ : nullptr});
  runner_.runUntil(dialogue.watchedFrom());
  lastOutputAt_ = 0;
  const CpuState& cpu = runner_.simulation().mote(dialogue.node).cpuState();
  // Firmware that only waits costs the tracer few steps.
  const auto steps = [&] { return isTraced ? runner_.trial().listenedSteps() : cpu.instructions; };
  const auto runFor = [&](u64 most, Cycle limit) {
    for (const u64 last = steps() + most; !runner_.isOver() && now() < limit && steps() < last;)
      runUntil(dialogue, std::min(limit, now() + kStepsUntilLookedAt / 4));
  };
  const Cycle sentAt = dialogue.message().time + frame_ * dialogue.message().bytes.size();
  runFor(kMostStepsOfMessage + patience_, sentAt + (aim == Aim::Parent ? kSilentFrames * frame_ : patience_));
  if (aim == Aim::Parent)
    runFor(runner_.random().oneIn(kOddsOfPatientParent) ? kMostStepsUntilLookedAt : kStepsUntilLookedAt,
           sentAt + kLongestPatience);
  runner_.trial().judgeWatch();
  if (isTraced) reaction = {tracer_.decisions(), tracer_.bytesTaken()};
  if (aim == Aim::Parent) learnPace(reaction, sentAt);
  reaction.readyAt = sentAt + patience_;
  std::optional<Cycle> newsAt;
  if (aim == Aim::Parent || (aim == Aim::Variant && !repaired(dialogue, reaction))) {
    Random& random = runner_.random();
    const Cycle aftermath = random.logBetween(
        kShortestAftermath,
        aim == Aim::Parent || random.oneIn(kOddsOfLongAftermath) ? kLongestAftermath : kUsualAftermath);
    const Cycle replyDue = sentAt + kLongestPatience / 4;
    while (aim == Aim::Parent && lastOutputAt_ + frame_ < sentAt && !runner_.isOver() && now() < replyDue)
      runUntil(dialogue, now() + kSilentFrames * frame_);
    if (!chatters_) awaitSilence(dialogue);
    if (aim == Aim::Parent) chatters_ = now() < lastOutputAt_ + kSilentFrames * frame_;
    if (!chatters_) reaction.readyAt = std::max(reaction.readyAt, lastOutputAt_ + 2 * frame_);
    newsAt = runner_.runOnSeekingNews(now() + aftermath);
  }
  const Candidate asCandidate{{},
                              dialogue.node,
                              newsAt.value_or(dialogue.watchedFrom()),
                              newsAt.value_or(reaction.readyAt) + kLongestAftermath};
  reaction.isNew = runner_.judge(asCandidate, false) == Coverage::Novelty::Edge;
  return reaction;
}

Talker::Reaction Talker::say(const Dialogue& dialogue, bool isTraced) { return play(dialogue, isTraced, Aim::Variant); }
Talker::Reaction Talker::probe(const Dialogue& dialogue) { return play(dialogue, true, Aim::Probe); }

std::vector<const Checksum*> Talker::checksumsOf(u16 node) const {
  std::vector<const Checksum*> known;
  for (const std::vector<Checksum>* list :
       {&runner_.knowledge().checksums, &std::as_const(runner_.result().checksums)}) {
    for (const Checksum& each : *list) {
      if (each.node == runner_.accountedNode(node)) known.push_back(&each);
    }
  }
  return known;
}

bool Talker::knowsChecksum(u16 node, CodeAddress pc) const {
  return std::ranges::count(checksumsOf(node), pc, &Checksum::pc) > 0;
}

std::optional<Bytes> Talker::repaired(const Dialogue& dialogue, const Reaction& reaction) const {
  for (const Checksum* checksum : checksumsOf(dialogue.node)) {
    const Decision* check = lastDecisionAt(reaction.decisions, checksum->pc);
    // The same instruction, as in strcmp, may also compare other things.
    if (check == nullptr || check->seen == check->wanted ||
        (checksum->cure == Checksum::Cure::Copy && check->against.empty()))
      continue;
    std::optional<Bytes> bytes = checksum->repaired(*check, dialogue.message().bytes);
    if (bytes && *bytes != dialogue.message().bytes) return bytes;
  }
  return std::nullopt;
}

Talker::Reaction Talker::sayValidly(Dialogue& dialogue, bool isTraced) {
  Reaction reaction = say(dialogue, isTraced || !checksumsOf(dialogue.node).empty());
  for (unsigned repairs = 0; repairs < kMostRepairs && hasRunsLeft(); ++repairs) {
    std::optional<Bytes> bytes = repaired(dialogue, reaction);
    if (!bytes) break;
    dialogue = dialogue.saying(*std::move(bytes), frame_);
    reaction = say(dialogue, true);
  }
  return reaction;
}

}  // namespace micafuzz
