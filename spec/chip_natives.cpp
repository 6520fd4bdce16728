#include "spec/chip_natives.h"

#include "core-avr/input.h"
#include "devices/signal.h"
#include "sched/files/mote_names.h"
#include "sched/files/nearest_names.h"
#include "sched/files/part_names.h"
#include "sched/files/units.h"
#include "trace/wide_registers.h"

namespace micafuzz {
namespace {

using Chips = std::vector<const ChipDescription*>;

[[noreturn]] void refuseName(const std::string& name, std::string_view what, const auto& table) {
  std::vector<std::string> names;
  for (const auto& each : table) {
    if (!each.name.empty()) names.emplace_back(each.name);
  }
  throw InputError(unknownName(name, what, names));
}

// Counts, the timers' flags, received data and the CPU's own are worked out when they are read.
bool changesUnseen(const RegisterInfo& info) {
  const Unit::Kind kind = info.unit.kind;
  const bool isTold = kind == Unit::Ports || kind == Unit::Adc || kind == Unit::Eeprom || kind == Unit::Watchdog ||
                      (kind == Unit::Spi && info.role != RegisterInfo::Role::Data);
  return info.reading == Reading::Computed && !isTold;
}

Json findVector(const Chips& chips, const std::string& name) {
  for (const ChipDescription* chip : chips) {
    if (const std::optional<Vector> vector = chip->vectorNamed(name)) return chip->vectors[*vector].name;
  }
  refuseName(name, "a vector", chips.front()->vectors);
}

Json findRegister(const Chips& chips, const std::string& name) {
  for (const ChipDescription* chip : chips) {
    const std::optional<u16> address = chip->registerNamed(name);
    if (!address) continue;
    const RegisterInfo& info = chip->registers[*address];
    return {{"address", *address},
            {"name", info.name},
            {"is_cpu", info.unit.kind == Unit::Cpu},
            {"is_pins", info.role == RegisterInfo::Role::PinLevels},
            {"changes_unseen", changesUnseen(info)}};
  }
  refuseName(name, "a register", chips.front()->registers);
}

// A board without LEDs of its own takes any name, and none is ever lit.
Json describeHardware(const ChipDescription& chip, const BoardDescription& board) {
  Json leds = Json::object();
  for (std::size_t led = 0; led < kLedNames.size(); ++led) {
    if (board.leds.empty() || std::ranges::count(board.leds, led) != 0) leds[std::string(kLedNames[led])] = led;
  }
  Json uarts = Json::object();
  for (unsigned port = 0; port < kMostSerialPorts; ++port) {
    if (chip.serialPorts[port].exists) uarts["uart" + std::to_string(port)] = port;
  }
  return {{"sram_start", chip.sramStart},
          {"sram_bytes", chip.RAMEND + 1 - chip.sramStart},
          {"return_bytes", chip.returnAddressBytes()},
          {"leds", leds},
          {"uarts", uarts}};
}

}  // namespace

void addChipNatives(Natives& natives, const TestCase& test) {
  Chips chips;
  Json hardware = Json::array();
  for (const MoteSetup& mote : test.motes) {
    chips.push_back(mote.image->chip);
    hardware.push_back(describeHardware(*chips.back(), descriptionOf(mote.board)));
  }
  if (chips.empty()) {  // a model is explored without firmware
    chips.push_back(&defaultChip());
    hardware.push_back(describeHardware(defaultChip(), descriptionOf(BoardKind::Bare)));
  }
  natives["cycles"] = [clock = test.clock](const Json& in) -> Json {
    return parseTime(in.at(0).get<std::string>(), clock);
  };
  natives["hardware"] = [=](const Json& in) { return hardware.at(in.at(0).get<std::size_t>()); };
  // Without their inputs, which may be many.
  const auto motes = std::make_shared<std::vector<MoteSetup>>(test.motes.size());
  for (std::size_t node = 0; node < motes->size(); ++node) {
    const MoteSetup& given = test.motes[node];
    std::tie((*motes)[node].image, (*motes)[node].board, (*motes)[node].parts) =
        std::tie(given.image, given.board, given.parts);
  }
  natives["pin"] = [=](const Json& in) -> Json {
    const Pin pin = parsePin(in.at(1).get<std::string>(), motes->at(in.at(0)));
    return {{"port", low(pin.port)}, {"number", pin.number}, {"name", pin.name()}};
  };
  natives["part_name"] = [=](const Json& in) -> Json {
    const MoteSetup& mote = motes->at(in.at(0));
    return mote.parts[parsePartName(in.at(1).get<std::string>(), mote)]->name;
  };
  // Without a node, these two are of the first chip that has the name.
  natives["vector"] = [=](const Json& in) { return findVector(chips, in.at(0)); };
  natives["register"] = [=](const Json& in) {
    return findRegister(in.size() > 1 ? Chips{chips.at(in[1])} : chips, in.at(0));
  };
  natives["halves"] = [=](const Json& in) {
    const ChipDescription& chip = *chips.at(in.at(1));
    const RegisterInfo* half = wideRegisterNamed(chip, in.at(0).get<std::string>());
    return half != nullptr ? Json::array({chip.registers[half->lowByte].name, chip.registers[half->highByte].name})
                           : Json();
  };
}

}  // namespace micafuzz
