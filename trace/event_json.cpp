#include "trace/event_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <nlohmann/json.hpp>

#include "core-avr/input.h"
#include "radio/tinyos/frames.h"
#include "sched/files/stored_json.h"

namespace micafuzz {
namespace {

std::string radioFields(const Event& event) {
  const Packet packet = findPacket(event.air).value_or(Packet{});
  return fmt::format(R"("air":"{}","packet":"{}","crc_ok":{}{}{})", toHex(event.air), toHex(packet.bytes), packet.crcOk,
                     isAcknowledgement(event.air) ? R"(,"ack":true)" : "", event.cut ? R"(,"cut":true)" : "");
}

std::string energyField(const std::optional<Energy>& energy) {
  if (!energy) return {};
  return fmt::format(
      R"(,"energy":{{"joules":{:.6g},"cpu_active":{:.6g},"cpu_asleep":{:.6g},"radio":{:.6g},"leds":{:.6g},)"
      R"("serial_flash":{:.6g}}})",
      energy->total(), energy->cpuActive, energy->cpuAsleep, energy->radio, energy->leds, energy->serialFlash);
}

std::string endFields(const Event& event, const Mote& mote) {
  const CpuState& cpu = mote.cpuState();
  return fmt::format(
      R"("reason":"{}"{},"instructions":{},"state_hash":"{:016x}","assumes":"{}"{})", kEndingNames[event.value],
      Ending{event.value} == Ending::Exit ? fmt::format(R"(,"status":{})", static_cast<i16>(cpu.stopDetail)) : "",
      cpu.instructions, mote.stateHash(), nameOf(mote.levelNeeded()), energyField(mote.board().energy()));
}

// Each byte of the text becomes the character of that number, so that any byte can be read back.
std::string partFields(const Event& event) {
  const auto [part, text] = partTextOf(event.air);
  const std::string characters =
      boost::locale::conv::utf_to_utf<char>(std::u32string(event.air.end() - std::ssize(text), event.air.end()));
  return fmt::format(R"("part":"{}","index":{},"text":{})", part, event.channel,
                     nlohmann::json(characters).dump(-1, ' ', true));
}

Bytes toldBy(const nlohmann::json& fields) {
  const std::u32string characters = boost::locale::conv::utf_to_utf<char32_t>(
      fields.at("part").get<std::string>() + ' ' + fields.at("text").get<std::string>());
  Bytes told;
  for (const char32_t each : characters) told.push_back(low(each));
  return told;
}

// No other field holds text from users or firmware, so none needs escaping, and a busy log can skip building a JSON
// tree.
std::string fieldsOf(const Event& event, const Simulation& simulation) {
  const u16 channel = event.channel;
  switch (event.type) {
    case Signal::Type::Led: return fmt::format(R"("led":"{}","on":{})", kLedNames[channel], event.value != 0);
    case Signal::Type::Uart:
      return fmt::format(R"("port":{},"byte":{}{})", channel, event.value,
                         event.detail != 0 ? R"(,"ninth_bit":true)" : "");
    case Signal::Type::Spi: return fmt::format(R"("sent":{},"received":{})", event.value, event.detail);
    case Signal::Type::Twi:
      return fmt::format(R"("event":"{}"{})", kTwiEventNames[event.detail],
                         hasByte(TwiEvent{event.detail}) ? fmt::format(R"(,"byte":{})", event.value) : "");
    case Signal::Type::Reset: return fmt::format(R"("cause":"{}")", kResetCauseNames[event.value]);
    case Signal::Type::Radio:
    case Signal::Type::RadioEnd: return radioFields(event);
    case Signal::Type::Io:
      return fmt::format(R"("register":"{}","value":{})", event.chip->registers[channel].name, event.value);
    case Signal::Type::Part: return partFields(event);
    case Signal::Type::Unmodelled: return fmt::format(R"("feature":"{}")", describe(Feature{low(channel)}));
    case Signal::Type::Schedule:
      return fmt::format(R"("vector":"{}","effect":"{}")", event.chip->vectors[channel].name,
                         kEffectNames[event.value]);
    case Signal::Type::End: break;
  }
  return endFields(event, simulation.mote(event.node));
}

template <class T>
T known(std::optional<T> value) {
  if (!value) throw InputError("the event has a value that is not known");
  return *std::move(value);
}

u8 indexIn(const auto& names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  return known(found == names.end() ? std::nullopt : std::optional(low(found - names.begin())));
}

}  // namespace

std::string_view typeNameOf(const Event& event) {
  switch (event.type) {
    case Signal::Type::Led: return "led";
    case Signal::Type::Uart: return "uart";
    case Signal::Type::Spi: return "spi";
    case Signal::Type::Twi: return "twi";
    case Signal::Type::Reset: return "reset";
    case Signal::Type::Radio:
    case Signal::Type::RadioEnd: return "radio";
    case Signal::Type::Io: return "io";
    case Signal::Type::Part: return "part";
    case Signal::Type::Unmodelled: return "unmodelled";
    case Signal::Type::Schedule: return "schedule";
    case Signal::Type::End: break;
  }
  return "end";
}

std::string toJson(const Event& event, const Simulation& simulation) {
  return fmt::format(R"({{"cycle":{},"node":{},"type":"{}",{}}})", event.cycle, event.node, typeNameOf(event),
                     fieldsOf(event, simulation));
}

std::optional<Event> comparableFromJson(std::string_view line, std::span<const ChipDescription* const> chips) try {
  const auto fields = parseStoredJson(line);
  const u16 node = fields.at("node");
  if (!chips.empty() && node >= chips.size()) throw InputError("the event is of a mote that the run does not have");
  const ChipDescription& chip = chips.empty() ? defaultChip() : *chips[node];
  const auto make = [&](Signal::Type type, u16 channel, u8 value, u8 detail = 0, Bytes air = {}) {
    return Event{
        {fields.at("cycle"), type, channel, value, node, detail, &chip}, std::move(air), fields.value("cut", false)};
  };
  const std::string type = fields.at("type");
  if (type == "led") return make(Signal::Type::Led, indexIn(kLedNames, fields.at("led")), fields.at("on").get<bool>());
  if (type == "uart")
    return make(Signal::Type::Uart, fields.at("port").get<u8>(), fields.at("byte"), fields.value("ninth_bit", false));
  if (type == "spi") return make(Signal::Type::Spi, 0, fields.at("sent"), fields.at("received"));
  if (type == "twi")
    return make(Signal::Type::Twi, 0, fields.value("byte", u8{0}), indexIn(kTwiEventNames, fields.at("event")));
  if (type == "reset") return make(Signal::Type::Reset, 0, indexIn(kResetCauseNames, fields.at("cause")));
  if (type == "radio") return make(Signal::Type::Radio, 0, 0, 0, known(fromHex(fields.at("air").get<std::string>())));
  if (type == "part") return make(Signal::Type::Part, fields.at("index"), 0, 0, toldBy(fields));
  if (type == "io") {
    return make(Signal::Type::Io, known(chip.registerNamed(fields.at("register").get<std::string>())),
                fields.at("value"));
  }
  if (type == "end") return make(Signal::Type::End, 0, indexIn(kEndingNames, fields.at("reason")));
  return std::nullopt;
} catch (const nlohmann::json::exception&) {
  throw InputError("not an event: " + quote(line));
}

}  // namespace micafuzz
