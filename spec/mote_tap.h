// A specification's hooks on one mote. It lets through only the events that the specification has asked for.
#pragma once

#include <set>

#include "sched/mote.h"
#include "spec/firmware_names.h"
#include "spec/tinyos/message_fields.h"
#include "trace/accesses/store_tracker.h"
#include "trace/calls/call_tracker.h"

namespace micafuzz {

class MoteTap final : public MoteHooks, private CallListener {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    // Runs a function of runtime/entry.lua.
    virtual void deliver(MoteTap& tap, Cycle now, const char* entry, Json arguments) = 0;
    virtual void alarmed(MoteTap& tap, Cycle now) = 0;
    virtual Cycle alarmFor(const MoteTap& tap) = 0;
  };

  // The Program's marks are never taken back, so this alone says what is wanted.
  struct State {
    std::set<CodeAddress> code;
    std::set<CodeAddress> restPoints;
    std::set<std::string, std::less<>> events;  // "led", "register PORTA", "interrupt ADC"
    std::set<u16> registers;
    std::map<Port, u8> pinLevels;  // of the ports that an invariant reads
    Cycle nextPinEdge = kNever;
    std::multimap<Vector, std::string> interrupts;  // chips may spell one event differently
    StoreTracker stores;
    bool wantsInterruptsOn = false;
    Cycle wantsRestFrom = kNever;
    unsigned passesUntilRest = 0;
    bool wantsWaking = false;
    // PC and SP of instructions that an interrupt was let in before.
    std::vector<std::pair<CodeAddress, u16>> alreadyTold;
    std::array<std::string, kMostSerialPorts> unread;  // what the UARTs have sent
    std::map<std::string, std::string> partTexts;      // the latest of each part
    Bytes partText;                                    // that is being told
    Bytes air;
    std::array<Bytes, kMostSerialPorts> serialFrames;
    std::vector<Json> waiting;  // for the end of the instruction
    Cycle waitingSince = kNever;
  };

  struct Snapshot {
    State state;
    CallTracker::Tapped calls;
  };

  MoteTap(Mote& mote, u16 node, std::shared_ptr<const FirmwareNames> names, Listener& listener);

  const State& state() const { return state_; }
  Snapshot snapshot() const { return {state_, calls_.tapped()}; }
  void restore(const Snapshot& snapshot);
  void planAlarm();
  // The firmware has halted or exited.
  void ended();

  void hookCode(CodeAddress pc);
  void unhookCode(CodeAddress pc) { state_.code.erase(pc); }
  void listen(const std::string& event, Cycle now);
  void track(u16 address);
  std::string& unread(unsigned port) { return state_.unread.at(port); }
  // The bytes, whose next change will be told. Null halfway through a number's store. Halfway through that of a larger
  // variable it is an object, which also says which of its numbers they are, if only one.
  Json watch(u16 address, u16 size);
  StoreTracker& stores() { return state_.stores; }
  std::string read(u16 address, std::size_t size);
  void write(u16 address, const std::string& bytes);
  void divert(CodeAddress pc, u16 sp);
  void wantInterruptsOn();

  // These give the slots of the frames that were `lost`, innermost first, and of the one that was `opened`, if any.
  Json enterFunction(CodeAddress pc, u16 sp);
  // The specification itself makes a call.
  Json beginCall(u16 sp);
  Json loseCalls();

  // The firmware rests when it sleeps, or keeps passing one of these points.
  void addRestPoint(CodeAddress pc);
  // Adds its empty endless loops, and says whether it has any way to rest.
  bool findRestPoints();
  void wantRest(Cycle from);
  void wake();

  // In a network, another mote's event may be at a time that this one is not at.
  Cycle timeFor(Cycle now) { return std::clamp(now, std::min(mote_.board().mcu().chip().now, cpu().now), cpu().now); }

  Mote& mote() { return mote_; }
  const ChipDescription& chip() const { return mote_.board().chip(); }
  u16 node() const { return node_; }
  CpuState& cpu() { return mote_.board().state().cpu; }

 private:
  bool reached() override;
  void storing(u16 address, u8 value) override;
  void stepped() override;
  void entered(Vector vector) override;
  void fellAsleep() override;
  void wokeUp() override;
  void emitted(const Signal& signal) override;
  void incoming(unsigned port, u8 byte) override;
  void alarmed(Cycle now) override;
  void opened(const CallFrame& frame) override;
  void left(const CallFrame& frame) override;

  void tell(const char* entry, Json arguments = Json::array()) {
    listener_.deliver(*this, cpu().now, entry, std::move(arguments));
  }
  void tellLater(Cycle now, const std::string& event, Json fields);
  void tellWaiting(Cycle now);
  void tellIfAsleep();
  void keepUnread(const Signal& signal);
  void gatherPartText(const Signal& signal);
  void gatherSerialFrame(const Signal& signal);
  void updateStepping();
  void followPins();
  void lookAtPins(Cycle now);

  Mote& mote_;
  u16 node_;
  std::shared_ptr<const FirmwareNames> names_;
  Listener& listener_;
  StoreTracker::OnOver onStoreOver_;
  StoreTracker::ByteSet marked_;
  bool followsPins_ = false;
  State state_;
  CallTracker calls_;
  Json changedFrames_;  // since Lua was last told
};

}  // namespace micafuzz
