#include <algorithm>

#include "devices/parts/harness.h"
#include "devices/ports.h"
#include "devices/usart.h"
#include "devices/usart_bits.h"

namespace micafuzz {

using namespace usart_bits;

bool Usart::isReceiving(const Chip& chip) const { return chip.isSet(layout(chip).UCSRB, RXEN) && !isSpiMaster(chip); }

// The receiver is done in the middle of the first stop bit.
Cycle Usart::cyclesUntilReceived(const Chip& chip) const {
  return bitCycles(chip) / 2 * (2 * bitsBeforeStop(chip) + 1);
}

void Usart::flushReceiver(Chip& chip) {
  receivedCount_ = bitsSampled_ = 0;
  frameLost_ = false;
  chip.cancel(receiveSlot(port_));
  showReceiveStatus(chip);
}

// "Data OverRun": the buffer is full, a frame waits in the shift register, and a new start bit is detected.
void Usart::detectStart() {
  if (receivedCount_ < received_.size()) return;
  --receivedCount_;
  frameLost_ = true;
}

void Usart::startBit(Chip& chip, u8 byte) {
  lineFreeAt_ = chip.now + frameCycles(chip);
  if (!isReceiving(chip) || !chip.isClocked(layout(chip).stop)) return;
  detectStart();
  sampling_ = false;
  bitsSampled_ = 0;
  incoming_ = frameOf(chip, byte);
  chip.dueIn(receiveSlot(port_), cyclesUntilReceived(chip));
}

void Usart::sampleBit(Chip& chip) {
  const bool level = chip.ports.level(layout(chip).RXD);
  if (bitsSampled_ == 0) {
    if (level) return;  // a spike
    detectStart();
  }
  setBits(incoming_, 1U << bitsSampled_, level);
  if (++bitsSampled_ <= bitsBeforeStop(chip)) return;
  bitsSampled_ = 0;
  receive(chip);
}

void Usart::onReceiveDue(Chip& chip) {
  if (!sampling_) return receive(chip);
  sampleBit(chip);
  if (bitsSampled_ != 0) chip.dueIn(receiveSlot(port_), bitCycles(chip));
}

void Usart::receive(Chip& chip) {
  const unsigned width = dataBits(chip);
  const u16 data = low16(incoming_ >> 1 & ((1U << width) - 1));
  const bool stopBit = bit(incoming_, bitsBeforeStop(chip));
  // "Multi-processor Communication Mode": the ninth bit marks an address or, with fewer bits, the first stop bit.
  if (chip.isSet(layout(chip).UCSRA, MPCM) && !(width == 9 ? bit(data, 8) : stopBit)) return;
  const bool badParity = bit(UCSRC_, UPM1) && bit(incoming_ ^ frameOf(chip, data), width + 1);
  buffer(chip, {data, low16(!stopBit << FE | frameLost_ << DOR | badParity << UPE)});
}

// The replies are those that the SPI takes. With none at hand and no part, it reads the pin.
void Usart::exchangeSpiByte(Chip& chip) {
  const std::optional<Pin> XCK = layout(chip).XCK;
  std::optional<u8> ofPart;
  if (XCK) ofPart = chip.parts->exchangeSpi({*XCK, reversed(low(outgoing_)), bit(UCSRC_, UCPOL) == bit(UCSRC_, UCPHA)});
  if (ofPart && bit(UCSRC_, UDORD)) ofPart = reversed(*ofPart);
  const u8 reply = chip.bulk.takeSpiReply().value_or(ofPart.value_or(chip.ports.level(layout(chip).RXD) ? 0xFF : 0));
  chip.emit(Signal::Type::Spi, 0, bit(UCSRC_, UDORD) ? low(outgoing_) : reversed(low(outgoing_)), reply);
  if (!chip.isSet(layout(chip).UCSRB, RXEN)) return;
  if (receivedCount_ == received_.size()) --receivedCount_;
  buffer(chip, {reply, 0});
}

void Usart::buffer(Chip& chip, Frame frame) {
  if (receivedCount_ < received_.size()) received_[receivedCount_++] = frame;
  frameLost_ = false;
  showReceiveStatus(chip);
}

// Its sender decides when a byte comes. A pause of less than a frame ends no message, not even in Modbus.
Upcoming Usart::upcomingReceive(const Chip& chip, bool senderMayPause) const {
  if (sampling_ && bitsSampled_ < bitsBeforeStop(chip)) return {};
  return {only(layout(chip).receiveComplete), senderMayPause && !sampling_ ? frameCycles(chip) : 0};
}

bool Usart::receiveFromIdleLine(Chip& chip) {
  const bool lineInUse = chip.isDue(receiveSlot(port_)) || chip.now < lineFreeAt_ + cyclesUntilReceived(chip);
  if (!isReceiving(chip) || !chip.isClocked(layout(chip).stop) || lineInUse) return false;
  Chip oneFrameAgo = chip;
  oneFrameAgo.now -= cyclesUntilReceived(chip);
  startBit(oneFrameAgo, 0);
  return true;
}

void Usart::forceReceive(Chip& chip) {
  incoming_ = frameOf(chip, 0);
  receive(chip);
}

u8 Usart::readUDR(Chip& chip) {
  const u8 byte = low(received_[0].data);
  if (receivedCount_ > 1) std::copy(received_.begin() + 1, received_.end(), received_.begin());
  if (receivedCount_ > 0) --receivedCount_;
  showReceiveStatus(chip);
  return byte;
}

// The error flags and the ninth bit belong to the frame that will be read next.
void Usart::showReceiveStatus(Chip& chip) const {
  const Frame next = receivedCount_ > 0 ? received_[0] : Frame{};
  chip[layout(chip).UCSRA] = blend(chip[layout(chip).UCSRA], low(next.errors), 1 << FE | 1 << DOR | 1 << UPE);
  chip.set(layout(chip).UCSRA, RXC, receivedCount_ > 0);
  chip.set(layout(chip).UCSRB, RXB8, bit(next.data, 8));
}

}  // namespace micafuzz
