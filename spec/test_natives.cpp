#include "sched/files/mote_names.h"
#include "sched/files/part_names.h"
#include "spec/mote_natives.h"

namespace micafuzz {
namespace {

std::span<u8> eepromBytes(MoteTap& tap, i64 address, i64 count) {
  const i64 size = tap.chip().eepromBytes;
  if (address < 0 || count < 0 || count > size || address > size - count)
    throw InputError(fmt::format("the EEPROM has the addresses from 0 to {}", size - 1));
  return std::span(tap.mote().board().state().mcu.eeprom.contents).subspan(address, count);
}

void addUartNatives(MoteNatives& add) {
  const auto unread = [](MoteTap& tap, const Json& in) -> std::string& {
    return tap.unread(checkedSerialPort(in.at(1), tap.chip()));
  };
  add.query("is_receiving", [](MoteTap& tap, const Json& in) {
    return tap.mote().board().mcu().isReceiving(checkedSerialPort(in.at(1), tap.chip()));
  });
  add.query("unread", unread);
  // All up to the end of the text, or of all that there is.
  add.query("take_unread", [=](MoteTap& tap, const Json& in) -> Json {
    std::string& text = unread(tap, in);
    if (in.size() < 3) return std::exchange(text, {});
    const auto& wanted = in[2].get_ref<const std::string&>();
    const std::size_t found = text.find(wanted);
    if (found == std::string::npos) return nullptr;
    const std::string taken = text.substr(0, found + wanted.size());
    text.erase(0, taken.size());
    return taken;
  });
}

}  // namespace

void addTestNatives(Natives& natives, std::deque<MoteTap>& taps, Simulation& simulation, const Cycle& now) {
  MoteNatives add(natives, taps);
  addUartNatives(add);
  add.query("port_levels", [&](MoteTap& tap, const Json& in) {
    return tap.mote().board().mcu().pinLevels(Port{in.at(1).get<u8>()}, tap.timeFor(now)).levels;
  });
  add.command("reset", [&](MoteTap& tap, const Json&) {
    tap.mote().requestsAt(now).resets = true;
    tap.mote().planInputs();
  });
  add.query("read_eeprom", [](MoteTap& tap, const Json& in) {
    const std::span<const u8> bytes = eepromBytes(tap, in.at(1), in.at(2));
    return std::string(bytes.begin(), bytes.end());
  });
  add.command("write_eeprom", [](MoteTap& tap, const Json& in) {
    const auto& bytes = in.at(2).get_ref<const std::string&>();
    std::ranges::copy(bytes, eepromBytes(tap, in.at(1), std::ssize(bytes)).begin());
  });
  add.query("read_part", [&](MoteTap& tap, const Json& in) {
    return std::visit([](const auto& value) { return Json(value); },
                      readPart(tap.mote(), simulation.test().motes[tap.node()], in.at(1).get<std::string>(),
                               in.at(2).get<std::string>(), tap.timeFor(now)));
  });
  add.command("set_part", [&](MoteTap& tap, const Json& in) {
    request(tap.mote().requestsAt(now).partChanges,
            parsePartChange(now, in.at(1).get<std::string>(), in.at(2).get<std::string>(), in.at(3).get<std::string>(),
                            simulation.test().motes[tap.node()], simulation.test().clock));
    tap.mote().planInputs();
  });
  add.query("part_text", [](MoteTap& tap, const Json& in) {
    const auto found = tap.state().partTexts.find(in.at(1));
    return found == tap.state().partTexts.end() ? std::string() : found->second;
  });
}

}  // namespace micafuzz
