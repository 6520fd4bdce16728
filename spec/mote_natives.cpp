#include "spec/mote_natives.h"

#include "radio/tinyos/frames.h"
#include "sched/files/mote_names.h"

namespace micafuzz {
namespace {

Bytes bytesOf(const Json& text) {
  const auto& bytes = text.get_ref<const std::string&>();
  if (bytes.empty() || bytes.size() > kMostWaitingInputs)
    throw InputError(fmt::format("a message has from 1 to {} bytes", kMostWaitingInputs));
  return {bytes.begin(), bytes.end()};
}

void addHookNatives(MoteNatives& add) {
  add.query("read", [](MoteTap& tap, const Json& in) { return tap.read(in.at(1), in.at(2)); });
  add.query("watch", [](MoteTap& tap, const Json& in) { return tap.watch(in.at(1), in.at(2)); });
  add.query("leds", [](MoteTap& tap, const Json&) { return tap.mote().board().state().parts.litLeds; });
  add.query("cpu", [](MoteTap& tap, const Json&) {
    return Json{{"pc", tap.cpu().pc}, {"sp", tap.cpu().sp}, {"sreg", tap.cpu().sreg()}};
  });
  add.query("find_rest_points", [](MoteTap& tap, const Json&) { return tap.findRestPoints(); });
  add.query("find_return", [](MoteTap& tap, const Json&) {
    const Program& program = tap.mote().board().program();
    for (u32 pc = 0; pc < program.words(); ++pc) {
      if (program.at(pc).op == Op::Ret) return pc;
    }
    throw InputError("a stub needs a RET somewhere in the firmware");
  });
  add.query("enter_function", [](MoteTap& tap, const Json& in) { return tap.enterFunction(in.at(1), in.at(2)); });
  add.query("begin_call", [](MoteTap& tap, const Json& in) { return tap.beginCall(in.at(1)); });
  add.query("lose_calls", [](MoteTap& tap, const Json&) { return tap.loseCalls(); });
  add.command("write", [](MoteTap& tap, const Json& in) { tap.write(in.at(1), in.at(2)); });
  add.command("await_store",
              [](MoteTap& tap, const Json& in) { tap.stores().awaitEnd(StoreTracker::Scope::Variable, in.at(1)); });
  add.command("lose_interest", [](MoteTap& tap, const Json&) { tap.stores().loseInterest(); });
  add.command("track", [](MoteTap& tap, const Json& in) { tap.track(in.at(1)); });
  add.command("divert", [](MoteTap& tap, const Json& in) { tap.divert(in.at(1), in.at(2)); });
  add.command("set_sreg", [](MoteTap& tap, const Json& in) { tap.cpu().setSreg(in.at(1)); });
  add.command("hook_code", [](MoteTap& tap, const Json& in) { tap.hookCode(in.at(1)); });
  add.command("unhook_code", [](MoteTap& tap, const Json& in) { tap.unhookCode(in.at(1)); });
  add.command("add_rest_point", [](MoteTap& tap, const Json& in) { tap.addRestPoint(in.at(1)); });
  add.command("want_rest", [](MoteTap& tap, const Json& in) { tap.wantRest(in.at(1)); });
  add.command("want_interrupts_on", [](MoteTap& tap, const Json&) { tap.wantInterruptsOn(); });
  add.command("wake", [](MoteTap& tap, const Json&) { tap.wake(); });
}

}  // namespace

void addMoteNatives(Natives& natives, std::deque<MoteTap>& taps, Simulation& simulation, const Cycle& now) {
  MoteNatives add(natives, taps);
  addHookNatives(add);
  add.command("listen", [&](MoteTap& tap, const Json& in) { tap.listen(in.at(1), now); });
  add.query("pin_levels", [&](MoteTap& tap, const Json& in) {
    return tap.mote().board().mcu().pinLevels(tap.chip().registers.at(in.at(1)).port, tap.timeFor(now)).levels;
  });
  add.command("set_adc", [&](MoteTap& tap, const Json& in) {
    request(tap.mote().requestsAt(now).sensors,
            parseSensorValue(now, in.at(1).get<std::string>(), in.at(2).get<std::string>(),
                             simulation.test().motes[tap.node()]));
    tap.mote().planInputs();
  });
  add.command("set_pin", [&](MoteTap& tap, const Json& in) {
    request(tap.mote().requestsAt(now).pins,
            PinChange{now, parsePin(in.at(1).get<std::string>(), simulation.test().motes[tap.node()]), in.at(2)});
    tap.mote().planInputs();
  });
  add.command("interrupt", [&](MoteTap& tap, const Json& in) {
    request(tap.mote().requestsAt(now).interrupts, parseVector(in.at(1).get<std::string>(), tap.chip()));
    tap.mote().planInputs();
  });
  // These two give the time at which the last byte has arrived.
  add.query("send_uart", [&](MoteTap& tap, const Json& in) {
    const u8 port = checkedSerialPort(in.at(1), tap.chip());
    Bytes& line = tap.mote().requestsAt(now).uart.at(port);
    for (const u8 byte : in.at(3) ? serialFrame(bytesOf(in.at(2))) : bytesOf(in.at(2))) request(line, byte);
    tap.mote().planInputs();
    const Mcu& mcu = tap.mote().board().mcu();
    return std::max(now, mcu.lineFreeAt(port)) + line.size() * mcu.frameCycles(port);
  });
  // Up to now; with an argument, up to the end of the holds that have begun.
  natives["held_cycles"] = [&](const Json& in) -> Json {
    Cycle total = 0;
    for (MoteTap& tap : taps) total += tap.mote().heldCycles(in.empty() ? now : kNever);
    return total;
  };
  // The fields of a message come as the mica2 would send them.
  natives["as_radio_takes"] = [&](const Json& in) -> Json {
    const std::optional<Message> message = decodeMessage(bytesOf(in.at(0)));
    if (!message || !simulation.test().hasMicaz()) return in.at(0);
    const Bytes frame = wpanFrameOf(*message);
    return std::string(frame.begin(), frame.end());
  };
  natives["send_radio"] = [&](const Json& in) -> Json {
    const Cycle start = std::max(in.at(0).get<Cycle>(), now + Cpu::kLongestOverrun);
    if (start > now + simulation.test().clock.hz)
      throw InputError("more than a second of radio messages waits to be sent");
    return simulation.broadcast(start, simulation.test().onAir(bytesOf(in.at(1)))) + Medium::kLatency;
  };
}

}  // namespace micafuzz
