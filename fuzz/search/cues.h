// What made-up messages have led the firmware to do. With that, a window of one run meets the handler of another.
#pragma once

#include "fuzz/search/survey.h"

namespace micafuzz {

struct Cues {
  struct Message {
    static constexpr u8 kRadio = kMostSerialPorts;

    u8 port = 0;  // or kRadio
    Bytes bytes;
    Cycle lead = 0;  // from its start to what it brings about
  };
  // A message after which the firmware opens a window.
  struct Opener {
    Message message;
    Gap gap;
  };
  // One that leads the handler which receives it some way.
  struct Raiser {
    Message message;
    Observations::Way way;  // without events
  };
  struct Place {
    u16 node;  // the first with that image
    u16 address;
    CodeAddress pc;

    auto operator<=>(const Place&) const = default;
  };
  struct Writer {
    u16 node;
    Vector vector;
    u16 address;

    auto operator<=>(const Writer&) const = default;
  };

  // From a survey of that case.
  void learn(const Observations& observations, TestCase& test, const TestCase& given, u16 node, u16 accountedNode);
  void add(const Cues& other);

  // The shortest for each.
  std::map<Place, Opener> openers;
  std::map<std::pair<u16, u64>, Raiser> raisers;  // by node, and by the way's key
  std::map<Writer, std::set<u8>> bytes;           // on which a receiver's handler has stored to the address
};

}  // namespace micafuzz
