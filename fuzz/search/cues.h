// What made-up messages have led the firmware to do. With that, a window that one run had meets the handler of another.
#pragma once

#include "fuzz/search/survey.h"

namespace micafuzz {

struct Cues {
  // A message after which the firmware opens a window.
  struct Opener {
    static constexpr u8 kRadio = kMostSerialPorts;

    u8 port = 0;  // or kRadio
    Bytes bytes;
    Cycle lead = 0;  // from its start to the window
    Gap gap;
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

  std::map<Place, Opener> openers;       // the shortest for each
  std::map<Writer, std::set<u8>> bytes;  // on which a receiver's handler has stored to the address

 private:
  void add(Place place, const Opener& opener);
};

}  // namespace micafuzz
