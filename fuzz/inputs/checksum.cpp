#include "fuzz/inputs/checksum.h"

#include <algorithm>

namespace micafuzz {
namespace {

// The bits whose flips add up to `wanted`, by Gaussian elimination over GF(2).
std::optional<u32> bitsThatFlip(const std::vector<u32>& flips, u32 wanted) {
  struct Row {
    u32 effect, bits;
  };
  std::vector<Row> basis;
  const auto reduced = [&](Row row) {
    for (const Row& pivot : basis) {
      if ((row.effect ^ pivot.effect) < row.effect) row = {row.effect ^ pivot.effect, row.bits ^ pivot.bits};
    }
    return row;
  };
  for (std::size_t index = 0; index < flips.size(); ++index) basis.push_back(reduced({flips[index], u32{1} << index}));
  const Row rest = reduced({wanted, 0});
  return rest.effect == 0 ? std::optional(rest.bits) : std::nullopt;
}

}  // namespace

std::optional<MessageField> Checksum::fieldOf(const Decision& check, const Bytes& message) const {
  if (cure == Cure::Copy) {
    const std::vector<MessageField> fields = fieldsSeenBy(check, message);
    // Where several codings give what was seen, the one that was learned decides.
    const auto same = std::ranges::find(fields, coding, &MessageField::coding);
    return same == fields.end() ? std::nullopt : std::optional(*same);
  }
  const std::size_t size = std::size_t{check.width} * (coding == MessageField::Coding::Hexadecimal ? 2 : 1);
  const MessageField field{check.of.end - size, size, coding};
  return field.fits(message) ? std::optional(field) : std::nullopt;
}

std::optional<Bytes> Checksum::repaired(const Decision& check, const Bytes& message) const {
  const std::optional<MessageField> field = fieldOf(check, message);
  if (!field) return std::nullopt;
  const u32 value = field->read(message);
  if (cure == Cure::Flip) {
    const std::optional<u32> bits = bitsThatFlip(flips, check.seen ^ check.wanted);
    return bits ? std::optional(field->written(message, value ^ *bits)) : std::nullopt;
  }
  const u32 excess = check.seen - check.wanted;
  return field->written(message, (cure == Cure::Add ? value + excess : value - excess) & check.mask());
}

bool mayBeChecksum(const Decision& decision, std::size_t messageSize) {
  constexpr u64 kMostTimes = 8;  // a CRC-32 that is compared digit by digit
  const std::size_t covered = (decision.of | decision.against).size();
  const std::size_t mixed = std::max(decision.of.size(), decision.against.size());
  return decision.kind == Decision::Kind::Equality && decision.times <= kMostTimes && mixed > decision.width &&
         covered > 2 && 2 * covered >= messageSize;
}

const Decision* lastDecisionAt(const std::vector<Decision>& decisions, CodeAddress pc) {
  const auto last =
      std::find_if(decisions.rbegin(), decisions.rend(), [&](const Decision& each) { return each.pc == pc; });
  return last == decisions.rend() ? nullptr : &*last;
}

void addChecksums(std::vector<Checksum>& known, const std::vector<Checksum>& more) {
  for (const Checksum& added : more) {
    if (std::ranges::none_of(known,
                             [&](const Checksum& each) { return each.node == added.node && each.pc == added.pc; }))
      known.push_back(added);
  }
}

}  // namespace micafuzz
