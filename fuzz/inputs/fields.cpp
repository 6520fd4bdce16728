#include "fuzz/inputs/fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace micafuzz {
namespace {

constexpr std::size_t kLongestNumeral = 10;  // 32 bits
constexpr std::size_t kWidestBinaryField = 4;
constexpr u32 kLargestJumpTable = 128;

u32 valueOfDigit(u8 digit) { return isDecimalDigit(digit) ? digit - u32{'0'} : (digit | u32{' '}) - 'a' + 10; }

// The firmware may have added to a field before it looked, but seldom much.
u32 distanceOf(const MessageField& field, const Decision& decision, const Bytes& message) {
  const u32 difference = field.read(message) - decision.seen;
  return std::min(difference & decision.mask(), -difference & decision.mask());
}

std::vector<u32> targetsOf(const Decision& decision) {
  const u32 wanted = decision.wanted;
  std::vector<u32> targets{wanted};
  if (decision.kind == Decision::Kind::Order) targets.push_back(decision.seen < wanted ? wanted + 1 : wanted - 1);
  if (decision.kind == Decision::Kind::Bits)
    targets = {(decision.seen & wanted) != 0 ? decision.seen & ~wanted : decision.seen | wanted};
  for (u32 index = 0; decision.kind == Decision::Kind::Table && index < std::min(wanted, kLargestJumpTable); ++index)
    targets.push_back(index);
  std::erase(targets, decision.seen);
  return targets;
}

}  // namespace

bool MessageField::fits(const Bytes& message) const {
  if (size == 0 || at > message.size() || size > message.size() - at) return false;
  return coding < Coding::Decimal || std::ranges::all_of(std::span(message).subspan(at, size), [&](u8 byte) {
           return isDecimalDigit(byte) ||
                  (coding == Coding::Hexadecimal && isAsciiLetter(byte) && valueOfDigit(byte) < 16);
         });
}

u32 MessageField::read(const Bytes& message) const {
  const u32 base = coding == Coding::Decimal ? 10 : coding == Coding::Hexadecimal ? 16 : 256;
  u32 value = 0;
  for (std::size_t index = 0; index < size; ++index) {
    const u8 byte = message[at + (coding == Coding::LittleEndian ? size - 1 - index : index)];
    value = value * base + (coding < Coding::Decimal ? byte : valueOfDigit(byte));
  }
  return value;
}

Bytes MessageField::written(Bytes message, u32 value) const {
  if (coding == Coding::Decimal) {
    const std::string numeral = fmt::format("{:0{}}", value, message[at] == '0' ? size : 1);
    return spliced(std::move(message), at, at + size, numeral);
  }
  const bool isLowerCase =
      std::ranges::any_of(std::span(message).subspan(at, size), [](u8 byte) { return byte >= 'a'; });
  const std::string_view digits = isLowerCase ? "0123456789abcdef" : "0123456789ABCDEF";
  const bool isText = coding == Coding::Hexadecimal;
  for (std::size_t index = 0; index < size; ++index, value >>= isText ? 4 : 8)
    message[at + (coding == Coding::LittleEndian ? index : size - 1 - index)] =
        isText ? low(digits[value % 16]) : low(value);
  return message;
}

std::vector<MessageField> fieldsSeenBy(const Decision& decision, const Bytes& message) {
  using enum MessageField::Coding;
  const InputSpan span = decision.of;
  std::vector<MessageField> fields;
  if (span.end > message.size() || span.size() > kLongestNumeral) return fields;
  if (span.size() <= kWidestBinaryField) {
    // It may be the sum of two fields, such as an address and a count.
    const std::size_t size = std::min<std::size_t>(span.size(), decision.width);
    for (std::size_t at = span.first; at + size <= span.end; at += size) {
      fields.push_back({at, size, BigEndian});
      if (size > 1) fields.push_back({at, size, LittleEndian});
    }
  }
  std::size_t digits = 0;
  while (digits < span.size() && isDecimalDigit(message[span.first + digits])) ++digits;
  fields.push_back({span.first, digits, Decimal});
  fields.push_back({span.first, span.size(), Hexadecimal});
  std::erase_if(fields, [&](const MessageField& field) { return !field.fits(message); });
  std::ranges::stable_sort(fields, {}, [&](const MessageField& field) { return distanceOf(field, decision, message); });
  return fields;
}

std::vector<Bytes> solutionsOf(const Decision& decision, const Bytes& message) {
  std::vector<MessageField> fields = fieldsSeenBy(decision, message);
  std::vector<Bytes> solutions;
  if (fields.empty()) return solutions;
  if (decision.text.size() > 1 && decision.of.size() == 1 && decision.seen != decision.wanted) {
    std::size_t end = decision.of.first;
    while (end < message.size() && (isAsciiLetter(message[end]) || isDecimalDigit(message[end]))) ++end;
    solutions.push_back(spliced(message, decision.of.first, end, decision.text));
  }
  // Zeros read the same in any coding, so a second field may be as near as the first.
  if (fields.size() > 1 && distanceOf(fields[0], decision, message) == 0 &&
      distanceOf(fields[1], decision, message) > 0)
    fields.resize(1);
  for (const MessageField& field : std::span(fields).first(std::min<std::size_t>(fields.size(), 2))) {
    for (const u32 target : targetsOf(decision)) {
      const u32 value = decision.kind == Decision::Kind::Bits ? field.read(message) ^ decision.seen ^ target
                                                              : field.read(message) - decision.seen + target;
      Bytes solution = field.written(message, value & decision.mask());
      if (solution != message && std::ranges::count(solutions, solution) == 0) solutions.push_back(std::move(solution));
    }
  }
  return solutions;
}

}  // namespace micafuzz
