// What observers report: the motes' signals, with radio bytes gathered into whole transmissions, and a part's into its
// text.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>

#include "devices/signal.h"
#include "trace/tinyos/messages.h"

namespace micafuzz {

// A Radio event has the time of its first byte.
struct Event : Signal {
  Bytes air;         // or a part's name, a blank and its text
  bool cut = false;  // the transmission went on past the end of the run or of this event
};

struct PartText {
  std::string part, text;
};
PartText partTextOf(const Bytes& told);

using EventSink = std::function<void(const Event&)>;

// "red on", "uart0 7e", "PORTA = 0x07": the content alone, safe to print.
std::string describe(const Event& event);

// Keeps the order of time, so whatever happens during a transmission waits for its end.
class EventAssembler {
 public:
  void add(const Signal& signal, const EventSink& sink);

  // Of the events before this time, none is waiting here.
  Cycle waitingSince() const { return waiting_.empty() ? kNever : waiting_.front().cycle; }

 private:
  void queue(Event event, const EventSink& sink);
  void addRadioByte(const Signal& signal);
  void close(u16 node, bool cut);

  std::deque<Event> waiting_;
  Bytes partText_;
  u64 passedOn_ = 0;
  std::map<u16, u64> open_;  // by node: the transmission's position in the whole stream
};

}  // namespace micafuzz
