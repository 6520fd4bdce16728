#include "cli/hardware_options.h"

#include "core-avr/input_files.h"
#include "sched/files/mote_names.h"
#include "sched/files/scenario_file.h"
#include "sched/files/stored_file.h"
#include "sched/files/units.h"

#include <fmt/format.h>

namespace micafuzz {
namespace {

SensorValue parseSensor(std::string_view text, const MoteSetup& mote) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) throw InputError(quote(text) + " is not CHANNEL=VALUE, as in 1=677");
  return parseSensorValue(0, text.substr(0, equals), text.substr(equals + 1), mote);
}

void readMemories(const Arguments& arguments, TestCase& test) {
  for (const Memory memory : {Memory::Eeprom, Memory::SerialFlash}) {
    const auto file = arguments.text(std::string(kMemoryNames[static_cast<std::size_t>(memory)]));
    if (!file) continue;
    const std::string contents = readFile(*file);
    std::map<const ChipDescription*, std::vector<Patch>> byChip;
    for (MoteSetup& mote : test.motes) {
      if (memory == Memory::SerialFlash) requireSerialFlash(mote);
      const auto [patches, isNew] = byChip.try_emplace(&mote.chip());
      if (isNew) patches->second = parseMemoryImage(*file, contents, memory, mote.chip());
      std::ranges::copy(patches->second, std::back_inserter(mote.memories));
    }
  }
  if (const auto file = arguments.text("keep")) {
    if (std::filesystem::exists(*file)) parseMemoryFile(*file, readFile(*file), test);
    InputFiles::release(*file);
    const OutputFile writable(*file);  // so that a run is not wasted
  }
}

}  // namespace

void declareBoard(Arguments& arguments) {
  arguments.declare("mcu", "NAME",
                    fmt::format("the chip (default: an ELF file's own, else the board's, else {}); one of {}",
                                defaultChip().name, fmt::join(chipNames(), ", ")));
  arguments.declare("board", fmt::format("{}", fmt::join(kBoardNames, "|")),
                    "what is around the chip; bare is nothing (default: mica2 for the atmega128, else bare)");
  arguments.declare("clock", "FREQUENCY",
                    "of all motes, such as 16MHz (default: the board's, else from .mmcu, else the chip's usual one)");
}

void declareHardware(Arguments& arguments) {
  declareBoard(arguments);
  arguments.declareRepeatable(
      "part", "\"KIND KEY=VALUE...\"",
      "wire a part to the first mote, as in \"24c256 address=0x50\"; `micafuzz parts` lists them");
  arguments.declareRepeatable("adc", "CHANNEL=VALUE",
                              "an analog input of every mote: 1=677 is a reading, 1=1.5V a voltage; also AIN0, AIN1, "
                              "AREF, VCC and an Arduino's A0");
  arguments.declare("fuses", "LIST", "in place of the firmware's, as in low=0xff,high=0xd8; also extended and lock");
  arguments.declare(
      "resets", "auto|fail|restart",
      "what the watchdog and a jump to the reset vector do; auto (default) lets the watchdog restart firmware "
      "that is written for resets");
  arguments.declare("idle-adc", "awaited|always",
                    "when entering Idle mode starts a conversion: always, as on the chip (default), or if only the "
                    "ADC can wake the CPU");
  arguments.declare("eeprom", "FILE", "the EEPROM's contents: Intel HEX, S-records or raw bytes");
  arguments.declare("serial-flash", "FILE", "the same for the mica2's AT45DB041, 264 bytes a page");
}

BoardChoice readBoard(const Arguments& arguments) {
  const BoardKind board{low(arguments.choice("board", {kBoardNames.begin(), kBoardNames.end()}))};
  const auto chip = arguments.get("mcu", [](const std::string& name) { return &chipNamed(trimmed(name)); });
  return {arguments.has("board") ? std::optional(board) : std::nullopt, chip.value_or(nullptr),
          arguments.get("clock", parseClock)};
}

void readMoteOptions(const Arguments& arguments, TestCase& test) {
  if (arguments.has("resets")) {
    test.resets = ResetPolicy{low(arguments.choice("resets", {kResetPolicyNames.begin(), kResetPolicyNames.end()}))};
  }
  if (arguments.has("idle-adc")) {
    test.idleConversion =
        IdleConversion{low(arguments.choice("idle-adc", {kIdleConversionNames.begin(), kIdleConversionNames.end()}))};
  }
  for (MoteSetup& mote : test.motes) {
    const std::vector<SensorValue> values = arguments.all("adc", [&](auto& text) { return parseSensor(text, mote); });
    mote.sensors.insert(mote.sensors.end(), values.begin(), values.end());
    const auto overriddenFuses = [&](std::string_view text) {
      Words words(text);
      return takeFuses(words, mote);
    };
    mote.fuses = arguments.get("fuses", overriddenFuses).value_or(mote.fuses);
  }
  readMemories(arguments, test);
}

void declareKeep(Arguments& arguments) {
  arguments.declareOutput("keep", "FILE",
                          "keep the EEPROM, the flash and the serial flash there from one run to the next");
}

void keepMemories(const Arguments& arguments, const Simulation& simulation) {
  const auto path = arguments.text("keep");
  if (!path) return;
  std::vector<std::vector<Patch>> byNode;
  for (std::size_t node = 0; node < simulation.moteCount(); ++node)
    byNode.push_back(simulation.mote(node).board().memories());
  OutputFile file(*path);
  file.write(formatMemoryFile(byNode));
  file.commit();
}

}  // namespace micafuzz
