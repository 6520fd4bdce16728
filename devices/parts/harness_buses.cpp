// The SPI, the TWI and the serial line, between a part that deals in bytes and a chip that may deal in edges.
#include "devices/parts/harness.h"
#include "devices/parts/plugged.h"

namespace micafuzz {
namespace {

using TwiPhase = BusState::Twi::Phase;

constexpr unsigned kSerialFrameBits = 10;  // 8N1

constexpr Drive openDrain(bool level) { return level ? Drive::PullUp : Drive::Low; }

}  // namespace

void Harness::startBuses(Socket& socket) {
  const Connections& on = connections_[socket.index_];
  for (const std::optional<u8> line : {on.scl, on.sda}) {
    if (line) socket.drive(*line, Drive::PullUp);
  }
  if (on.tx) socket.drive(*on.tx, Drive::High);
}

void Harness::followBuses(Socket& socket) {
  const Connections& on = connections_[socket.index_];
  if (on.cs) followSpiPins(socket);
  if (on.scl) followTwiPins(socket);
  if (on.rx) followSerialPin(socket);
}

// Modes 0 and 3 do, and a part that takes one of them takes both.
bool Harness::samplesAtRise(const Socket& socket) const {
  const std::optional<u8> mode = connections_[socket.index_].mode;
  return !mode || socket.whole(*mode) % 3 == 0;
}

void Harness::presentSpiBit(Socket& socket) {
  const std::optional<u8> miso = connections_[socket.index_].miso;
  BusState::Spi& spi = socket.plugged_.bus.spi;
  if (!miso) return;
  if (spi.isSelected && spi.bits == 0) spi.out = socket.part().spiOutput(socket);
  socket.drive(*miso, spi.isSelected ? driveOf(bit(spi.out, 7U - spi.bits)) : Drive::None);
}

// Selects may well be low together while the pins are set up. The harm comes with the clock, and not to parts that
// only listen.
void Harness::checkSelection(Socket& socket) {
  const Pin SCK = socket.pin(*connections_[socket.index_].sck);
  for (std::size_t other = 0; other < setups_.size(); ++other) {
    const Connections& on = connections_[other];
    const std::vector<PartSetup::Setting>& settings = setups_[other]->settings;
    if (other != socket.index_ && on.cs && settings[*on.sck].pin == SCK &&
        (on.miso || connections_[socket.index_].miso) && chip_.ports.isDrivenLow(chip_, *settings[*on.cs].pin))
      socket.complain("two chips are selected at once", "the other is " + setups_[other]->name);
  }
}

void Harness::followSpiPins(Socket& socket) {
  const Connections& on = connections_[socket.index_];
  BusState::Spi& spi = socket.plugged_.bus.spi;
  const bool isClocked = std::exchange(spi.SCK, socket.level(*on.sck)) != socket.level(*on.sck);
  if (spi.isSelected != socket.isPulledLow(*on.cs)) {
    spi.isSelected = !spi.isSelected;
    spi.bits = 0;
    socket.part().spiSelected(socket, spi.isSelected);
    return presentSpiBit(socket);
  }
  if (!isClocked || !spi.isSelected) return;
  if (spi.SCK != samplesAtRise(socket)) return presentSpiBit(socket);
  spi.in = low(spi.in << 1 | socket.level(*on.mosi));
  if (++spi.bits < 8) return;
  spi.bits = 0;
  checkSelection(socket);
  socket.part().spiInput(socket, spi.in);
}

std::optional<u8> Harness::exchangeSpi(SpiByte sent) {
  std::optional<u8> reply;
  if (!Ports::isOutput(chip_, sent.SCK)) return reply;
  for (std::size_t index = 0; index < setups_.size(); ++index) {
    const Connections& on = connections_[index];
    if (!on.sck || setups_[index]->settings[*on.sck].pin != sent.SCK) continue;
    if (on.cs && !states().plugged[index]->bus.spi.isSelected) continue;
    settleAfter([&] {
      Socket socket = socketOf(low(index), 0x100U | sent.byte);
      if (on.cs) checkSelection(socket);
      if (on.cs && sent.samplesAtRise != samplesAtRise(socket))
        socket.complain("the SPI is in the wrong mode", samplesAtRise(socket) ? "it takes 0 or 3" : "it takes 1 or 2");
      if (on.miso) reply = reply.value_or(0xFF) & socket.part().spiOutput(socket);
      socket.part().spiInput(socket, sent.byte);
      socket.plugged_.bus.spi.bits = 0;
      presentSpiBit(socket);
    });
  }
  return reply;
}

bool Harness::isSolderedPartSelected() const {
  for (std::size_t index = 0; index < setups_.size(); ++index) {
    if (setups_[index]->isSoldered() && states().plugged[index]->bus.spi.isSelected) return true;
  }
  return false;
}

bool Harness::answersTo(std::size_t index, u8 address) const {
  const PartSetup& setup = *setups_[index];
  const auto first = static_cast<unsigned>(setup.settings[*connections_[index].address].number);
  return address - first < setup.kind->twiAddresses;
}

bool Harness::hasTwiSlave(u8 address) const {
  for (std::size_t index = 0; index < setups_.size(); ++index) {
    if (connections_[index].isOnOwnTwi && answersTo(index, address)) return true;
  }
  return false;
}

void Harness::endTwi(Socket& socket, bool isStop) {
  BusState::Twi& twi = socket.plugged_.bus.twi;
  twi.phase = isStop ? TwiPhase::Idle : TwiPhase::Address;
  if (std::exchange(twi.isAddressed, false)) socket.part().twiEnded(socket, isStop);
}

bool Harness::writeTwi(Socket& socket, u8 byte) {
  BusState::Twi& twi = socket.plugged_.bus.twi;
  if (twi.phase != TwiPhase::Address) return twi.phase == TwiPhase::Written && socket.part().twiInput(socket, byte);
  twi.isAddressed = answersTo(socket.index_, byte >> 1) && socket.part().twiAddressed(socket, byte >> 1, bit(byte, 0));
  twi.phase = !twi.isAddressed ? TwiPhase::Idle : bit(byte, 0) ? TwiPhase::Read : TwiPhase::Written;
  return twi.isAddressed;
}

void Harness::forEachOnOwnTwi(u64 news, const std::function<void(Socket&)>& visit) {
  for (std::size_t index = 0; index < setups_.size(); ++index) {
    if (!connections_[index].isOnOwnTwi) continue;
    settleAfter([&] {
      Socket socket = socketOf(low(index), news);
      visit(socket);
    });
  }
}

void Harness::twiStart() {
  forEachOnOwnTwi(0x200, [](Socket& socket) { endTwi(socket, false); });
}

void Harness::twiStop() {
  forEachOnOwnTwi(0x201, [](Socket& socket) { endTwi(socket, true); });
}

bool Harness::twiWrite(u8 byte) {
  bool isAcknowledged = false;
  forEachOnOwnTwi(0x300U | byte, [&](Socket& socket) { isAcknowledged |= writeTwi(socket, byte); });
  return isAcknowledged;
}

u8 Harness::twiRead() {
  u8 byte = 0xFF;
  forEachOnOwnTwi(0x202, [&](Socket& socket) {
    if (socket.plugged_.bus.twi.phase == TwiPhase::Read) byte &= socket.part().twiOutput(socket);
  });
  return byte;
}

void Harness::followTwiPins(Socket& socket) {
  const Connections& on = connections_[socket.index_];
  BusState::Twi& twi = socket.plugged_.bus.twi;
  const bool isClocked = std::exchange(twi.SCL, socket.level(*on.scl)) != socket.level(*on.scl);
  const bool hasDataMoved = std::exchange(twi.SDA, socket.level(*on.sda)) != socket.level(*on.sda);
  if (isClocked && twi.SCL) {
    twi.wasAcknowledged = !twi.SDA;
    twi.in = low(twi.in << 1 | twi.SDA);
    ++twi.clocks;
  } else if (isClocked) {
    shiftTwiBit(socket);
  } else if (hasDataMoved && twi.SCL) {
    twi.clocks = 0;
    twi.sends = false;
    socket.drive(*on.sda, Drive::PullUp);
    endTwi(socket, twi.SDA);
  }
}

// The clock has fallen. The ninth bit of a byte is its acknowledgement.
void Harness::shiftTwiBit(Socket& socket) {
  const u8 sda = *connections_[socket.index_].sda;
  BusState::Twi& twi = socket.plugged_.bus.twi;
  if (twi.clocks == 8) return socket.drive(sda, openDrain(twi.sends || !writeTwi(socket, twi.in)));
  if (twi.clocks == 9) {
    if (twi.sends && !twi.wasAcknowledged) twi.phase = TwiPhase::Idle;
    twi.clocks = 0;
    twi.sends = twi.phase == TwiPhase::Read;
    if (twi.sends) twi.out = socket.part().twiOutput(socket);
  }
  socket.drive(sda, openDrain(!twi.sends || bit(twi.out, 7U - twi.clocks)));
}

Cycle Harness::serialHalfBits(const Socket& socket, unsigned count) const {
  const u64 baud = socket.whole(*connections_[socket.index_].baud);
  return (chip_.state.clock.hz * count + baud) / (2 * baud);
}

void Harness::followSerialPin(Socket& socket) {
  BusState::Serial& serial = socket.plugged_.bus.serial;
  const bool isHigh = !socket.isPulledLow(*connections_[socket.index_].rx);
  if (!std::exchange(serial.wasHigh, isHigh) || isHigh || socket.plugged_.due[Plugged::SerialIn] != kNever) return;
  serial.receivingSince = socket.now;
  serial.bitsSampled = 0;
  socket.plugged_.due[Plugged::SerialIn] = socket.now + serialHalfBits(socket, 1);
}

void Harness::sampleSerialBit(Socket& socket) {
  BusState::Serial& serial = socket.plugged_.bus.serial;
  if (serial.bitsSampled == 0 && serial.wasHigh) return;  // a spike
  setBits(serial.in, 1U << serial.bitsSampled, serial.wasHigh);
  if (++serial.bitsSampled < kSerialFrameBits) {
    socket.plugged_.due[Plugged::SerialIn] =
        serial.receivingSince + serialHalfBits(socket, 2U * serial.bitsSampled + 1);
  } else if (serial.wasHigh) {
    socket.part().serialInput(socket, low(serial.in >> 1));
  } else if (serial.in != 0) {  // else it is a break
    socket.complain("a serial frame has no stop bit", "the rate is wrong, or a bit was stretched");
  }
}

void Harness::sendSerialBit(Socket& socket) {
  BusState::Serial& serial = socket.plugged_.bus.serial;
  if (serial.bitsSent == kSerialFrameBits) {
    serial.out.erase(serial.out.begin());
    serial.bitsSent = 0;
  }
  if (serial.out.empty()) return;
  if (serial.bitsSent == 0) serial.sendingSince = socket.now;
  const unsigned frame = 1U << (kSerialFrameBits - 1) | unsigned{serial.out.front()} << 1;
  socket.drive(*connections_[socket.index_].tx, driveOf(bit(frame, serial.bitsSent++)));
  socket.plugged_.due[Plugged::SerialOut] = serial.sendingSince + serialHalfBits(socket, 2U * serial.bitsSent);
}

}  // namespace micafuzz
