// One end of the wires between two motes. Each end has one that it drives and one that drives it.
#include "devices/parts/catalogue.h"
#include "devices/parts/part.h"
#include "radio/medium.h"

namespace micafuzz {
namespace {

class WireEnd final : public Copyable<WireEnd> {
 public:
  enum Key : u8 { To, Out, In };

  // A pin that is no output gives only its pull-up.
  void pinsChanged(Socket& socket) override {
    if (!socket.isWired(Out)) return;
    const Drive drive = Ports::isOutput(socket.chip, socket.pin(Out)) ? driveOf(socket.level(Out))
                        : socket.level(Out)                           ? Drive::PullUp
                                                                      : Drive::None;
    if (std::exchange(sent_, drive) != drive) socket.medium().cables.send(socket.setup.cable, socket.now, low(drive));
  }

  bool hearsOtherMotes() const override { return true; }
  void planToHear(Socket& socket) override {
    const Cables::Change* next = socket.medium().cables.find(socket.setup.cable ^ 1, heard_);
    socket.dueAt(next != nullptr ? next->time : kNever);
  }
  void onDue(Socket& socket) override {
    if (const Cables::Change* next = socket.medium().cables.find(socket.setup.cable ^ 1, heard_)) {
      heard_ = next->number + 1;
      socket.drive(In, Drive{next->state});
    }
    planToHear(socket);
  }

 private:
  Drive sent_ = Drive::None;
  u64 heard_ = 0;
};

PartKind wireKind(std::string name, std::string meaning, const std::string& out, const std::string& in) {
  return {std::move(name),
          std::move(meaning),
          {{"to", PartKey::Whole, "the other mote's number", std::nullopt, 0, 0xFFFF},
           {"out", PartKey::Input, "this mote's pin that drives far-in", out},
           {"in", PartKey::Output, "this mote's pin that far-out drives", in},
           {"far-out", PartKey::FarPin, "of the other mote", out},
           {"far-in", PartKey::FarPin, "of the other mote", in}},
          WireEnd::make};
}

}  // namespace

std::vector<PartKind> wireKinds() {
  return {wireKind("wire", "a wire to another mote, or one each way", "", ""),
          wireKind("uart-wire", "two wires that cross between two motes' UARTs", "TXD0", "RXD0")};
}

}  // namespace micafuzz
