#include "devices/boards/radio_wiring.h"

#include <algorithm>

namespace micafuzz {
namespace {

constexpr Pin kPALE{PortD, 4};
constexpr Pin kPCLK{PortD, 6};
constexpr Pin kPDATA{PortD, 7};
constexpr Pin kCHP_OUT{PortA, 6};

static_assert(kCyclesPerSecond == Cc1000::kCrystalHz / 2, "the Cc1000 counts the CPU's cycles");

}  // namespace

Receiver RadioWiring::receiver() const {
  return {node_, state_.wholeBitCycles, state_.chip.usesManchester(), state_.hz};
}

u16 RadioWiring::rssiMillivolts() const {
  const bool listens = state_.mode == Cc1000::Mode::Receive;
  return state_.chip.rssiMillivolts(listens ? medium_.power(receiver(), chip_.now) : medium_.noise());
}

void RadioWiring::retune() {
  constexpr i64 kMillion = 1'000'000;
  const i64 speed = kMillion + medium_.crystalError(node_);
  state_.hz = state_.chip.hz() * speed / kMillion;
  const auto bitTime = static_cast<u64>((__int128_t{state_.chip.bitCycles() * kMillion} << 32) / speed);
  state_.wholeBitCycles = static_cast<u32>(bitTime >> 32);
  state_.bitFraction = static_cast<u32>(bitTime);
}

bool RadioWiring::followPins() {
  Ports& ports = mcu_.ports;
  Cc1000& radio = state_.chip;
  const std::optional<bool> oldPDATA = radio.PDATA();
  const bool isWritten =
      radio.setPins(!ports.isDrivenLow(chip_, kPALE), !ports.isDrivenLow(chip_, kPCLK), ports.level(kPDATA), chip_.now);
  // Only on a change, or an idle radio would let go of a pin that the outside world drives.
  if (radio.PDATA() != oldPDATA) ports.drive(chip_, kPDATA, radio.PDATA());
  if (isWritten) followRegisters();
  return isWritten;
}

[[gnu::noinline]] void RadioWiring::followRegisters() {
  const Cc1000& radio = state_.chip;
  const u32 oldBitCycles = state_.wholeBitCycles;
  retune();
  if (std::exchange(state_.mode, radio.mode()) != radio.mode() || state_.wholeBitCycles != oldBitCycles)
    state_.bitStretch = 0;
  medium_.setCarrier(node_, chip_.now,
                     radio.isRadiating() ? std::optional(Carrier{state_.hz, radio.outputPower()}) : std::nullopt);
  if (std::exchange(state_.CHP_OUT, radio.CHP_OUT()) != radio.CHP_OUT())
    mcu_.ports.drive(chip_, kCHP_OUT, radio.CHP_OUT() ? std::optional(true) : std::nullopt);
  mcu_.spi.followMaster(chip_);
  if (state_.sending && !radio.isRadiating()) {
    state_.sending = false;
    chip_.emit(Signal::Type::RadioEnd, 0, 0);
  }
}

u32 RadioWiring::spiBitCycles() const {
  return state_.mode == Cc1000::Mode::Off ? 0 : state_.wholeBitCycles + static_cast<u32>(state_.bitStretch);
}

bool RadioWiring::spiListens() const { return state_.mode == Cc1000::Mode::Transmit; }

void RadioWiring::spiByteStarts(u8 fromSlave) {
  const Cc1000& radio = state_.chip;
  if (!radio.isRadiating()) return;
  state_.sending = true;
  // This call comes one bit into the byte. Leaving that bit's stretch out joins the bytes on the air without a gap.
  const Cycle start = chip_.now + 1 - static_cast<Cycle>(state_.bitStretch);
  medium_.send({start, spiBitCycles(), node_, fromSlave, radio.usesManchester(), state_.hz, radio.outputPower()});
  chip_.emit(Signal::Type::Radio, 0, fromSlave);
}

Board::SpiByte RadioWiring::spiByteEnds(u8 fromSlave) {
  state_.endSilentBytes(1);
  // DIO is wired to both MOSI and MISO, so a sender reads its own byte back.
  if (spiListens()) return {fromSlave, true, spiBitCycles()};
  return medium_.isSilent(node_, chip_.now) ? Board::SpiByte{Medium::kSilence, false, spiBitCycles()} : receiveByte();
}

[[gnu::noinline]] Board::SpiByte RadioWiring::receiveByte() {
  // The bit synchroniser draws the clock to the middle of the sender's bits, so that unequal crystals lose none.
  const Reception reception = medium_.receive(receiver(), chip_.now);
  const auto mostPull = static_cast<int>(state_.wholeBitCycles / 32);
  state_.bitStretch -= std::clamp(reception.lateCycles / 8, -mostPull, mostPull);
  return {reception.bits, false, spiBitCycles()};
}

bool RadioWiring::spiIsIdle() const { return !spiListens() && !medium_.hasCarrier(receiver(), chip_.now); }

}  // namespace micafuzz
