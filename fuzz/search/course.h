// Brings a window and an event together by putting off what has led to one of them.
//
// What lies between a cause and its effect changes with the timing, so the miss of each run corrects the next.
#pragma once

#include "fuzz/search/meetings.h"

namespace micafuzz {

class Course {
 public:
  struct Move {
    InterruptEvent event;
    Cycle time;
  };
  enum class Outcome : u8 { Landed, Corrected, Lost };

  // The shortest for some of the instances, or any. `air` has the radio messages of the surveyed case.
  static std::optional<Course> plot(const Observations& observations, const WindowGroup& windows,
                                    const Observations::Way& way, std::span<const Transmission> air, bool mayHold,
                                    bool takesAny, Random& random);

  // Both change the surveyed case.
  std::vector<Move> moves() const;
  void putOffMessages(std::vector<Transmission>& air) const;
  // When the two should meet.
  Cycle time() const { return window_.time; }
  // From a survey of the changed case around that time.
  Outcome correct(const Observations& observations);

 private:
  Course(const Observations::Window& window, const InterruptEvent& event) : window_(window), event_(event) {}

  bool findLever(const Observations& observations, u32 index, std::span<const Transmission> air, bool mayHold);
  bool takeLever(const Observations& observations, std::span<const u32> causes, bool movesWindow, bool mayHold);
  bool takeMessage(const Observations& observations, std::span<const u32> causes, std::span<const Transmission> air);
  bool pullLever();
  i64 windowIsEarlyBy() const { return static_cast<i64>(eventTime_ - window_.time); }

  // As they are expected.
  Observations::Window window_;
  InterruptEvent event_;
  Cycle eventTime_ = event_.firedAt;
  Cycle slack_ = 0;  // the event is to come due so long before the window, and to wait for it
  Move lever_{};
  bool movesWindow_ = false;
  i64 lastMiss_ = 0;
  // A radio hands over its bytes at a pace of its own, so a message is a coarse lever beside the fine one.
  std::size_t message_ = 0;
  Cycle messageDelay_ = 0;
  // But that pace locks onto the sender's bits, so it follows a message that moves by less than half of one.
  static constexpr Cycle kLongestTrim = Medium::kLatency / 16;
  std::optional<std::size_t> eventsMessage_;
  Cycle trim_ = 0;  // it may wrap round
};

// The event and those that have led to it, the nearest first.
std::vector<u32> causesOf(const Observations& observations, u32 event);

}  // namespace micafuzz
