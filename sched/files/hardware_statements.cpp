#include "sched/files/hardware_statements.h"

#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>

#include "core-avr/image/elf_file.h"
#include "core-avr/image/hex_records.h"
#include "core-avr/input.h"
#include "sched/files/units.h"

namespace micafuzz {
namespace {

constexpr std::array<std::string_view, 4> kFuseNames{"low", "high", "extended", "lock"};
constexpr std::size_t kExtendedFuse = 2;

// Fuses are written in hexadecimal, with or without 0x.
u8 parseFuse(std::string_view text) {
  const std::optional<Bytes> bytes = fromHex(text.substr(boost::istarts_with(text, "0x") ? 2 : 0));
  if (!bytes || bytes->size() != 1) throw InputError(quote(text) + " is not a fuse byte, such as 0xd9");
  return bytes->front();
}

bool hasExtendedFuse(const ChipDescription& chip) {
  return std::ranges::any_of(chip.fuseBits, [](const auto& each) { return each.second.address == kExtendedFuse; });
}

Patch takePatch(Words& words, Memory memory, const ChipDescription& chip) {
  const u32 size = sizeOf(memory, chip);
  Patch patch{memory, static_cast<u32>(words.takeInteger("the address", 0, size - 1)), words.takeBytes()};
  if (patch.bytes.size() > size - patch.address) throw InputError(fmt::format("the memory ends after {} bytes", size));
  return patch;
}

}  // namespace

GivenFuses takeFuses(Words& words, const MoteSetup& mote) {
  GivenFuses fuses = mote.fuses;
  std::size_t index = 0;
  do {
    const std::string text = words.take("a fuse byte");
    const std::size_t equals = text.find('=');
    if (equals != std::string::npos) index = parseChoice(text.substr(0, equals), "a fuse", kFuseNames);
    if (index == fuses.size()) throw InputError(quote(text) + " is one byte too many");
    if (index == kExtendedFuse && !hasExtendedFuse(mote.chip()))
      throw InputError(fmt::format("the {} has no extended fuse", mote.chip().title));
    fuses[index++] = parseFuse(text.substr(equals + 1));
  } while (!words.atEnd());
  return fuses;
}

std::vector<Patch> parseMemoryImage(const std::string& name, std::string_view contents, Memory memory,
                                    const ChipDescription& chip) {
  const u32 size = sizeOf(memory, chip);
  const std::string_view text = trimmed(withoutByteOrderMark(contents));
  if (isElf(contents)) throw InputError(name + ": an ELF file is firmware; give Intel HEX, S-records or raw bytes");
  if (!looksLikeIntelHex(text) && !looksLikeSRecords(text)) {
    if (contents.size() > size) throw InputError(fmt::format("{}: the memory has only {} bytes", name, size));
    return contents.empty() ? std::vector<Patch>{}
                            : std::vector<Patch>{{memory, 0, {contents.begin(), contents.end()}}};
  }
  std::vector<Patch> patches;
  (looksLikeIntelHex(text) ? readIntelHex : readSRecords)(name, contents, [&](u64 address, u8 value) {
    if (memory == Memory::Eeprom && address >= kEepromOrigin) address -= kEepromOrigin;
    if (address >= size) throw InputError(fmt::format("address 0x{:x} is past the memory's {} bytes", address, size));
    if (patches.empty() || patches.back().address + patches.back().bytes.size() != address) {
      patches.push_back({memory, static_cast<u32>(address), {}});
    }
    patches.back().bytes.push_back(value);
  });
  return patches;
}

void requireSerialFlash(const MoteSetup& mote) {
  if (!isMica(mote.board)) throw InputError("only the mica2 has a serial flash, and the micaz");
}

bool parsePolicyStatement(Words& words, TestCase& test) {
  if (words.takeIf("resets")) {
    test.resets =
        ResetPolicy{low(parseChoice(words.take("what resets do"), "a way to treat resets", kResetPolicyNames))};
  } else if (words.takeIf("idle-adc")) {
    test.idleConversion =
        IdleConversion{low(parseChoice(words.take("when Idle mode converts"), "a choice", kIdleConversionNames))};
  } else {
    return false;
  }
  return true;
}

bool parseMemoryStatement(Words& words, MoteSetup& mote) {
  for (std::size_t memory = 0; memory < kMemoryNames.size(); ++memory) {
    if (!words.takeIf(kMemoryNames[memory])) continue;
    mote.memories.push_back(takePatch(words, Memory{low(memory)}, mote.chip()));
    return true;
  }
  return false;
}

bool parseHardwareStatement(Words& words, MoteSetup& mote) {
  if (!words.takeIf("fuses")) return parseMemoryStatement(words, mote);
  mote.fuses = takeFuses(words, mote);
  return true;
}

std::string formatPolicies(const TestCase& test) {
  std::string text;
  if (test.resets != ResetPolicy::Auto)
    text += fmt::format("resets {}\n", kResetPolicyNames[static_cast<std::size_t>(test.resets)]);
  if (test.idleConversion == IdleConversion::Awaited) text += "idle-adc awaited\n";
  return text;
}

std::string formatHardware(const MoteSetup& mote) {
  std::string text;
  for (std::size_t index = 0; index < kFuseNames.size(); ++index) {
    if (const std::optional<u8> fuse = mote.fuses[index])
      text += fmt::format("fuses {}=0x{:02x}\n", kFuseNames[index], *fuse);
  }
  return text + formatMemories(mote.memories);
}

std::string formatMemories(const std::vector<Patch>& memories) {
  std::string text;
  for (const auto& [memory, address, bytes] : memories) {
    text += fmt::format("{} 0x{:x} {}\n", kMemoryNames[static_cast<std::size_t>(memory)], address, toHex(bytes));
  }
  return text;
}

}  // namespace micafuzz
