// A decision of the firmware that checks a whole message, and how to change one field so that it passes.
// Nothing here knows a polynomial: the firmware computes, and the field makes up for what is amiss.
#pragma once

#include "fuzz/inputs/fields.h"

namespace micafuzz {

struct Checksum {
  enum class Cure : u8 {
    Copy,  // the field is compared with what was computed
    // In the others it goes into the computation, which must end in a constant.
    Subtract,
    Add,
    Flip
  };

  // The last bytes that went into `seen`.
  std::optional<MessageField> fieldOf(const Decision& check, const Bytes& message) const;
  // `check` is this one's decision on that message.
  std::optional<Bytes> repaired(const Decision& check, const Bytes& message) const;

  u16 node = 0;  // the first with that image
  CodeAddress pc = 0;
  Cure cure = Cure::Copy;
  MessageField::Coding coding = MessageField::Coding::LittleEndian;
  std::vector<u32> flips{};  // for each bit of the field, the bits of the result that it flips
};

// Whether it tests a value that most of the message went into.
bool mayBeChecksum(const Decision& decision, std::size_t messageSize);

// The last of those that the instruction made; else null.
const Decision* lastDecisionAt(const std::vector<Decision>& decisions, CodeAddress pc);

// Those of `more` that are not there yet.
void addChecksums(std::vector<Checksum>& known, const std::vector<Checksum>& more);

}  // namespace micafuzz
