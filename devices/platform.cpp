#include "devices/platform.h"

#include <algorithm>
#include <boost/crc.hpp>

#include "core-avr/runtime_idioms.h"
#include "devices/boards/arduino_board.h"
#include "devices/external_memory.h"
#include "devices/parts/at45db041.h"

namespace micafuzz {
namespace {

Fuses fusesOf(const Image& image, const Hardware& hardware) {
  return Fuses::usualFor(*image.chip).with(descriptionOf(hardware.board).fuses).with(image.fuses).with(hardware.fuses);
}

Mcu::Settings settingsOf(const Image& image, const Program& program, const Hardware& hardware) {
  const bool always = hardware.resets == ResetPolicy::Restart;
  const bool expected = hardware.resets == ResetPolicy::Auto && (image.hasNoinit || readsResetCause(program));
  return {always || expected, always, hardware.idleConversion};
}

std::vector<SharedPart> partsOf(const Hardware& hardware) {
  std::vector<SharedPart> parts = hardware.parts;
  if (isMica(hardware.board))
    std::ranges::move(MicaBoard::parts(hardware.board == BoardKind::Micaz, hardware.serialNumber),
                      std::back_inserter(parts));
  return parts;
}

// `pageAt` gives a page's contents, and `setPage` takes the new ones.
void applyByPages(const Patch& patch, std::size_t pageBytes, auto pageAt, auto setPage) {
  for (std::size_t done = 0; done < patch.bytes.size();) {
    const std::size_t offset = (patch.address + done) % pageBytes;
    const std::size_t count = std::min(pageBytes - offset, patch.bytes.size() - done);
    const u16 number = low16((patch.address + done) / pageBytes);
    auto page = pageAt(number);
    std::copy_n(&patch.bytes[done], count, &page[offset]);
    setPage(number, page);
    done += count;
  }
}

template <std::size_t kPageBytes>
void addPatches(std::vector<Patch>& patches, Memory memory, u32 pageBytes, const Pages<kPageBytes>& pages) {
  for (const auto& [number, page] : pages)
    patches.push_back({memory, u32{number} * pageBytes, {page->begin(), page->begin() + pageBytes}});
}

}  // namespace

Platform::Platform(const Image& image, u16 node, Medium& medium, Environment& environment, CpuOptions options,
                   const Hardware& hardware)
    : boardKind_(hardware.board),
      clock_(hardware.clock),
      initialEeprom_(image.eeprom),
      program_(image, fusesOf(image, hardware)),
      mcu_(state_.cpu, state_.mcu, bulk_, program_, environment, settingsOf(image, program_, hardware)),
      board_(makeBoard(medium, node)),
      parts_(mcu_, medium, node, partsOf(hardware)),
      cpu_(state_.cpu, program_, mcu_, options) {
  mcu_.chip().board = board_.get();
  mcu_.chip().parts = &parts_;
}

std::unique_ptr<Board> Platform::makeBoard(Medium& medium, u16 node) {
  const BoardDescription& board = descriptionOf(boardKind_);
  if (boardKind_ == BoardKind::Bare) return std::make_unique<Board>();
  if (findChip(board.chip) != &chip()) throw std::logic_error("the board has another chip");
  if (boardKind_ == BoardKind::Micaz) return std::make_unique<MicaBoard>(state_.parts, mcu_.chip());
  if (boardKind_ != BoardKind::Mica2) return std::make_unique<ArduinoBoard>(board, state_.parts.litLeds, mcu_.chip());
  return std::make_unique<Mica2Board>(state_.parts, state_.radio, state_.mcu, mcu_.chip(), medium, node);
}

void Platform::powerOn(Cycle bootTime, Crystal crystal, const std::vector<Patch>& memories,
                       const TwiDevices& twiDevices) {
  restore({}, {});
  state_.mcu.chip.clock = clock_;
  state_.mcu.chip.crystal = crystal;
  bulk_.twiDevices = twiDevices;
  std::ranges::copy(initialEeprom_, state_.mcu.eeprom.contents.begin());
  for (const Patch& patch : memories) {
    if (patch.memory == Memory::Eeprom) {
      std::ranges::copy(patch.bytes, state_.mcu.eeprom.contents.begin() + patch.address);
    } else if (patch.memory == Memory::Flash) {
      applyByPages(patch, chip().flashPageBytes, std::bind_front(&Program::page, &program_),
                   std::bind_front(&Program::rewrite, &program_));
    } else {
      applyByPages(patch, kSerialFlashPageBytes, std::bind_front(At45db041::page, std::cref(bulk_)),
                   std::bind_front(At45db041::setPage, std::ref(bulk_)));
    }
  }
  mcu_.powerOn(bootTime);
}

std::vector<Patch> Platform::memories() const {
  constexpr std::ptrdiff_t kRowBytes = 32;
  std::vector<Patch> patches;
  const auto& eeprom = state_.mcu.eeprom.contents;
  for (u16 address = 0; address < chip().eepromBytes; address += kRowBytes) {
    Bytes row(eeprom.begin() + address, eeprom.begin() + address + kRowBytes);
    if (!std::equal(row.begin(), row.end(), &initialEeprom_[address]))
      patches.push_back({Memory::Eeprom, address, std::move(row)});
  }
  addPatches(patches, Memory::Flash, chip().flashPageBytes, program_.rewritten());
  addPatches(patches, Memory::SerialFlash, kSerialFlashPageBytes, bulk_.serialFlash);
  return patches;
}

void Platform::restore(const PlatformState& state, const Bulk& bulk) {
  state_ = state;
  bulk_ = bulk.devices;
  program_.restore(bulk.flash);
}

u64 Platform::stateHash() const {
  boost::crc_optimal<64, 0x42F0E1EBA9EA3693, ~u64{0}, ~u64{0}, true, true> crc;  // CRC-64/XZ
  const auto add = [&](const auto& value) { crc.process_bytes(&value, sizeof value); };
  const auto addPages = [&](const auto& pages) {
    for (const auto& [number, page] : pages) {
      add(number);
      add(*page);
    }
  };
  add(state_);
  addPages(program_.rewritten());
  addPages(bulk_.serialFlash);
  crc.process_bytes(bulk_.externalSram.data(), bulk_.externalSram.size());
  for (const auto& [address, device] : bulk_.twiDevices) add(device);
  add(u64{bulk_.spiReplies.size()});
  add(u64{bulk_.usbInput.size()});
  add(u64{bulk_.twiTransfers.size()});
  add(bulk_.parts.historyHash);
  return crc.checksum();
}

std::optional<u8> Platform::peek(u16 address) {
  const CpuState& cpu = state_.cpu;
  if (address > chip().RAMEND) {
    const u8* cell = externalMemoryCell(mcu_.chip(), address);
    return cell == nullptr ? std::nullopt : std::optional(*cell);
  }
  if (address == SREG) return cpu.sreg();
  if (address == SPL || address == SPH) return address == SPL ? low(cpu.sp) : high(cpu.sp);
  return chip().isIo(address) ? mcu_.peek(address) : cpu.data[address];
}

bool Platform::poke(u16 address, u8 value) {
  CpuState& cpu = state_.cpu;
  if (address > chip().RAMEND) {
    u8* cell = externalMemoryCell(mcu_.chip(), address);
    if (cell == nullptr) return false;
    *cell = value;
  } else if (address == SREG) {
    cpu.setSreg(value);
  } else if (address == SPL || address == SPH) {
    cpu.sp = address == SPL ? word(high(cpu.sp), value) : word(value, low(cpu.sp));
  } else if (chip().isIo(address)) {
    mcu_.write(address, value, cpu.now);
  } else {
    cpu.data[address] = value;
  }
  return true;
}

}  // namespace micafuzz
