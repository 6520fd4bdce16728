// A case, and the message on one of its serial lines that the search works on.
#pragma once

#include "sched/test_case.h"

namespace micafuzz {

struct Dialogue {
  // A run is watched from this long before its message.
  static constexpr Cycle kLeadIn = 256;

  // For each line whose messages may be changed, the last that has begun where a watch does; with 0, all of them.
  static std::vector<Dialogue> within(const TestCase& test, u16 node, Cycle watchedFrom, const TestCase& given);

  std::vector<Transmission>& line() { return test.motes[node].uart[port]; }
  const Transmission& message() const { return test.motes[node].uart[port][index]; }
  Cycle watchedFrom() const { return message().time - std::min(message().time, kLeadIn); }
  // The later messages keep their distance from its end.
  Dialogue saying(Bytes bytes, Cycle frame) const;
  // The new message takes the place of all later ones.
  Dialogue followedBy(Transmission next) const;

  TestCase test;
  u16 node = 0;
  unsigned port = 0;
  std::size_t index = 0;
};

}  // namespace micafuzz
