// The radio frames of a run as a pcapng file, with an interface for each sender.
#pragma once

#include <map>

#include "sched/test_case.h"
#include "trace/event.h"
#include "trace/outputs/scope.h"

namespace micafuzz {

class PacketCapture {
 public:
  // Takes the frames of `nodes`, and the messages that the test case puts on the air.
  PacketCapture(const TestCase& test, const std::vector<u16>& nodes, TimeRange range, ByteSink sink);

  // Give it all of a run's events.
  void add(const Event& event);

 private:
  void writeInterface(const std::string& name, const std::string& description, bool isWpan);
  void writeFrame(u32 interface, Cycle cycle, const Bytes& air);
  void writeBlock(u32 type, const std::string& body);

  const TestCase& test_;
  TimeRange range_;
  ByteSink sink_;
  std::map<u16, u32> interfaces_;  // by node; the one after them is for the outside
  std::size_t outsideWritten_ = 0;
};

}  // namespace micafuzz
