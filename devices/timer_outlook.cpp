// What a timer's count and flags will be, worked out without bringing it up to date.
#include <algorithm>

#include "devices/timer.h"

namespace micafuzz {

bool Timer::isForeseeable(const Chip& chip) const {
  return !layout(chip).hasPll() && chip.cpu.now >= staleUntil_ &&
         std::ranges::count(edgesUntilLatched_, 0) == std::ssize(edgesUntilLatched_);
}

u64 Timer::ticksSinceSync(const Chip& chip) const {
  return isCounting() ? clocksAt(std::max(sourceEdgesAt(chip, chip.cpu.now), sourceEdges_)) - clocksAt(sourceEdges_)
                      : 0;
}

Outlook Timer::foresee(const Chip& chip, u16 address) const {
  if (address != layout(chip).TCNT || !isForeseeable(chip)) return {};
  const u64 ticks = ticksSinceSync(chip);
  Counter counter = counter_;
  counter.advance(ticks);
  if (!isCounting() || stoppedAt_ != kNever) return {kNever, counter.TCNT};
  const Cycle next = timeOfTick(chip, ticks + 1);
  const u8 shift = low(prescalerShift_ + chip.cpu.clockShift);
  // The crystal's edges come at uneven times, and a timer that is held waits for longer than a tick.
  if (isAsynchronous(chip) || next - chip.cpu.now > Cycle{1} << shift) return {next, counter.TCNT};
  return {next + (Cycle{counter.ticksGoingUp()} << shift), counter.TCNT, next, shift};
}

void Timer::foreseeFlags(const Chip& chip, u16 address, Outlook& outlook) const {
  const auto flagOf = [&](unsigned event) {
    const Vector vector = layout(chip).vectors[event];
    const McuLayout::Flag flag = chip.layout.flags[vector];
    return vector != RESET_vect && flag.address == address ? flag.mask : u8{0};
  };
  const u64 ticks = ticksSinceSync(chip);
  Counter counter = counter_;
  const Counter::EventSet past = counter.advance(ticks);
  Counter::EventSet awaited = 0;
  for (unsigned event = 0; event < Counter::kEventCount; ++event) {
    if (bit(past, event)) outlook.value |= flagOf(event);
    awaited |= unsigned{(flagOf(event) & ~outlook.value) != 0} << event;
  }
  if (!isForeseeable(chip) && (isCounting() || awaited != 0)) outlook.until = 0;
  const auto next = isCounting() && stoppedAt_ == kNever ? counter.forecast(awaited) : std::nullopt;
  if (next) outlook.until = std::min(outlook.until, timeOfTick(chip, ticks + next->ticks));
}

}  // namespace micafuzz
