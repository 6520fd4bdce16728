// Finds the first difference between two streams of events.
//
// Each mote's LEDs, each of its UARTs, its radio, SPI and TWI, each register, its resets and its ending is a channel of
// its own. Within a channel content and order must agree, and times within the tolerance.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "devices/clock.h"
#include "trace/event_queue.h"

namespace micafuzz {

struct ComparisonRules {
  // The further UARTs follow Uart0.
  enum Channel : u8 { Led, Radio, Io, End, Spi, Twi, Reset, Part, Uart0, kChannelCount = Uart0 + kMostSerialPorts };

  Cycle tolerance = 0;  // kNever: times do not matter
  unsigned channels = (1 << kChannelCount) - 1;
  std::vector<u16> registers;  // those that both sides watch

  // "led,uart,radio". Throws InputError.
  static unsigned parseChannels(std::string_view list);
  bool covers(const Event& event) const;
};

struct Difference {
  std::optional<Event> expected;  // at least one is there
  std::optional<Event> actual;
  u64 position = 0;  // how many events of the channel agreed before

  const Event& earlier() const;
  std::string text(Clock clock) const;
};

class Comparison {
 public:
  enum Side : u8 { Expected, Actual };

  // Under a wide tolerance any number of events may wait for a partner. `store` takes them out of memory.
  explicit Comparison(ComparisonRules rules = {}, EventStore* store = nullptr)
      : rules_(std::move(rules)), store_(store) {}

  void add(Side side, const Event& event);
  // Both sides have given all their events before `time`.
  void advanceTo(Cycle time);
  // An event without a partner is a difference, unless it is within the tolerance of `cutOff`.
  void finish(Cycle cutOff = kNever);

  const std::optional<Difference>& difference() const { return difference_; }

 private:
  using Key = std::tuple<u16, Signal::Type, u16>;
  struct Channel {
    explicit Channel(EventStore* store) : unmatched(store) {}

    EventQueue unmatched;
    Side side = Expected;
    u64 matched = 0;
  };

  static Key keyOf(const Event& event);
  void match(Side side, const Event& event);
  void findOverdue(Cycle time);
  void blame(const Channel& channel);

  ComparisonRules rules_;
  EventStore* store_;
  std::array<std::deque<Event>, 2> incoming_;
  std::map<Key, Channel> channels_;
  std::optional<Difference> difference_;
};

}  // namespace micafuzz
