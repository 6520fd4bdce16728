// The wires between a chip and its parts. It calls a part only for the pins that it is on, so an idle one costs
// nothing.
#pragma once

#include <exception>

#include "devices/parts/part_setup.h"
#include "devices/ports.h"

namespace micafuzz {

class Mcu;
class Medium;
class Socket;
enum class Drive : u8;

class Harness {
 public:
  // A byte of the SPI, or of a USART in SPI mode, in the order of the wire.
  struct SpiByte {
    Pin SCK;
    u8 byte;
    bool samplesAtRise;
  };

  Harness(Mcu& mcu, Medium& medium, u16 node, std::vector<SharedPart> setups);

  void powerOn();
  void portChanged(Port port) {
    if (heard_[port] != 0 && pinsAsSeen(port) != states().pins[port]) followPort(port);
  }
  void onDue();
  void set(u8 part, u8 key, double value);
  void planToHear();

  // For a schedule: what the next deadline will do, and putting it off.
  Upcoming upcoming();
  void hold(Cycle until);
  void noteHold(Cycle until);

  // harness_buses.cpp. The reply, if a part gives one.
  std::optional<u8> exchangeSpi(SpiByte sent);
  bool isSolderedPartSelected() const;
  void twiStart();
  bool twiWrite(u8 byte);
  u8 twiRead();
  void twiStop();

  bool drivesPin(Pin pin) const { return bit(driven_[pin.port], pin.number); }
  // One that the user has wired drives it at all times.
  bool ownsPin(Pin pin) const { return bit(owned_[pin.port], pin.number); }
  // A unit must then move the pin bit by bit.
  bool listensTo(Pin pin) const { return bit(listenedTo_[pin.port], pin.number); }
  bool givesVoltageTo(unsigned channel) const { return bit(analogChannels_, channel); }
  bool hasSpiSlave() const { return hasSpiSlave_; }
  // On the pins of the chip's own TWI.
  bool hasTwiSlave(u8 address) const;
  bool hearsOtherMotes() const { return !hearing_.empty(); }

  const std::vector<SharedPart>& setups() const { return setups_; }
  const Part& part(std::size_t index) const;
  PartValue read(u8 part, u8 key, Cycle time);

  // In a replay whose time stands still, no rule of a part means anything.
  bool judgesProtocols = true;

 private:
  friend class Socket;

  // Which of a part's keys put it on a bus.
  struct Connections {
    std::array<u8, kPortCount> heard{};
    std::optional<u8> cs{}, sck{}, mosi{}, miso{}, mode{}, scl{}, sda{}, address{}, rx{}, tx{}, baud{};
    bool isOnOwnTwi = false;
  };
  struct Earliest {
    Cycle time = kNever;
    u8 part = 0;
    u8 deadline = 0;
  };

  Connections connect(const PartSetup& setup);
  PartStates& states() const { return chip_.bulk.parts; }
  Socket socketOf(u8 index, u64 news);
  // A pull-up that becomes an output keeps its level, but it lights an LED.
  u16 pinsAsSeen(Port port) const {
    const u8 levels = chip_.ports.levels(port);
    const u8 drivenHigh = chip_.cpu.data[chip_.layout.ports[port].DDR] & levels;
    return word((chip_.ports.drivenLow(chip_, port) | drivenHigh) & heard_[port], levels & heard_[port]);
  }
  void followPort(Port port);
  void tellPins(Port port);
  void settleAfter(const std::function<void()>& call);
  Earliest earliest() const;
  void plan();
  std::optional<bool> levelGivenTo(Pin pin) const;
  void checkOutputs(Socket& socket);

  // harness_buses.cpp
  void startBuses(Socket& socket);
  void followBuses(Socket& socket);
  void followSpiPins(Socket& socket);
  void presentSpiBit(Socket& socket);
  void checkSelection(Socket& socket);
  bool samplesAtRise(const Socket& socket) const;
  void forEachOnOwnTwi(u64 news, const std::function<void(Socket&)>& visit);
  bool answersTo(std::size_t index, u8 address) const;
  static void endTwi(Socket& socket, bool isStop);
  bool writeTwi(Socket& socket, u8 byte);
  void followTwiPins(Socket& socket);
  void shiftTwiBit(Socket& socket);
  Cycle serialHalfBits(const Socket& socket, unsigned count) const;
  void followSerialPin(Socket& socket);
  void sampleSerialBit(Socket& socket);
  void sendSerialBit(Socket& socket);

  Mcu& mcu_;
  Chip& chip_;
  Medium& medium_;
  u16 node_;
  std::vector<SharedPart> setups_;
  std::vector<Connections> connections_;
  std::vector<std::shared_ptr<Plugged>> fresh_;
  std::vector<u8> hearing_;
  std::array<u8, kPortCount> heard_{}, driven_{}, owned_{}, listenedTo_{};
  u32 analogChannels_ = 0;
  bool hasSpiSlave_ = false;
  // A part that moves a pin may come back here.
  bool isCalling_ = false;
  u16 portsWithNews_ = 0;
  std::exception_ptr error_;
};

}  // namespace micafuzz
