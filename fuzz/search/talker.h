// Sends a dialogue's message to the firmware, and waits for as long as that takes to deal with it.
#pragma once

#include "fuzz/inputs/checksum.h"
#include "fuzz/search/dialogue.h"
#include "fuzz/search/runner.h"

namespace micafuzz {

class Talker {
 public:
  struct Reaction {
    std::vector<Decision> decisions;  // if it was traced
    std::size_t bytesTaken = 0;       // likewise
    Cycle readyAt = 0;                // for a next message: this one has been looked at, and its reply is out
    bool isNew = false;
  };

  Talker(Runner& runner, const Batch& batch) : runner_(runner), mostRuns_(batch.runs) {}

  // Runs a parent, patiently, and learns the firmware's pace from it. A message that comes before the receiver is on is
  // put off. Nothing if it never comes on.
  std::optional<Reaction> open(Dialogue& parent);
  // For variants of that parent. Each makes one run, if there is one left.
  Reaction say(const Dialogue& dialogue, bool isTraced);
  Reaction probe(const Dialogue& dialogue);
  // Again and again, until the known checksums pass. `dialogue` is then what was said last.
  Reaction sayValidly(Dialogue& dialogue, bool isTraced);

  bool hasRunsLeft() const { return runner_.result().runs < mostRuns_; }
  Cycle frame() const { return frame_; }
  bool knowsChecksum(u16 node, CodeAddress pc) const;

 private:
  enum class Aim : u8 { Parent, Variant, Probe };

  bool awaitReceiver(Dialogue& parent);
  Reaction play(const Dialogue& dialogue, bool isTraced, Aim aim);
  void trace(const Dialogue& dialogue);
  void runUntil(const Dialogue& dialogue, Cycle limit);
  void awaitSilence(const Dialogue& dialogue);
  void learnPace(const Reaction& reaction, Cycle sentAt);
  std::vector<const Checksum*> checksumsOf(u16 node) const;
  std::optional<Bytes> repaired(const Dialogue& dialogue, const Reaction& reaction) const;
  Cycle now() const { return runner_.simulation().now(); }

  Runner& runner_;
  u64 mostRuns_;
  InputTracer tracer_;
  Cycle frame_ = 1;
  Cycle patience_ = 0;     // from a message's end until the firmware has looked at all of it
  bool chatters_ = false;  // it sends without a pause, so no reply can be told
  Cycle lastOutputAt_ = 0;
};

}  // namespace micafuzz
