// The air that all motes share, and what a radio makes of the signals that reach it.
#pragma once

#include <memory>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "radio/air_digest.h"
#include "radio/cables.h"
#include "radio/topology.h"

namespace micafuzz {

class Mixture;

// A byte of IEEE 802.15.4.
struct WpanByte {
  Cycle start, end;
  u16 sender;
  u16 megahertz;
  u8 value;
  bool isDelimiter;  // it follows the preamble
  Decibels power = 0;
};

// What a sender radiates for as long as its amplifier is on, with or without data.
struct Carrier {
  i64 hz;
  Decibels power;

  bool operator==(const Carrier&) const = default;
};

struct Reception {
  u8 bits;         // as the data pin shows them
  int lateCycles;  // how long after its middle the last bit was sampled; 0 without a signal
};

// No answer depends on the order in which bytes were sent, so none depends on the order in which motes are run.
class Medium {
 public:
  // From the sender's data pin to the receiver's: one byte at TinyOS's rate. Motes may run this far apart.
  static constexpr Cycle kLatency = 3072;
  // The same between CC2420s: eight symbols, so that an acknowledgement still comes within the standard's time.
  static constexpr Cycle kWpanLatency = 944;
  // The sender of messages that a scenario puts on the air. All motes hear it from close by.
  static constexpr u16 kOutsider = 0xFFFF;
  static constexpr u8 kSilence = 0xFF;

  Medium() : Medium(1) {}
  // A mote's bit errors follow its id, so that they stay when it changes places. Without `ids`, mote n has id n.
  explicit Medium(std::size_t motes, const Topology& topology = {}, const std::vector<u16>& ids = {});

  void send(const AirByte& byte);
  // It holds until the next call. A byte of the same sender takes its place while it lasts.
  void setCarrier(u16 sender, Cycle now, std::optional<Carrier> carrier);
  // Between these two, what motes send waits in their outboxes, so each may run on a thread of its own. Nobody can
  // tell, as long as less than kLatency passes.
  void holdSendings();
  void deliverSendings();
  // No listener will ask about a time before `now` again.
  void forgetBefore(Cycle now);
  void clear();

  // Nothing reaches the mote, in any band, and nothing is on its way. Its own signal may count.
  bool isSilent(u16 node, Cycle now) const { return inboxOf(node).isSilent(now); }
  // Likewise up to that time, unless more is sent.
  Cycle silentUntil(u16 node, Cycle now) const { return inboxOf(node).silentUntil(now); }
  // Whether a signal in the receiver's band is at least as strong as the noise.
  bool hasCarrier(const Receiver& receiver, Cycle now) const;
  // Of the noise and all signals in the receiver's band.
  Decibels power(const Receiver& receiver, Cycle now) const;
  // The eight bits up to `now`, at whatever offset the receiver's byte clock has. Silence gives ones.
  Reception receive(const Receiver& receiver, Cycle now) const;

  // medium_wpan.cpp. A CC2420 does not listen all the time: it is told of news, and asks when to look again.
  void sendWpan(const WpanByte& byte);
  bool takeNews() { return std::exchange(hasWpanNews_, false) + std::exchange(cables.hasNews, false) > 0; }
  Cycle nextWpanChange(u16 node, u16 megahertz, Cycle after) const;
  Decibels wpanPower(u16 node, u16 megahertz, Cycle now) const;
  // The byte of that sender which ends now, as it is heard. Without a sender, the strongest delimiter.
  std::optional<WpanByte> receiveWpan(u16 node, u16 megahertz, Cycle now, std::optional<u16> sender) const;

  Cables cables;

  Decibels noise() const { return fixed_->noise; }
  int crystalError(u16 node) const { return fixed_->crystalErrors[node]; }

 private:
  // Snapshots share it.
  struct Fixed {
    std::vector<std::vector<Link>> links;
    std::vector<int> crystalErrors;
    std::vector<u64> seeds;
    Decibels noise;
    u32 errorChance;  // in 2^32
  };

  // What the demodulator follows at some time, as in Mixture, and since when it has been so.
  struct Capture {
    const AirByte* byte;
    u32 errorChance;
    Cycle since;
  };

  struct CarrierChange {
    Cycle time;
    std::optional<Carrier> carrier;
  };
  using Sending = std::variant<AirByte, CarrierChange>;

  std::size_t moteCount() const { return carriers_.size(); }
  const Inbox& inboxOf(u16 node) const { return inboxes_[commonGain_ ? 0 : node]; }
  void forEachInbox(u16 sender, auto visit);
  void deliver(const Arrival& arrival);
  Mixture mixtureAt(const Receiver& receiver, Cycle time, Cycle now, Cycle& since) const;
  Reception demodulate(const Receiver& receiver, Cycle now, auto captureAt) const;
  std::span<const WpanByte> wpanInbox(u16 node) const;
  bool isMisread(u16 listener, Cycle time, u32 chance) const;

  std::shared_ptr<const Fixed> fixed_;
  // Each mote has its own inbox, so that listening costs nothing for senders out of reach. But where all hear each
  // other with the same gain they share one, so that sending costs nothing for each listener.
  std::optional<Decibels> commonGain_;
  std::vector<Inbox> inboxes_;
  AirDigest digest_;  // of a shared inbox
  std::vector<std::optional<Carrier>> carriers_;
  std::vector<std::vector<Sending>> outboxes_;
  std::vector<std::vector<WpanByte>> wpanInboxes_;
  bool hasWpanNews_ = false;
  bool holdsSendings_ = false;
  Cycle forgottenBefore_ = 0;
};

}  // namespace micafuzz
