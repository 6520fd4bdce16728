// Finding a loop, and judging what one round of it leaves to the next.
#include <algorithm>
#include <bit>
#include <tuple>

#include "core-avr/waits/walker.h"

namespace micafuzz {
namespace {

constexpr unsigned kLongestRound = 320;  // instructions
// An inner loop that goes on for so long is all that there is to see.
constexpr unsigned kMostVisits = 6;

}  // namespace

bool Walker::findHead() {
  struct Head {
    CodeAddress pc;
    u16 sp;
    unsigned visits = 0;
  };
  boost::container::static_vector<Head, 24> heads;
  round_.leftovers.clear();
  round_.echoes.clear();
  for (unsigned visits = 0; visits < kMostVisits && steps_ < 2 * kLongestRound;) {
    const CodeAddress from = pc_;
    step();
    if (hasFailed_ || heads.size() == heads.capacity()) return false;
    if (const Instruction& last = program_.at(from); pc_ > from || (last.op != Op::Jump && !last.isConditional()))
      continue;
    auto head = std::ranges::find_if(heads, [&](const Head& each) { return each.pc == pc_ && each.sp == sp_; });
    if (head == heads.end()) head = heads.insert(head, {pc_, sp_});
    visits = ++head->visits;
    beginRound();  // only to make room
  }
  const auto outermost = std::ranges::max_element(
      heads, {}, [](const Head& each) { return std::tuple(each.visits > 1, each.sp, ~each.visits); });
  if (outermost == heads.end() || outermost->visits == 1) return false;
  for (const unsigned last = steps_ + kLongestRound; pc_ != outermost->pc || sp_ != outermost->sp; step()) {
    if (hasFailed_ || steps_ == last) return false;
  }
  return !hasFailed_;
}

void Walker::beginRound() {
  round_.cycles = 0;
  round_.start = now_;
  round_.lowestSp = round_.sp = sp_;
  round_.clockShift = cpu_.clockShift;
  round_.hasInterruptsOn = false;
  round_.inputs.clear();
  round_.branches.clear();
  round_.reads.clear();
  round_.lanes.clear();
  std::ranges::copy(flags_, std::ranges::copy(registers_, atHead_.begin()).out);
  unsteady_ = inputs_ = written_ = 0;
  savedFlags_.clear();
  for (Cell& cell : cells_) cell = {cell.address, {cell.now.value}, cell.now.value};
  for (const Location location : round_.leftovers) setOrigin(location, {Origin::Leftover});
  for (const Location location : round_.parameters) setOrigin(location, {Origin::Lanes, round_.lanes.parameter()});
  for (Round::Echo& echo : round_.echoes)
    setOrigin(echo.location, {Origin::Lanes, echo.slot = round_.lanes.parameter()});
}

void Walker::setOrigin(Location location, Origin origin) {
  if (location >= kIoStart && location < Round::kFirstFlag) {
    cellAt(location).now.origin = origin;
    return;
  }
  const unsigned index = location < kIoStart ? location : kFlagBits + location - Round::kFirstFlag;
  origins_[index] = origin;
  unsteady_ |= u64{1} << index;
}

Walker::Outcome Walker::learnRound() {
  beginRound();
  const CodeAddress head = pc_;
  const unsigned first = steps_;
  do {
    step();
    hasFailed_ |= steps_ - first > kLongestRound;
  } while (!hasFailed_ && (pc_ != head || sp_ != round_.sp));
  round_.instructions = steps_ - first;
  const Outcome outcome = hasFailed_ ? Outcome::Failed : endRound();
  if (outcome == Outcome::Learned) round_.cycles = now_ - round_.start;
  if (usesLeftover_) round_.leftovers.clear();
  return outcome;
}

Walker::Outcome Walker::endRound() {
  bool isRight = true;
  // The checks below see only what has been read.
  const auto isUnread = [&](const Round::Echo& echo) {
    return echo.location < kIoStart ? !bit(inputs_, echo.location) : !cellAt(echo.location).isInput;
  };
  auto& echoes = round_.echoes;
  if (const auto unread = std::ranges::find_if(echoes, isUnread); unread != echoes.end()) {
    echoes.erase(unread);
    return Outcome::Retry;
  }
  for (u64 left = inputs_; left != 0; left &= left - 1) {
    const auto index = static_cast<unsigned>(std::countr_zero(left));
    const Location location = low16(index < kFlagBits ? index : Round::kFirstFlag + index - kFlagBits);
    isRight &= keepsGuess(location, atHead_[index], get(index), bit(written_, index));
  }
  for (const Cell& cell : cells_) {
    if (cell.isInput) isRight &= keepsGuess(cell.address, cell.atHead, cell.now, cell.isWritten);
  }
  return usesLeftover_ ? Outcome::Failed : isRight ? Outcome::Learned : Outcome::Retry;
}

// Of what the round has read before writing it. A leftover must owe nothing to the leftovers before it.
bool Walker::keepsGuess(Location location, u8 before, Value after, bool isWritten) {
  if (std::ranges::count(round_.leftovers, location) != 0) {
    const auto isLeftover = [](Value value) { return value.origin.kind == Origin::Leftover; };
    usesLeftover_ |= isLeftover(after) || (after.origin.kind == Origin::Flags &&
                                           std::ranges::any_of(savedFlags_[after.origin.index], isLeftover));
    return true;
  }
  if (const auto parameter = std::ranges::find(round_.parameters, location); parameter != round_.parameters.end()) {
    if (isWritten) round_.parameters.erase(parameter);
    return !isWritten;
  }
  const std::optional<Round::Echo> echo = echoIn(location, after);
  auto& echoes = round_.echoes;
  if (const auto guess = std::ranges::find(echoes, location, &Round::Echo::location); guess != echoes.end()) {
    if (echo) {
      *guess = {location, guess->slot, echo->read, echo->isHighByte};
      round_.lanes.delay(guess->slot, after.origin.index);
    } else {
      echoes.erase(guess);
    }
    return echo.has_value();
  }
  if (after.origin.kind == Origin::Steady && after.value == before) {
    round_.inputs.push_back({location, before, isWritten});
    return true;
  }
  echo&& echoes.size() < echoes.capacity() ? echoes.push_back(*echo) : round_.leftovers.push_back(location);
  return false;
}

std::optional<Round::Echo> Walker::echoIn(Location location, Value value) const {
  if (value.origin.kind != Origin::Lanes || location >= Round::kFirstFlag) return std::nullopt;
  for (std::size_t index = 0; index < round_.reads.size(); ++index) {
    const Slot lowByte = round_.reads[index].lowByte;
    if (lowByte != LanePlan::kZeros && (value.origin.index == lowByte || value.origin.index == lowByte + 1))
      return Round::Echo{location, 0, low16(index), value.origin.index != lowByte};
  }
  return std::nullopt;
}

}  // namespace micafuzz
