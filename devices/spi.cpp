#include "devices/spi.h"

#include "devices/parts/harness.h"

namespace micafuzz {
namespace {

enum SpsrBit : u8 { SPI2X = 0, WCOL = 6, SPIF = 7 };

bool isMaster(const Chip& chip) {
  return chip.isSet(chip.layout.spi.SPCR, SPE) && chip.isSet(chip.layout.spi.SPCR, MSTR);
}
bool isSlave(const Chip& chip) {
  return chip.isSet(chip.layout.spi.SPCR, SPE) && !chip.isSet(chip.layout.spi.SPCR, MSTR);
}

bool isClockedByPins(const Chip& chip) {
  return isSlave(chip) && chip.ports.isPulledLowFromOutside(chip.layout.spi.SS) && chip.board->spiBitCycles() == 0;
}

Cycle masterByteCycles(const Chip& chip) {
  constexpr std::array<Cycle, 4> kDividers{4, 16, 64, 128};
  return chip.cycles(8 * kDividers[chip.cpu.data[chip.layout.spi.SPCR] & 3U]) >>
         chip.isSet(chip.layout.spi.SPSR, SPI2X);
}

// Between the order on the wire, high bit first, and the order that DORD selects.
u8 inBitOrder(const Chip& chip, u8 byte) { return chip.isSet(chip.layout.spi.SPCR, DORD) ? reversed(byte) : byte; }

// Firmware has until the first clock edge of the byte to load it.
void beginSlaveByte(Chip& chip, Cycle bitCycles, bool masterListens) {
  chip.dueIn(Slot::Spi, 8 * bitCycles);
  if (masterListens) chip.dueIn(Slot::SpiSlaveStart, bitCycles);
}

// With no reply at hand and no part, the master reads the pin.
u8 exchange(Chip& chip, u8 sent) {
  const SpiLayout& at = chip.layout.spi;
  const std::optional<u8> ofPart =
      chip.parts->exchangeSpi({at.SCK, inBitOrder(chip, sent), chip.isSet(at.SPCR, CPOL) == chip.isSet(at.SPCR, CPHA)});
  std::optional<u8> reply = chip.bulk.takeSpiReply();
  if (!reply && ofPart) reply = inBitOrder(chip, *ofPart);
  chip.warnIf(!reply && chip.board->hasSpiMaster() && !chip.parts->hasSpiSlave(), Feature::SpiPeripheral);
  return reply.value_or(chip.ports.level(chip.layout.spi.MISO) ? 0xFF : 0);
}

}  // namespace

void Spi::accessSPDR(Chip& chip) {
  setBits(chip[chip.layout.spi.SPSR], flagsSeen_, false);
  flagsSeen_ = 0;
}

u8 Spi::read(Chip& chip, u16 address) {
  if (address == chip.layout.spi.SPSR) {
    flagsSeen_ = chip[chip.layout.spi.SPSR] & (1 << SPIF | 1 << WCOL);
    return chip[chip.layout.spi.SPSR];
  }
  accessSPDR(chip);
  return received_;
}

void Spi::write(Chip& chip, u16 address, u8 value) {
  if (address == chip.layout.spi.SPSR) {
    chip.set(chip.layout.spi.SPSR, SPI2X, bit(value, SPI2X));
  } else if (address == chip.layout.spi.SPCR) {
    const bool roleChanges = ((chip[chip.layout.spi.SPCR] ^ value) & (1 << SPE | 1 << MSTR)) != 0;
    chip[chip.layout.spi.SPCR] = value;
    roleChanges ? changeRole(chip) : takeOverPins(chip);
    if (isMaster(chip)) onSelectPin(chip);
  } else {
    accessSPDR(chip);
    if (transferring_) return chip.set(chip.layout.spi.SPSR, WCOL, true);
    chip[chip.layout.spi.SPDR] = shifter_ = value;
    if (isClockedByPins(chip)) takeOverPins(chip);
    if (!isMaster(chip)) return;
    transferring_ = true;
    chip.dueIn(Slot::Spi, masterByteCycles(chip));
  }
}

void Spi::changeRole(Chip& chip) {
  transferring_ = false;
  bitsShifted_ = 0;
  chip.cancel(Slot::Spi);
  chip.cancel(Slot::SpiSlaveStart);
  takeOverPins(chip);
  followMaster(chip);
}

// "SPI Pin Overrides"
void Spi::takeOverPins(Chip& chip) const {
  const Takeover asSlave{isSlave(chip) ? Takeover::Input : Takeover::AsDdr, {}};
  Takeover MISO{chip.isSet(chip.layout.spi.SPCR, SPE) ? Takeover::Input : Takeover::AsDdr, {}};
  if (isClockedByPins(chip)) MISO = {.level = bit(inBitOrder(chip, shifter_), 7U - bitsShifted_)};
  chip.ports.takeOver(chip, chip.layout.spi.MISO, MISO);
  chip.ports.takeOver(chip, chip.layout.spi.MOSI, asSlave);
  chip.ports.takeOver(chip, chip.layout.spi.SCK,
                      isMaster(chip) ? Takeover{.level = chip.isSet(chip.layout.spi.SPCR, CPOL)} : asSlave);
  chip.ports.takeOver(chip, chip.layout.spi.SS, asSlave);
}

// "SS Pin Functionality": a master that another master selects becomes a slave.
void Spi::onSelectPin(Chip& chip) {
  if (isMaster(chip) && !Ports::isOutput(chip, chip.layout.spi.SS) &&
      chip.ports.isPulledLowFromOutside(chip.layout.spi.SS)) {
    chip.set(chip.layout.spi.SPCR, MSTR, false);
    chip.set(chip.layout.spi.SPSR, SPIF, true);
    changeRole(chip);
  } else if (isSlave(chip) && chip.board->spiBitCycles() == 0) {
    changeRole(chip);
  }
}

// "Data Modes"
void Spi::onClockPin(Chip& chip) {
  if (!isClockedByPins(chip)) return;
  const bool leading = chip.ports.level(chip.layout.spi.SCK) != chip.isSet(chip.layout.spi.SPCR, CPOL);
  transferring_ |= leading;
  if (leading == chip.isSet(chip.layout.spi.SPCR, CPHA)) return takeOverPins(chip);
  if (!transferring_) return;
  shiftedIn_ = low(shiftedIn_ << 1 | chip.ports.level(chip.layout.spi.MOSI));
  if (++bitsShifted_ < 8) return;
  bitsShifted_ = 0;
  chip.emit(Signal::Type::Spi, 0, shifter_, inBitOrder(chip, shiftedIn_));
  complete(chip, shiftedIn_);
}

Cycle Spi::nextMasterEdge(const Chip& chip) const {
  if (!isMaster(chip) || !transferring_ || !chip.isDue(Slot::Spi)) return kNever;
  return chip.now + 1 + (chip.state.due[Slot::Spi] - chip.now) % (masterByteCycles(chip) / 16);
}

u8 Spi::withMasterPins(const Chip& chip, u8 levels) const {
  if (!isMaster(chip) || !transferring_) return levels;
  const Cycle halvesLeft = (chip.state.due[Slot::Spi] - chip.now) * 16 / masterByteCycles(chip);
  if (halvesLeft >= 16) return levels;
  const auto show = [&](Pin pin, bool level) {
    if (Ports::isOutput(chip, pin)) setBits(levels, 1U << pin.number, level);
  };
  const bool isFirstHalf = bit(halvesLeft, 0);
  show(chip.layout.spi.SCK,
       chip.isSet(chip.layout.spi.SPCR, CPOL) != (isFirstHalf == chip.isSet(chip.layout.spi.SPCR, CPHA)));
  show(chip.layout.spi.MOSI, bit(inBitOrder(chip, shifter_), low(halvesLeft / 2)));
  return levels;
}

void Spi::complete(Chip& chip, u8 onWire) {
  transferring_ = false;
  shifter_ = received_ = inBitOrder(chip, onWire);
  chip.set(chip.layout.spi.SPSR, SPIF, true);
}

void Spi::followMaster(Chip& chip) {
  if (!isSlave(chip)) return;
  const Cycle bitCycles = chip.board->spiBitCycles();
  if (bitCycles == 0) {
    if (chip.isDue(Slot::Spi)) transferring_ = false;
    chip.cancel(Slot::Spi);
    chip.cancel(Slot::SpiSlaveStart);
  } else if (!chip.isDue(Slot::Spi)) {
    beginSlaveByte(chip, bitCycles, chip.board->spiListens());
  }
}

void Spi::onSlaveStart(Chip& chip) {
  transferring_ = true;
  chip.board->spiByteStarts(inBitOrder(chip, shifter_));
}

[[gnu::flatten]] void Spi::onByteDone(Chip& chip) {
  if (isMaster(chip)) return completeAsMaster(chip);
  const Board::SpiByte byte = chip.board->spiByteEnds(inBitOrder(chip, shifter_));
  complete(chip, byte.toSlave);
  beginSlaveByte(chip, byte.nextBitCycles, byte.listens);
}

[[gnu::noinline]] void Spi::completeAsMaster(Chip& chip) {
  chip.cancel(Slot::Spi);
  const u8 reply = exchange(chip, shifter_);
  // A radio's bytes show as its packets.
  if (!chip.parts->isSolderedPartSelected()) chip.emit(Signal::Type::Spi, 0, shifter_, reply);
  complete(chip, inBitOrder(chip, reply));
}

Upcoming Spi::upcoming(const Chip& chip) const {
  if (isMaster(chip) && transferring_) return {only(chip.layout.spi.vector), masterByteCycles(chip)};
  return {only(chip.layout.spi.vector), chip.board->spiIsIdle() ? Cycle{8} * chip.board->spiBitCycles() : 0};
}

}  // namespace micafuzz
