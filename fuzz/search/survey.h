// What the directed search learns from a run's log: the moments to strike, what each handler touches, what was struck.
#pragma once

#include <map>
#include <set>

#include "fuzz/inputs/interrupt_event.h"
#include "fuzz/search/account.h"
#include "fuzz/search/key_table.h"
#include "trace/windows/log_reader.h"

namespace micafuzz {

struct Observations {
  static constexpr u32 kNoEvent = ~u32{0};

  // An interrupt that is raised then is the first to come after a step.
  struct Window {
    // Before a MaskedLook at a timer, interrupts are off, but an event of that timer's can still come first.
    enum class Kind : u8 { Access, MaskedLook, DeepStack, HalfOfSp };

    Cycle time = 0;
    u64 key = 0;  // the same for windows that look alike
    Kind kind = Kind::Access;
    Vector context = RESET_vect;
    u16 sp = 0;
    u32 trigger = kNoEvent;  // the event that set this code going, as far as can be told
    VectorSet enabled = 0;
    VectorSet masked = 0;  // by this code; another source may be enabled with other timing
    Gap gap{};
    bool isGuarded = false;  // interrupts were off for the access
  };
  // The runs of a handler that did the same. A tick that carries into the high byte is a way of its own.
  struct Way {
    Vector vector = RESET_vect;
    Footprint footprint;
    std::vector<u32> events{};
    Cycle longest = 0;
    bool changesRegisters = false;  // or flags, of the code that it strikes
    std::set<u16> threadsSps{};     // if it switches threads: where SP has been in their turns
  };
  struct Strike {
    Cycle time;
    WindowId window;  // without its node
  };

  std::vector<Window> windows;  // in order of time, as are the events
  std::vector<InterruptEvent> events;
  std::map<u64, Way> ways;
  std::vector<Cycle> samples;  // when the ADC was read
  std::vector<Strike> strikes;
};

class Survey final : public LogReader {
 public:
  enum class Records : u8 { Nothing, Events, Strikes, Everything };

  // Before a run, which may be watched only from later on.
  void prepare(const Mote& mote, const MoteSetup& setup, Records records);
  void began() override;
  void read(const AccessRecord& record, const VariableLayout& layout, AccessRecord::Index from,
            AccessRecord::Index end) override;
  void stop() { recordsEvents_ = false; }

  bool recordsEvents() const { return recordsEvents_; }
  void cameDue(Upcoming event, Cycle now);
  void entered(const CpuState& cpu, Vector vector);
  // It had better end soon.
  bool isFull() const;
  VectorSet everEnabled() const { return everEnabled_; }
  // A byte on a stack counts as shared once an intruder has touched it.
  std::size_t sharedLocals() const { return sharedLocals_; }
  void forgetSharing();

  Observations observations;

 private:
  using Index = AccessRecord::Index;
  struct Site {
    u64 turn = 0;  // of its last window
    unsigned windows = 0;
  };

  u32 eventServedAt(Cycle time) const;
  void noteWay(const Encounter& encounter);
  void noteStrike(const Encounter& encounter);
  void followStep(const AccessRecord& record, Index index, const AccessRecord::Owner& owner);
  void followEntry(const LoggedStep& step);
  void followRegister(const AccessRecord& record, const LoggedStep& step, Vector context, u32 trigger);
  void open(const Observations::Window& window, bool isShared);

  const Mote* mote_ = nullptr;
  const MoteSetup* setup_ = nullptr;
  Records records_ = Records::Nothing;
  bool recordsEvents_ = false;
  GapFinder gaps_;
  std::vector<bool> isTouched_ = std::vector<bool>(0x10000);  // by an intruder
  std::size_t sharedLocals_ = 0;

  // Of the run in hand.
  std::array<std::optional<InterruptEvent>, kMostVectors> due_;
  std::array<u32, kMostVectors> lastEvents_{};
  std::vector<Cycle> dueTimes_;
  std::size_t duesPassed_ = 0;
  u64 turn_ = 0;  // a new one begins with each handler, and with each event that may be held
  u64 steps_ = 0;
  KeyTable<Site> sites_;
  std::map<Unit, u32> starters_;
  u32 trigger_ = Observations::kNoEvent;
  bool sleeps_ = false;
  VectorSet enabled_ = 0;
  VectorSet everEnabled_ = 0;
  std::array<VectorSet, kMostVectors> masked_{};  // by the context that has done it
  u16 lastSp_ = 0;
};

}  // namespace micafuzz
