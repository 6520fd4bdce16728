// The fast engine counts a mica2's rounds of noise and of calibration. The reference engine runs each of them.
#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <map>
#include <random>
#include <set>

#include "devices/boards/rounds/calibration_round.h"
#include "devices/boards/rounds/noise_round.h"
#include "sched/cancellation.h"
#include "sched/spread.h"
#include "tests/sched/runs.h"

namespace micafuzz::testing {
namespace {

// It reports each byte that is not noise, and sends for a moment every 71 ms.
SharedImage chatter(std::string_view atFirst, std::string_view forEachByte) {
  constexpr std::string_view kProgram = R"(#include "{}"
    volatile uint16_t count;
    ISR(SPI_STC_vect) {{ uint8_t byte = SPDR; SPDR = 0x35; if (byte != 0xFF && byte != 0x35) UDR0 = byte; {} }}
    ISR(TIMER3_OVF_vect) {{ cc1000_transmit(); for (uint16_t i = 0; i < 900; ++i) (void)count; cc1000_receive(); }}
    int main(void) {{
      {}
      cc1000_init();
      UCSR0B = _BV(TXEN0); SPCR = _BV(SPIE) | _BV(SPE); TCCR3B = 2; ETIMSK = _BV(TOIE3);
      sei(); for (;;) {{ sleep_enable(); sleep_cpu(); }}
    }})";
  const std::string driver = inSource("firmware/runtime/cc1000.c").string();
  return loadImage(compileC(fmt::format(kProgram, driver, forEachByte, atFirst), {"-std=gnu11", "-Os"}));
}

SimulationOptions countingBranches(Engine engine, unsigned threads = 1) {
  return {.cpu = {.engine = engine, .countBranches = true}, .watched = {}, .threads = threads};
}

bool haveSameCounters(Simulation& one, Simulation& other) {
  for (std::size_t node = 0; node < one.moteCount(); ++node) {
    const auto horizon = &Mote::Progress::Claim::horizon;
    if (one.mote(node).cpu().probes().branches != other.mote(node).cpu().probes().branches ||
        !std::ranges::equal(one.mote(node).progress().claims, other.mote(node).progress().claims, {}, horizon, horizon))
      return false;
  }
  return true;
}

void compareAtRandomPauses(const TestCase& test, unsigned threads = 1) {
  Simulation fast(test, countingBranches(Engine::Fast, threads));
  Simulation plain(test, countingBranches(Engine::Reference));
  Observed counted;
  Observed run;
  for (std::mt19937 random(1); !plain.finished();) {
    const Cycle pause = plain.now() + 1 + random() % 400'000;
    counted.runUntil(fast, pause);
    run.runUntil(plain, pause);
    CAPTURE(pause);
    REQUIRE((counted == run));
    REQUIRE(haveSameCounters(fast, plain));
  }
}

// Whether one of a few tries from that time on finds a round.
bool isRecorded(const SharedImage& image, Cycle from, std::unique_ptr<MoteRound> (*record)(Platform&, Cycle)) {
  for (Cycle time = from; time < from + 4000; time += 1001) {
    Simulation simulation(caseOf({image}, ""), {});
    simulation.runUntil(time);
    Platform& mote = simulation.mote(0).board();
    const bool mayBegin = NoiseRound::mayBegin(mote.state()) || CalibrationRound::lastsUntil(mote) > time;
    if (mayBegin && record(mote, kNever)) return true;
  }
  return false;
}

}  // namespace

TEST_CASE("a round of noise is counted only if it changes nothing and does not depend on the time") {
  const auto [handler, isRound] = GENERATE(table<std::string, bool>({
      {"", true},
      {"count = 5; if (SPSR & 1) count = 6;", true},
      {"++count;", false},
      {"if (TCNT3 > 60000) UDR0 = 1;", false},
      {"PORTA = 1; PORTA = 0;", false},
      {"__asm__(\"wdr\");", false},
  }));
  CAPTURE(handler);
  const SharedImage image = chatter("", handler);
  CHECK(isRecorded(image, 600'000, NoiseRound::record) == isRound);
  compareAtRandomPauses(caseOf({image}, "time 400ms\nradio-crystal 137\nradio 200ms ffff 04 7d 03 050900"));
}

TEST_CASE("a round of calibration is counted unless something notices its edges") {
  const auto [setUp, isRound] = GENERATE(table<std::string, bool>({
      {"", true},
      {"TCCR1B = 1; SPCR = _BV(SPE);", true},                 // PALE makes it capture
      {"TCCR1B = 5; SPCR = _BV(SPE) | _BV(SPIE);", true},     // with a request that waits
      {"TCCR3B = 1; ETIMSK = _BV(TOIE3); count = 1;", true},  // with deadlines
      {"TCCR1B = 7;", false},                                 // PCLK is its clock
      {"SFIOR = _BV(ACME);", false},
  }));
  CAPTURE(setUp);
  const SharedImage image = chatter(setUp, "");
  CHECK(isRecorded(image, 50'000, CalibrationRound::record) == isRound);
  TestCase test = caseOf({image, image, image, image}, "time 200ms");
  delayBoots(300'000, 0, test);  // so that some calibrate while others send
  compareAtRandomPauses(test);
}

TEST_CASE("rounds of noise make way for a schedule") {
  TestCase test = caseOf({chatter("", "")}, "time 600ms");
  std::mt19937 random(2);
  for (unsigned entry = 0; entry < 24; ++entry)
    test.motes[0].schedule.push_back({random() % test.duration, entry % 3 == 0 ? TIMER3_OVF_vect : SPI_STC_vect});
  test.sort();
  compareAtRandomPauses(test);
}

TEST_CASE("motes that stay behind hear all that is sent, on any number of threads") {
  const SharedImage image = chatter("SPCR = _BV(SPE);", "");
  TestCase test = caseOf(std::vector(20, image), "time 250ms\nbit-errors 1e-3");
  delayBoots(0, 100'000, test);
  spreadCrystals(50, test);
  CHECK(observe(test).times(Signal::Type::Uart).size() > 20);
  compareAtRandomPauses(test, GENERATE(1U, 2U));
}

TEST_CASE("an observer is told of every round, unless it may be spared the repeats") {
  struct Entries : FlowObserver {
    std::map<Vector, unsigned> counts;
    void interrupted(const CpuState&, Vector vector) override { ++counts[vector]; }
  };
  const TestCase test = caseOf({chatter("", "")}, "time 500ms");
  const auto entriesOn = [&](Engine engine, bool spares) {
    Simulation simulation(test, countingBranches(engine));
    Entries entries;
    simulation.mote(0).cpu().probes().flow = &entries;
    simulation.spareObservers(spares);
    Observed observed;
    observed.runUntil(simulation, kNever);
    CHECK((observed == observe(test)));
    return entries.counts;
  };
  const auto all = entriesOn(Engine::Reference, false);
  CHECK(entriesOn(Engine::Fast, false) == all);
  const auto some = entriesOn(Engine::Fast, true);
  CHECK(some.at(TIMER3_OVF_vect) == all.at(TIMER3_OVF_vect));
  CHECK(some.at(SPI_STC_vect) < all.at(SPI_STC_vect) / 4);
}

TEST_CASE("a log that is spared the repeats of rounds has all else") {
  const TestCase test = caseOf({chatter("", "")}, "time 400ms\nradio 200ms ffff 04 7d 03 050900");
  const auto logOn = [&](Engine engine) {
    Simulation simulation(test, countingBranches(engine));
    std::vector<LoggedStep> steps;
    std::vector<LoggedStep> buffer(100);
    AccessLog log{{buffer.data(), &buffer.back()}, {}};
    log.onFull = [&] { steps.insert(steps.end(), buffer.data(), std::exchange(log.next, buffer.data())); };
    simulation.mote(0).cpu().probes().log = &log;
    simulation.spareObservers(true);
    Observed observed;
    observed.runUntil(simulation, kNever);
    CHECK((observed == observe(test)));
    log.onFull();
    return steps;
  };
  const auto kindsIn = [](const std::vector<LoggedStep>& steps) {
    std::set<std::tuple<CodeAddress, u16, u8>> kinds;
    for (const LoggedStep& step : steps) kinds.emplace(step.pc, step.address, step.stored);
    return kinds;
  };
  const std::vector<LoggedStep> all = logOn(Engine::Reference);
  const std::vector<LoggedStep> some = logOn(Engine::Fast);
  CHECK(some.size() < all.size() / 2);
  CHECK(std::ranges::includes(all, some, {}, &LoggedStep::cycle, &LoggedStep::cycle));
  CHECK(kindsIn(some) == kindsIn(all));
}

TEST_CASE("no mote is left behind when a run is broken off") {
  const SharedImage image = chatter("", "");
  TestCase test = caseOf({image, image}, "time 300ms\nlink 0 1 off");
  delayBoots(200'000, 0, test);
  Simulation simulation(test, {});
  CHECK_THROWS_AS(simulation.runUntil(kNever,
                                      [](const Signal& signal) {
                                        if (signal.type == Signal::Type::RadioEnd) throw Cancelled();
                                      }),
                  Cancelled);
  Simulation plain(test, countingBranches(Engine::Reference));
  plain.runUntil(simulation.now());
  CHECK(simulation.mote(1).stateHash() == plain.mote(1).stateHash());
}

}  // namespace micafuzz::testing
