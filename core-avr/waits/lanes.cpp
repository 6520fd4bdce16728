#include "core-avr/waits/lanes.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace micafuzz {
namespace {

// The compiler's own vectors, which it maps to SSE2 or NEON.
using Vector16 [[gnu::vector_size(16)]] = u8;
using SignedVector16 [[gnu::vector_size(16)]] = i8;

constexpr std::size_t kVectors = 4;
constexpr u32 kLanes = kVectors * sizeof(Vector16);

struct Lanes {
  Vector16 vectors[kVectors];  // NOLINT(modernize-avoid-c-arrays): a template argument would lose the attribute

  u8* bytes() { return reinterpret_cast<u8*>(vectors); }
  void fill(u8 value) { std::memset(vectors, value, sizeof vectors); }
};

Vector16 whereTopBit(Vector16 value) { return reinterpret_cast<Vector16>(reinterpret_cast<SignedVector16>(value) < 0); }

Vector16 whereZero(Vector16 value) { return reinterpret_cast<Vector16>(value == 0); }

struct Outcome {
  Vector16 result;
  Vector16 carries{};    // out of each bit
  Vector16 overflows{};  // in the top bit
};

// The formulae of the AVR Instruction Set Manual.
template <LanePlan::Operation kOperation>
Outcome outcomeOf(Vector16 d, Vector16 r, Vector16 carry) {
  using enum LanePlan::Operation;
  if constexpr (kOperation == Add) {
    const Vector16 sum = d + r - carry;
    return {sum, (d & r) | ((d | r) & ~sum), (d ^ sum) & (r ^ sum)};
  } else if constexpr (kOperation == Subtract) {
    const Vector16 difference = d - r + carry;
    return {difference, (~d & r) | ((~d | r) & difference), (d ^ r) & (d ^ difference)};
  } else if constexpr (kOperation == ShiftRight) {
    return {d >> 1 | (carry & 0x80), d << 7, carry ^ d << 7};
  } else {
    return {kOperation == And ? d & r : kOperation == Or ? d | r : d ^ r};
  }
}

template <LanePlan::Operation kOperation, FlagSet kFlags>
void evaluateWith(const auto& step, Lanes* slots) {
  const Lanes& d = slots[step.d];
  const Lanes& r = slots[step.r];
  const Lanes& carry = slots[step.carry];
  const Lanes& mayBeZero = slots[step.mayBeZero];
  Lanes* const results = &slots[step.result];
  Lanes* const flags = results + LanePlan::flagOf(0, 0);
  for (std::size_t i = 0; i < kVectors; ++i) {
    const auto [result, carries, overflows] = outcomeOf<kOperation>(d.vectors[i], r.vectors[i], carry.vectors[i]);
    results->vectors[i] = result;
    if (bit(kFlags, C)) flags[C].vectors[i] = whereTopBit(carries);
    if (bit(kFlags, Z)) flags[Z].vectors[i] = whereZero(result) & mayBeZero.vectors[i];
    if (bit(kFlags, N)) flags[N].vectors[i] = whereTopBit(result);
    if (bit(kFlags, V)) flags[V].vectors[i] = whereTopBit(overflows);
    if (bit(kFlags, S)) flags[S].vectors[i] = whereTopBit(result ^ overflows);
    if (bit(kFlags, H)) flags[H].vectors[i] = ~whereZero(carries & 8);
  }
}

template <LanePlan::Operation kOperation>
void evaluate(const auto& step, Lanes* slots) {
  if (step.usedFlags == 0) return evaluateWith<kOperation, 0>(step, slots);
  if (step.usedFlags == flagSet(C)) return evaluateWith<kOperation, flagSet(C)>(step, slots);
  if (step.usedFlags <= flagSet(C, Z)) return evaluateWith<kOperation, flagSet(C, Z)>(step, slots);
  evaluateWith<kOperation, kAllFlags>(step, slots);
}

void fillCounts(const LanePlan::Read& read, Cycle time, u32 roundCycles, Lanes* bytes) {
  const Outlook& outlook = read.outlook;
  const u16 first = outlook.valueAt(time);
  const u32 shift = outlook.countShift;
  const u32 stride = outlook.counts() ? roundCycles : 0;
  auto sinceCount = static_cast<u32>((time - outlook.nextCount) & ((Cycle{1} << shift) - 1));
  std::array<u8, kLanes> lows, highs;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (u32 lane = 0; lane < kLanes; ++lane, sinceCount += stride) {
    const u16 count = low16(first + (sinceCount >> shift));
    lows[lane] = low(count);
    highs[lane] = high(count);
  }
  std::memcpy(&bytes[0], lows.data(), kLanes);
  std::memcpy(&bytes[1], highs.data(), kLanes);
}

u32 leadingZeroLanes(const Lanes& lanes) {
  static_assert(std::endian::native == std::endian::little);
  const auto words = std::bit_cast<std::array<u64, kLanes / 8>>(lanes);
  for (u32 i = 0; i < words.size(); ++i) {
    if (words[i] != 0) return 8 * i + static_cast<u32>(std::countr_zero(words[i])) / 8;
  }
  return kLanes;
}

}  // namespace

void LanePlan::clear() {
  slots_ = 2;
  constants_.clear();
  parameters_.clear();
  delays_.clear();
  steps_.clear();
  guards_.clear();
}

LanePlan::Slot LanePlan::constant(u8 value) {
  if (value == 0 || value == 0xFF) return value == 0 ? kZeros : kOnes;
  return constants_.emplace_back(take(1), value).first;
}

LanePlan::Slot LanePlan::add(Operation operation, Slot d, Slot r, Slot carry, Slot mayBeZero) {
  for (const Slot slot : {carry, mayBeZero}) noteUse(slot);
  steps_.push_back({operation, take(flagOf(0, H) + 1U), d, r, carry, mayBeZero});
  return steps_.back().result;
}

void LanePlan::guard(Slot slot, u8 mask, u8 value) {
  noteUse(slot);
  guards_.push_back({slot, mask, low(value & mask)});
}

void LanePlan::noteUse(Slot slot) {
  const auto step = std::find_if(steps_.rbegin(), steps_.rend(), [&](const Step& each) { return each.result < slot; });
  if (step != steps_.rend() && slot <= flagOf(step->result, H))
    step->usedFlags |= flagSet(slot - flagOf(step->result, 0));
}

u64 LanePlan::countRounds(std::span<const Read> reads, std::span<const u8> parameters, Cycle roundCycles,
                          u64 most) const {
  std::array<Lanes, kMostSlots> slots;  // NOLINT(cppcoreguidelines-pro-type-member-init): each is written first
  slots[kZeros].fill(0);
  slots[kOnes].fill(0xFF);
  for (const auto& [slot, value] : constants_) slots[slot].fill(value);
  for (std::size_t i = 0; i < parameters.size(); ++i) slots[parameters_[i]].fill(parameters[i]);
  const bool areAllAlike = std::ranges::none_of(reads, [](const Read& read) { return read.outlook.counts(); });
  for (u64 first = 0; first < most; first += kLanes) {
    for (const auto& [delayed, source] : delays_) {
      if (first > 0) slots[delayed].bytes()[0] = slots[source].bytes()[kLanes - 1];
    }
    for (const Read& read : reads) {
      if (read.lowByte != kZeros)
        fillCounts(read, read.time + first * roundCycles, static_cast<u32>(roundCycles), &slots[read.lowByte]);
    }
    for (const auto& [delayed, source] : delays_)
      std::memcpy(slots[delayed].bytes() + 1, slots[source].bytes(), kLanes - 1);
    for (const Step& step : steps_) {
      using enum Operation;
      switch (step.operation) {
        case Add: evaluate<Add>(step, slots.data()); break;
        case Subtract: evaluate<Subtract>(step, slots.data()); break;
        case And: evaluate<And>(step, slots.data()); break;
        case Or: evaluate<Or>(step, slots.data()); break;
        case Xor: evaluate<Xor>(step, slots.data()); break;
        case ShiftRight: evaluate<ShiftRight>(step, slots.data()); break;
      }
    }
    Lanes astray{};
    for (const Guard& guard : guards_) {
      for (std::size_t i = 0; i < kVectors; ++i)
        astray.vectors[i] |= (slots[guard.slot].vectors[i] & guard.mask) ^ guard.value;
    }
    if (const u32 passed = leadingZeroLanes(astray); passed < kLanes) return std::min(first + passed, most);
    if (areAllAlike) break;
  }
  return most;
}

}  // namespace micafuzz
