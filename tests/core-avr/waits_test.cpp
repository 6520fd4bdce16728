// The fast engine counts the rounds of loops that wait. The reference engine runs each of them.
#include <catch2/catch.hpp>
#include <cstring>
#include <functional>
#include <random>
#include <utility>

#include "core-avr/instruction_table.h"
#include "tests/core-avr/machine.h"
#include "tests/support/support.h"

namespace micafuzz::testing {
namespace {

constexpr u16 kVariable = 0x200;

// A loop that computes at random from TCNT0, a variable and registers, and counts in r6 each time that a test fails.
// INT0's handler changes the variable. Some carry a value from round to round, and so do not only wait.
class LoopMaker {
 public:
  LoopMaker(const ChipDescription& chip, u32 seed) : chip_(chip), random_(seed) {}

  SharedImage image() {
    words_ = {0xC009, 0, 0x9070, kVariable, 0x0C78, 0x9270, kVariable, 0x9518, 0, 0};  // lds r7; add r7, r8; sts; reti
    const std::size_t head = words_.size();
    const unsigned TCNT0 = chip_.addressOf("TCNT0") - kIoStart;
    const bool isAtomic = oneIn(2);
    if (isAtomic) add({0xB6AF, 0x94F8});                        // in r10, SREG; cli
    add({low16(0xB100 | (TCNT0 & 0x30) << 5 | (TCNT0 & 15))});  // in r16, TCNT0
    mostly({0x9110, kVariable});                                // lds r17
    mostly({0x0191, 0x01A2});                                   // movw r18, r2; movw r20, r4
    mostly({0x01B8, 0x01C8});                                   // movw r22, r16; movw r24, r16
    if (oneIn(4)) add({0x2D5C, 0x2EC0});  // mov r21, r12; mov r12, r16: the count of the round before
    if (isAtomic) add({0xBEAF});          // out SREG, r10
    mostly({0x1502, 0xFA20});             // cp r16, r2; bst r2, 0
    for (auto left = 1 + random_() % 12; left > 0; --left) addPiece();
    addTest();
    add({low16(0xC000 | ((head - words_.size() - 1) & 0xFFF))});
    return imageOfWords(words_, chip_);
  }

  void setUp(CpuState& cpu) {
    for (unsigned number = 0; number < 32; ++number) cpu.data[number] = low(random_());
    cpu.setSreg(low(random_() | (oneIn(8) ? 0 : 1U << I)));
    cpu.clockShift = oneIn(4) ? 2 : 0;
  }

 private:
  bool oneIn(u32 chances) { return random_() % chances == 0; }
  u16 anyTemporary() { return low16(16 + random_() % 10); }
  void add(std::initializer_list<u16> words) { words_.insert(words_.end(), words); }
  void mostly(std::initializer_list<u16> words) {
    if (!oneIn(16)) add(words);
  }

  void addPiece() {
    const u16 from = low16(anyTemporary() << 4);
    const u16 to = low16(anyTemporary() << 4);
    switch (random_() % 16) {
      case 0: return add({low16(0x920F | from), 0xD002, 0, 0xC001, 0x9508, low16(0x900F | to)});  // push; a call; pop
      case 1: return add({low16(0x9200 | from), kVariable + 1, low16(0x9000 | to), low16(kVariable + 1 + oneIn(4))});
      case 2: return add({low16(0xB60F | to)});      // in SREG
      case 3: return add({0xB6BF, 0x1703, 0xBEBF});  // in r11, SREG; cp r16, r19; out SREG, r11
      case 4:
      case 5: return addTest();
      default: return addComputation();
    }
  }

  void addComputation() {
    while (true) {
      const Encoding& encoding = kEncodings[random_() % kEncodings.size()];
      for (int attempt = 0; attempt < 50 && encoding.op <= Op::Bld; ++attempt) {
        u16 opcode = 0;
        for (const char letter : encoding.bits)
          opcode = low16(2U * opcode + (letter == '1' || (letter != '0' && oneIn(2))));
        const Instruction instruction = decode(chip_, 0, opcode, 0);
        if (instruction.d >= 16 && instruction.d < 26 && (instruction.immediate || instruction.r >= 16 || oneIn(8)))
          return add({opcode});
      }
    }
  }

  // Both ways of it are tried, so one of them stays in the loop.
  void addTest() {
    const u16 number = low16(random_() % 8);
    const u16 inverted = oneIn(2);
    const std::array tests{low16(0xF008 | inverted << 10 | number % 7),                      // brbs, brbc
                           low16(0xFC00 | inverted << 9 | anyTemporary() << 4 | number),     // sbrc, sbrs
                           low16(0x1200 | anyTemporary() << 4 | (anyTemporary() & 15))};     // cpse
    add({tests[oneIn(2) ? 0 : random_() % tests.size()], oneIn(2) ? u16{0x9463} : u16{0}});  // inc r6, or nop
  }

  const ChipDescription& chip_;
  std::mt19937 random_;
  std::vector<u16> words_;
};

struct Contender {
  Contender(u32 seed, Engine engine)
      : maker(chipNamed(seed % 3 == 0 ? "atmega2560" : "atmega128"), seed), machine(maker.image(), engine) {
    maker.setUp(machine.state);
    machine.countShift = low(3 + seed % 9);
  }

  bool operator==(const Contender& other) const {
    return std::memcmp(&machine.state, &other.machine.state, sizeof(CpuState)) == 0 &&
           machine.cpu.probes().branches == other.machine.cpu.probes().branches;
  }

  LoopMaker maker;
  Machine machine;
};

void compareAtRandomPauses(Contender& reference, Contender& fast, u32 seed) {
  std::mt19937 random(seed);
  for (Cycle pause = 0; pause < 60'000;) {
    const Cycle interrupt = pause + 1 + random() % 12'000;
    pause += 1 + random() % 12'000;
    for (Contender* each : {&reference, &fast}) {
      each->machine.requestAt(interrupt, INT0_vect);
      each->machine.cpu.runUntil(pause);
    }
    if (reference != fast) FAIL("seed " << seed << ", at " << pause);
  }
}

std::vector<LoggedStep> logUntil(Machine& machine, Cycle end, std::size_t room) {
  std::vector<LoggedStep> steps;
  std::vector<LoggedStep> buffer(room + 1);
  AccessLog log{{buffer.data(), &buffer.back()}, {}, Waits::Restart};
  log.onFull = [&] { steps.insert(steps.end(), buffer.data(), std::exchange(log.next, buffer.data())); };
  machine.cpu.probes().log = &log;
  machine.cpu.runUntil(end);
  machine.cpu.probes().log = nullptr;
  log.onFull();
  return steps;
}

}  // namespace

TEST_CASE("random waiting loops agree between the engines at each pause, and many are counted") {
  const char* wanted = std::getenv("MICAFUZZ_RANDOM_PROGRAMS");
  const u32 programs = wanted != nullptr ? static_cast<u32>(std::stoul(wanted)) : 3000;
  u32 counted = 0;
  for (u32 seed = 0; seed < programs; ++seed) {
    Contender reference(seed, Engine::Reference);
    Contender fast(seed, Engine::Fast);
    compareAtRandomPauses(reference, fast, seed);
    REQUIRE(reference.machine.state.stopReason == StopReason::None);
    counted += 2 * fast.machine.computedReads < reference.machine.computedReads;
  }
  CHECK(counted > programs / 5);
}

TEST_CASE("a log of a waiting loop has the rounds beside each interrupt, and owes nothing to earlier runs") {
  constexpr Cycle kInterrupt = 9000;
  constexpr Cycle kEnd = 20'000;
  constexpr std::ptrdiff_t kNeighbours = 2;
  u32 shortened = 0;
  for (u32 seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    Contender reference(seed, Engine::Reference);
    Contender fresh(seed, Engine::Fast);
    Contender used(seed, Engine::Fast);
    const CpuState start = used.machine.state;
    logUntil(used.machine, 3 * kEnd, 100);
    used.machine.state = start;
    std::ranges::fill(used.machine.cpu.probes().branches, BranchCount{});
    for (Contender* each : {&reference, &fresh, &used}) each->machine.requestAt(kInterrupt, INT0_vect);
    const std::vector<LoggedStep> whole = logUntil(reference.machine, kEnd, 100);
    const std::vector<LoggedStep> steps = logUntil(fresh.machine, kEnd, 100);
    REQUIRE((steps == logUntil(used.machine, kEnd, 7)));
    REQUIRE((reference == fresh && reference == used));
    shortened += 2 * steps.size() < whole.size();

    const auto timesAround = [](const std::vector<LoggedStep>& log) {
      const auto strike = std::ranges::find(log, LoggedStep::Interrupt, &LoggedStep::kind);
      std::vector<Cycle> times;
      if (strike != log.end())
        std::transform(strike - kNeighbours, strike + 4 + kNeighbours, std::back_inserter(times),
                       std::mem_fn(&LoggedStep::cycle));
      return times;
    };
    REQUIRE(timesAround(steps) == timesAround(whole));
  }
  CHECK(shortened > 500 / 5);
}

TEST_CASE("random waiting loops agree between the engines under an observer, who is told how long it has missed") {
  struct Stopwatch : StepObserver {
    void executed(const CpuState& cpu, Cycle start) override { seen += cpu.now - start; }
    void entered(const CpuState& cpu, Vector /*vector*/, Cycle start) override { seen += cpu.now - start; }
    void missed(Cycle cycles) override { unseen += cycles; }

    Cycle seen = 0, unseen = 0;
  };
  constexpr u32 kPrograms = 600;
  u32 counted = 0;
  for (u32 seed = 0; seed < kPrograms; ++seed) {
    CAPTURE(seed);
    Contender reference(seed, Engine::Reference);
    Contender fast(seed, Engine::Fast);
    Stopwatch watch;
    const bool seesAll = seed % 10 == 0;
    watch.waits = seesAll ? Waits::AreRun : Waits::Restart;
    fast.machine.cpu.probes().steps.push_back(&watch);
    compareAtRandomPauses(reference, fast, seed);
    REQUIRE(watch.seen + watch.unseen == reference.machine.state.now);
    REQUIRE((!seesAll || watch.unseen == 0));
    counted += watch.unseen > watch.seen;
  }
  CHECK(counted > kPrograms / 5);
}

TEST_CASE("a log is short also when its loop has taken to a longer way") {
  // INT0 sets r5, and so puts the second load into each round.
  const SharedImage image = assemble(
      "rjmp 0f\n nop\n inc r5\n reti\n"
      "0: sei\n 1: lds r16, 0x200\n sbrs r5, 0\n rjmp 2f\n lds r17, 0x201\n 2: sbrs r16, 0\n rjmp 1b\n 3: rjmp 3b");
  Machine reference(image, Engine::Reference);
  Machine fast(image, Engine::Fast);
  for (Machine* each : {&reference, &fast}) each->requestAt(20'000, INT0_vect);
  CHECK(logUntil(fast, 200'000, 100).size() < logUntil(reference, 200'000, 100).size() / 100);
  CHECK(std::memcmp(&reference.state, &fast.state, sizeof(CpuState)) == 0);
}

TEST_CASE("a long computation in registers that the translator does not expect agrees between the engines") {
  const SharedImage image = assemble(
      "1: inc r2\n add r3, r2\n adc r4, r3\n ror r5\n eor r6, r4\n movw r8, r4\n ldi r27, 2\n mov r26, r3\n st X+, r6\n"
      "ld r7, X\n mul r7, r8\n add r5, r0\n push r5\n pop r28\n adiw r28, 9\n sub r6, r29\n rjmp 1b");
  Machine reference(image, Engine::Reference);
  Machine fast(image, Engine::Fast);
  for (Cycle pause = 1'000'003; pause < 20'000'000; pause += 1'000'003) {
    reference.cpu.runUntil(pause);
    fast.cpu.runUntil(pause);
    REQUIRE(std::memcmp(&reference.state, &fast.state, sizeof(CpuState)) == 0);
  }
}

}  // namespace micafuzz::testing
