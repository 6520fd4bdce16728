// When a changed run counts as having rejoined its parent's.
#include "fuzz/search/known_states.h"

#include <catch2/catch.hpp>

#include "sched/simulation.h"
#include "tests/support/support.h"

namespace micafuzz::testing {

TEST_CASE("a run has rejoined its parent's if only the time tells them apart") {
  constexpr Cycle kPeriod = 10'000;
  constexpr Cycle kLook = 5 * kPeriod + kPeriod / 2;
  TestCase parent;
  parent.duration = 10 * kPeriod;
  parent.level = Level::Shifted;
  parent.addMote(loadImage(compileC(R"(volatile uint8_t ticks;
    ISR(TIMER1_COMPA_vect) { ++ticks; }
    int main(void) {
      OCR1A = 9999; TCCR1B = _BV(WGM12) | _BV(CS10); TIMSK = _BV(OCIE1A);
      sei(); for (;;) { sleep_enable(); sleep_cpu(); }
    })")));
  REQUIRE(KnownStates::applyTo(parent));
  const ChipDescription& chip = parent.motes.front().chip();
  Simulation simulation(parent, {});
  Mote& mote = simulation.mote(0);
  KnownStates known(chip);
  simulation.runUntil(kLook);
  known.add(mote, parent);

  TestCase held = parent;
  const Vector tick{low(std::ranges::find(chip.vectors, "TIMER1_COMPA", &VectorInfo::name) - chip.vectors.begin())};
  held.motes.front().schedule.push_back({2 * kPeriod + 3000, tick});
  const auto runToTheLook = [&] {
    simulation.start(held);
    simulation.runUntil(kLook + 1234);
  };
  runToTheLook();
  REQUIRE(simulation.levelNeeded() == Level::Shifted);
  CHECK(known.contain(mote, held));

  SECTION("not with another value in a variable") { mote.board().poke(chip.sramStart, 4); }
  SECTION("not with another value in a device's register") { mote.board().poke(chip.addressOf("OCR1BL"), 4); }
  SECTION("not after a timer has missed its compare value") {
    mote.board().poke(chip.addressOf("TCNT1H"), 0x40);
    mote.board().poke(chip.addressOf("TCNT1L"), 0);
  }
  SECTION("not while an input of its own is still to come") {
    held.motes.front().pins.push_back({9 * kPeriod, {PortD, 0}, true});
    runToTheLook();
  }
  SECTION("not with another value at a sensor") {
    held.motes.front().sensors.push_back({kPeriod, 1, 77});
    runToTheLook();
  }
  CHECK_FALSE(known.contain(mote, held));
}

}  // namespace micafuzz::testing
