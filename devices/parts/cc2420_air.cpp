// How the CC2420 sends and receives.
#include "devices/parts/cc2420.h"
#include "radio/medium.h"

namespace micafuzz {

void Cc2420::enter(Socket& socket, State state, Cycle lasting) {
  if (state_ == State::Transmit) socket.chip.emit(Signal::Type::RadioEnd, 0, 0);
  if (state == State::RxSearch && !isListening()) {
    rssiValidAt_ = socket.now + symbols(socket, 8);
    listenedAt_ = socket.now;
  }
  state_ = state;
  stateEndsAt_ = lasting == kNever ? kNever : socket.now + lasting;
  isPastDelimiter_ = false;
}

void Cc2420::planToHear(Socket& socket) {
  Cycle next = stateEndsAt_;
  if (isListening()) {
    next = socket.medium().nextWpanChange(socket.node(), megahertz(), std::max(listenedAt_, socket.now - 1));
    if (rssiValidAt_ > listenedAt_) next = std::min(next, rssiValidAt_);
    if (state_ == State::RxFrame) next = std::min(next, byteDueBy_);
  }
  socket.dueAt(next);
}

void Cc2420::onDue(Socket& socket) {
  if (state_ == State::TxCalibrate) {
    std::tie(state_, transmissionBegan_, bytesOnAir_) = std::tuple(State::Transmit, socket.now, 0);
    sent_.clear();
  }
  if (state_ == State::Transmit) {
    transmitByte(socket);
  } else {
    if (!isListening()) enter(socket, state_ == State::RxCalibrate ? State::RxSearch : state_);
    if (isListening()) listen(socket);
  }
  showPins(socket);
}

void Cc2420::beginTransmission(Socket& socket, Bytes acknowledgement) {
  constexpr unsigned TX_TURNAROUND = 13;
  if (state_ >= State::TxCalibrate) return;
  const bool isSlow = !acknowledgement.empty() || bit(registers_[TXCTRL], TX_TURNAROUND);
  acknowledgement_ = std::move(acknowledgement);
  enter(socket, State::TxCalibrate, symbols(socket, isSlow ? 12 : 8));
}

// "Acknowledge Frames": during a frame the strobe waits for its end, and for a valid CRC. Its mark also holds
// for automatic ones.
void Cc2420::acknowledge(Socket& socket, bool hasMorePending) {
  marksPending_ = hasMorePending;
  owesAcknowledgement_ = state_ == State::RxFrame;
  if (owesAcknowledgement_ || state_ == State::Idle || wasDamaged_) return;
  beginTransmission(socket, {5, low(WpanHeader::Acknowledgement | hasMorePending << 4), 0, sequence_});
}

// Each is fetched as its turn comes, so firmware can still write a time stamp into the frame.
std::optional<u8> Cc2420::byteToSend() {
  const bool isOwn = !acknowledgement_.empty();
  const std::size_t index = sent_.size();
  const std::size_t length = index == 0 ? kFifoBytes : sent_[0] & 0x7FU;
  if (index > 0 && index + 2 > length && (isOwn || bit(registers_[MDMCTRL0], AUTOCRC))) {
    const u16 check = wpanCheckSequence(std::span(sent_).subspan(1, length - std::min<std::size_t>(length, 2)));
    return index == length ? high(check) : low(check);
  }
  if (isOwn) return acknowledgement_[index];
  hasUnderflown_ |= index >= txBytes_;
  return hasUnderflown_ ? std::nullopt : std::optional(ram_[index]);
}

// "Output power settings"
Decibels Cc2420::outputPower() const {
  constexpr std::array kEveryFourthLevel{dB(-35), dB(-25), dB(-15), dB(-10), dB(-7),
                                         dB(-5),  dB(-3),  dB(-1),  dB(0),   dB(0)};
  const unsigned place = (registers_[TXCTRL] & 0x1FU) + 1;
  const Decibels below = kEveryFourthLevel[place / 4];
  return below + (kEveryFourthLevel[place / 4 + 1] - below) * static_cast<int>(place % 4) / 4;
}

void Cc2420::transmitByte(Socket& socket) {
  const std::size_t preamble = (registers_[MDMCTRL0] & 0x0FU) + 2;
  std::optional<u8> byte = bytesOnAir_ < preamble ? 0 : high(registers_[SYNCWORD]);
  if (bytesOnAir_ > preamble) {
    const bool isOver = !sent_.empty() && sent_.size() > (sent_[0] & 0x7FU);
    wasSent_ |= isOver && acknowledgement_.empty();
    byte = isOver ? std::nullopt : byteToSend();
    if (!byte) return calibrateToReceive(socket);
    sent_.push_back(*byte);
    isPastDelimiter_ = true;
  }
  const bool isDelimiter = bytesOnAir_++ == preamble;
  stateEndsAt_ = transmissionBegan_ + symbols(socket, 2 * bytesOnAir_);
  socket.medium().sendWpan({socket.now, stateEndsAt_, socket.node(), megahertz(), *byte, isDelimiter, outputPower()});
  socket.chip.emit(Signal::Type::Radio, 0, *byte);
}

// "Clear Channel Assessment"
bool Cc2420::isChannelClear(const Socket& socket) const {
  const unsigned CCA_MODE = registers_[MDMCTRL0] >> 6 & 3U;
  return isRssiValid(socket) && (isQuiet_ || !bit(CCA_MODE, 0)) && (state_ != State::RxFrame || !bit(CCA_MODE, 1));
}

void Cc2420::listen(Socket& socket) {
  const Medium& medium = socket.medium();
  listenedAt_ = socket.now;
  const Decibels threshold = dB(1) * (static_cast<i8>(high(registers_[RSSI])) - 45);
  const Decibels hysteresis = isQuiet_ ? 0 : dB(1) * (registers_[MDMCTRL0] >> 8 & 7);
  isQuiet_ = medium.wpanPower(socket.node(), megahertz(), socket.now) < threshold - hysteresis;

  if (socket.now < deafUntil_) return;
  const bool isInFrame = state_ == State::RxFrame;
  const auto heard =
      medium.receiveWpan(socket.node(), megahertz(), socket.now, isInFrame ? std::optional(sender_) : std::nullopt);
  // If the sender has fallen silent, the rest of the frame is noise.
  if (isInFrame ? !heard && socket.now < byteDueBy_ : !heard || heard->value != high(registers_[SYNCWORD])) return;
  byteDueBy_ = socket.now + symbols(socket, 2) + 2;
  if (isInFrame) return receiveByte(socket, heard ? heard->value : Medium::kSilence);
  std::tie(state_, sender_, framePower_) = std::tuple(State::RxFrame, heard->sender, heard->power);
  frame_.clear();
  isAccepted_ = !bit(registers_[MDMCTRL0], ADR_DECODE);
  owesAcknowledgement_ = false;
}

// "Address Recognition"
bool Cc2420::isForUs(const WpanHeader& header) const {
  constexpr unsigned BCN_ACCEPT = 11;
  constexpr u16 kBroadcast = 0xFFFF;
  const auto own = [&](RamAddress address, unsigned size) {
    u64 value = 0;
    while (size-- > 0) value = value << 8 | ram_[address + size];
    return value;
  };
  const u64 pan = own(PANID, 2);
  const bool isFromOurPan = header.source && header.source->pan == pan;
  if (header.type > WpanHeader::Command) return bit(registers_[MDMCTRL0], RESERVED_FRAME_MODE);
  if (header.type == WpanHeader::Acknowledgement) return true;
  if (header.type == WpanHeader::Beacon)
    return isFromOurPan || pan == kBroadcast || bit(registers_[IOCFG0], BCN_ACCEPT);
  if (!header.destination) return isFromOurPan && bit(registers_[MDMCTRL0], PAN_COORDINATOR);
  const auto& [toPan, to, isLong] = *header.destination;
  return (toPan == pan || toPan == kBroadcast) &&
         (isLong ? to == own(IEEEADR, 8) : to == own(SHORTADR, 2) || to == kBroadcast);
}

// It searches again only when the rejected frame is over.
void Cc2420::dropFrame(const Socket& socket) {
  deafUntil_ = socket.now + symbols(socket, 2 * (frame_[0] + 1 - frame_.size()));
  rxFifo_.resize(rxFifo_.size() - std::min(rxFifo_.size(), frame_.size()));
  state_ = State::RxSearch;
}

void Cc2420::receiveByte(Socket& socket, u8 byte) {
  if (rxFifo_.size() == kFifoBytes) return enter(socket, State::RxOverflow);
  frame_.push_back(frame_.empty() ? byte & 0x7F : byte);
  rxFifo_.push_back(frame_.back());
  const bool isLast = frame_.size() > frame_[0];
  if (!isAccepted_) {
    const std::optional<WpanHeader> header = decodeWpanHeader(std::span(frame_).subspan(1));
    isAccepted_ = header && isForUs(*header);
    if (!isAccepted_ && (header || isLast)) return dropFrame(socket);
  }
  if (isLast) endFrame(socket);
}

// "Frame check sequence": the RSSI, the verdict and the correlation take its place.
void Cc2420::endFrame(Socket& socket) {
  constexpr u8 kBestCorrelation = 110;
  const u16 control = registers_[MDMCTRL0];
  const std::span<const u8> frame = std::span(frame_).subspan(1);
  const bool isIntact = frame.size() >= 2 && wpanCheckSequence(frame) == 0;
  if (bit(control, AUTOCRC) && frame.size() >= 2 && rxFifo_.size() >= 2) {
    rxFifo_.end()[-2] = low(framePower_ / dB(1) + 45);
    rxFifo_.back() = low(isIntact << 7 | kBestCorrelation);
  }
  completeFrames_.push_back(rxFifo_.size() - std::min(rxFifo_.size(), frame_.size()) + 1);
  state_ = State::RxSearch;
  const std::optional<WpanHeader> header = decodeWpanHeader(frame);
  wasDamaged_ = !isIntact;
  if (header) sequence_ = header->sequence;
  const bool isAutomatic = bit(control, AUTOACK) && bit(control, ADR_DECODE) && bit(control, AUTOCRC) && isIntact &&
                           header && header->wantsAcknowledgement;
  if (isAutomatic || owesAcknowledgement_) acknowledge(socket, marksPending_);
}

}  // namespace micafuzz
