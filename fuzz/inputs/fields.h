// Numbers in a message, and the changes to them that would turn a decision of the firmware.
#pragma once

#include "fuzz/inputs/input_tracer.h"

namespace micafuzz {

struct MessageField {
  enum class Coding : u8 { LittleEndian, BigEndian, Decimal, Hexadecimal };

  // Whether the message has such a field.
  bool fits(const Bytes& message) const;
  u32 read(const Bytes& message) const;
  // Only a decimal number changes its length.
  Bytes written(Bytes message, u32 value) const;

  std::size_t at = 0, size = 0;
  Coding coding = Coding::LittleEndian;
};

// Those that the decision may have seen, the likeliest first.
std::vector<MessageField> fieldsSeenBy(const Decision& decision, const Bytes& message);

// Messages with which it may come out otherwise, the likeliest first.
std::vector<Bytes> solutionsOf(const Decision& decision, const Bytes& message);

// With `text` in place of the bytes from `first` to `end`.
Bytes spliced(Bytes message, std::size_t first, std::size_t end, const auto& text) {
  const auto at = message.erase(message.begin() + static_cast<std::ptrdiff_t>(first),
                                message.begin() + static_cast<std::ptrdiff_t>(end));
  message.insert(at, text.begin(), text.end());
  return message;
}

constexpr bool isDecimalDigit(u8 byte) { return byte >= '0' && byte <= '9'; }
constexpr bool isAsciiLetter(u8 byte) { return (byte | ' ') >= 'a' && (byte | ' ') <= 'z'; }
constexpr bool isPrintableAscii(u8 byte) { return byte >= ' ' && byte <= '~'; }

}  // namespace micafuzz
