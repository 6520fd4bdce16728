// What a run asked of pins and slaves that the user's case does not provide, and other answers to it.
#pragma once

#include "core-avr/random.h"
#include "fuzz/campaign/options.h"
#include "fuzz/inputs/input_tracer.h"
#include "oracle/story.h"
#include "trace/event.h"

namespace micafuzz {

struct Answer {
  MoteSetup setup;  // to be sorted
  Cycle time = 0;   // of the question
  u64 key = 0;
  bool endsWait = false;
};

// Adds a step for what the case has of these beyond the given one and the seeds, if it has any.
void tellAnswers(Story& story, const TestCase& test, const CampaignOptions& options);

class Questions {
 public:
  Questions(const Mote& mote, const MoteSetup& given) : mote_(mote), given_(given) {}

  // An InputTracer's numbering.
  std::optional<u16> noteRead(const RegisterInfo& from, u8 value, Moment moment);
  void noteEvent(const Event& event);
  // `setup` is that of the run. A pin keeps a level for at least `spacing`.
  std::vector<Answer> answers(const MoteSetup& setup, const std::vector<Decision>& decisions, Cycle spacing,
                              Random& random) const;

 private:
  struct Read {
    Unit::Kind unit;
    Moment moment;
    Port port = PortA;
    u8 freePins = 0;
    std::map<u8, u8> registers{};  // by TWI address: the one that was read last
  };
  struct Call {
    Cycle time;
    u8 address;
    bool isAnswered;
  };

  u8 freePinsOf(Port port) const;
  bool change(MoteSetup& setup, std::size_t index, u8 value, Cycle spacing) const;
  bool changePins(MoteSetup& setup, std::size_t index, u8 value, Cycle spacing) const;

  const Mote& mote_;
  const MoteSetup& given_;
  std::vector<Read> reads_;
  Bytes values_;  // of the reads
  std::map<std::pair<CodeAddress, Port>, u16> lastPinReads_;
  std::vector<Cycle> spiTransfers_;
  std::vector<Call> twiCalls_;
  bool followsStart_ = false;
};

}  // namespace micafuzz
