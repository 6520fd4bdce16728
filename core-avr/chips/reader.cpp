// Reads a description; docs/chips.md has the format.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <set>

#include "core-avr/chips/texts.h"
#include "core-avr/input.h"

namespace micafuzz {
namespace {

using Words = ChipDescription::Words;
using Role = RegisterInfo::Role;

// clang-format off
constexpr std::array<std::string_view, Unit::Usb + 1> kUnitNames{
    "chip", "cpu", "system", "ports", "external-interrupts", "timer", "timer-interrupts", "usart", "spi", "twi", "adc",
    "comparator", "eeprom", "self-programming", "watchdog", "usi", "usb"};
// clang-format on
constexpr std::array<std::string_view, 4> kCauseNames{"pin", "pin-change", "receiver", "timer"};
constexpr std::array<std::string_view, 3> kFuseByteNames{"low", "high", "extended"};

Words wordsOf(std::string_view line) {
  constexpr std::string_view kBetween = " []";
  line = line.substr(0, line.find('#'));
  Words words;
  for (std::size_t start = 0; (start = line.find_first_not_of(kBetween, start)) != std::string_view::npos;) {
    words.push_back(line.substr(start, line.find_first_of(kBetween, start) - start));
    start += words.back().size();
  }
  return words;
}

u8 indexAmong(std::span<const std::string_view> names, std::string_view word) {
  const auto found = std::ranges::find(names, word);
  if (found == names.end()) throw InputError(quote(word) + " means nothing here");
  return low(found - names.begin());
}

Pin pinIn(std::string_view word) {
  if (word.size() != 3 || word[0] != 'P' || word[1] < 'A' || word[1] >= 'A' + kPortCount || word[2] < '0' ||
      word[2] > '7') {
    throw InputError(quote(word) + " is not a pin");
  }
  return {Port{low(word[1] - 'A')}, low(word[2] - '0')};
}

// A statement replaces an earlier one about the same thing, so all are gathered before any is carried out.
class ChipReader {
 public:
  explicit ChipReader(std::span<const ChipText> texts) : texts_(texts) {}

  ChipDescription read(std::string_view name) {
    chip_.name = name;
    gather(name);
    carryOutAll([&](const Statement& each) { return each.subject.first == Topic::Setting; });
    takeSizes();
    carryOutAll([&](const Statement& each) { return each.subject.first > Topic::Setting && !each.isVector(); });
    carryOutAll(std::mem_fn(&Statement::isVector));
    deriveRoles();
    return std::move(chip_);
  }

 private:
  enum class Topic : u8 { Setting, Register, Port, Fuse, Pin, Vector };
  struct Statement {
    std::pair<Topic, std::string_view> subject;
    Unit unit;
    Words words;
    std::string_view file;

    bool isVector() const { return subject.first == Topic::Vector; }
  };

  void gather(std::string_view name) {
    const auto text = std::ranges::find(texts_, name, &ChipText::name);
    if (text == texts_.end()) throw InputError(quote(name) + " is not a description");
    if (!gathered_.insert(text->name).second) throw InputError(quote(name) + " is taken in twice");
    Unit unit;
    forEachLine(name, text->text, [&](std::string_view line) {
      Words words = wordsOf(line);
      if (words.empty()) return;
      if (line.starts_with('[')) {
        unit = {Unit::Kind{indexAmong(kUnitNames, words[0])}, low(words.size() > 1 ? numberIn(words[1]) : 0)};
      } else if (words.size() < 2) {
        throw InputError(quote(words[0]) + " needs more words");
      } else if (words[0] == "like") {
        std::for_each(words.begin() + 1, words.end(), [&](std::string_view other) { gather(other); });
      } else {
        add({subjectOf(words), unit, std::move(words), text->name});
      }
    });
  }

  static std::pair<Topic, std::string_view> subjectOf(const Words& words) {
    constexpr std::array<std::string_view, 4> kKeywords{"port", "fuse", "pin", "vector"};
    if (words[0][0] <= 'Z') return {Topic::Register, words[0]};
    const auto index = std::ranges::find(kKeywords, words[0]) - kKeywords.begin();
    if (index == std::ssize(kKeywords)) return {Topic::Setting, words[0]};
    return {Topic{low(static_cast<int>(Topic::Port) + index)}, words[1]};
  }

  void add(Statement statement) {
    const Unit scope = statement.subject.first == Topic::Setting ? statement.unit : Unit{};
    const auto [place, isNew] = places_.try_emplace({statement.subject, scope}, statements_.size());
    (isNew ? statements_.emplace_back() : statements_[place->second]) = std::move(statement);
  }

  void carryOutAll(auto isChosen) {
    for (const Statement& each : statements_) {
      try {
        if (isChosen(each)) carryOut(each);
      } catch (const std::exception& error) {
        throw InputError(fmt::format("{}: {} {}: {}", each.file, each.words[0], each.words[1], error.what()));
      }
    }
  }

  void carryOut(const Statement& statement) {
    const Words& words = statement.words;
    switch (statement.subject.first) {
      case Topic::Setting: chip_.settings[{statement.unit, words[0]}] = {words.begin() + 1, words.end()}; break;
      case Topic::Register: return addRegister(statement.unit, words);
      case Topic::Port: return addPort(words);
      case Topic::Fuse: return addFuse(words);
      case Topic::Pin: return addPin(words);
      case Topic::Vector: return addVector(statement.unit, words);
    }
  }

  std::string_view needed(std::string_view key, std::size_t index = 0) const {
    const Words& words = chip_.setting({}, key);
    if (index >= words.size()) throw InputError(fmt::format("{}: {} is missing or too short", chip_.name, key));
    return words[index];
  }

  u32 number(std::string_view key, u32 least, u32 most, std::size_t index = 0) const {
    const std::string_view word = needed(key, index);
    try {
      if (const u32 value = numberIn(word); value >= least && value <= most) return value;
      throw InputError(fmt::format("{} is not from {} to {}", word, least, most));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}: {}", chip_.name, key, error.what()));
    }
  }

  u32 size(std::string_view key, u32 least, u32 most) const {
    const u32 bytes = number(key, least, most);
    if ((bytes & (bytes - 1)) != 0)
      throw InputError(fmt::format("{}: {}: {} is not a power of two", chip_.name, key, bytes));
    return bytes;
  }

  void takeSizes() {
    chip_.title = needed("title");
    for (std::size_t i = 0; i < chip_.signature.size(); ++i) chip_.signature[i] = low(number("signature", 0, 0xFF, i));
    chip_.usualHz = number("clock", 1, ~u32{0});
    chip_.flashBytes = size("flash", kMostFlashPageBytes, kMostFlashBytes);
    chip_.flashPageBytes = size("flash-page", 2, kMostFlashPageBytes);
    chip_.largestBootWords = size("largest-boot-section", 0, chip_.flashBytes) / 2;
    chip_.eepromBytes = low16(size("eeprom", 32, kMostEepromBytes));
    chip_.sramStart = low16(number("sram", SREG + 1, kMostDataBytes - 1));
    chip_.RAMEND = low16(number("sram", chip_.sramStart, kMostDataBytes - 1, 1));
    const auto has = [&](std::string_view name) { return std::ranges::count(chip_.setting({}, "instructions"), name); };
    chip_.instructions = {has("MUL") != 0, has("JMP") != 0, has("ELPM") != 0, has("EIJMP") != 0};
    chip_.registers.resize(chip_.sramStart);
    chip_.vectors.push_back({.name = "RESET", .unit = {}, .flag = {}, .enable = {}});
  }

  // Where two share an address, the first gives it its name.
  RegisterInfo& place(std::string_view name, std::string_view address, Unit unit) {
    if (!chip_.isIo(numberIn(address))) throw InputError("that is not the address of an I/O register");
    RegisterInfo& info = chip_.registers[chip_.addresses[name] = low16(numberIn(address))];
    if (info.name.empty()) info.name = name;
    info.unit = unit;
    return info;
  }

  // NAME ADDRESS [=RESET] [computed] [data] [temp] [latch] [BIT7 ... BIT0]
  void addRegister(Unit unit, const Words& words) {
    RegisterInfo& info = place(words[0], words[1], unit);
    auto word = words.begin() + 2;
    for (; word != words.end(); ++word) {
      if (word->starts_with('=')) {
        info.atReset = low(numberIn(word->substr(1)));
      } else if (*word == "computed") {
        info.reading = Reading::Computed;
      } else if (*word == "data") {
        info.role = Role::Data;
      } else if (*word == "temp") {
        info.usesTemp = true;
      } else if (*word == "latch") {
        info.isLatch = true;
      } else {
        break;
      }
    }
    if (word == words.end()) info.writable = 0xFF;
    forEachBit({word, words.end()}, [&](std::string_view name, u8 mask) {
      (name.starts_with('!') ? info.strobes : info.writable) |= name.starts_with('(') ? u8{0} : mask;
      name = name.substr(name.find_first_not_of("!("));
      name = name.substr(0, name.find(')'));
      if (name != "x" && !chip_.bits.try_emplace(name, Bit{chip_.addressOf(words[0]), mask}).second) {
        throw InputError(quote(name) + " names two bits");
      }
    });
  }

  static void forEachBit(std::span<const std::string_view> names, auto visit) {
    if (!names.empty() && names.size() != 8) throw InputError("there must be eight bits");
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i] != "-") visit(names[i], low(0x80 >> i));
    }
  }

  // port PINx ADDRESS DDRx ADDRESS PORTx ADDRESS PINS
  void addPort(const Words& words) {
    const Port port = pinIn(fmt::format("P{}0", words[1].back())).port;
    const u8 pins = low(numberIn(words.at(7)));
    const auto add = [&](std::size_t index, Role role) {
      RegisterInfo& info = place(words[index], words[index + 1], {Unit::Ports});
      const bool isInput = role == Role::PinLevels;
      info.role = role;
      info.port = port;
      info.reading = isInput ? Reading::Computed : Reading::Stored;
      info.isLatch = !isInput;
      info.writable = isInput ? 0 : pins;
      info.strobes = isInput && !chip_.hasQuirk("pins-do-not-toggle") ? pins : 0;
      return chip_.addressOf(words[index]);
    };
    chip_.ports[port] = {pins, add(1, Role::PinLevels), add(3, Role::Directions), add(5, Role::Outputs)};
  }

  // fuse low|high|extended USUAL BIT7 ... BIT0
  void addFuse(const Words& words) {
    const u8 index = indexAmong(kFuseByteNames, words[1]);
    chip_.usualFuses[index] = low(numberIn(words.at(2)));
    forEachBit({words.begin() + 3, words.end()}, [&](std::string_view name, u8 mask) {
      chip_.fuseBits[name] = {index, mask};
    });
  }

  // pin NAME FUNCTION...
  void addPin(const Words& words) {
    for (const std::string_view function : std::span(words).subspan(2)) {
      if (!chip_.pinFunctions.try_emplace(function, pinIn(words[1])).second) {
        throw InputError(quote(function) + " is on two pins");
      }
    }
  }

  Bit knownBit(std::string_view name) const {
    if (name != "-" && !chip_.bitNamed(name)) throw InputError(quote(name) + " is not a bit");
    return chip_.bitNamed(name);
  }

  // vector NUMBER NAME[/NAME] FLAG ENABLE [level | while-clear] [CAUSE NUMBER] [asynchronous]
  void addVector(Unit unit, const Words& words) {
    const u32 number = numberIn(words[1]);
    if (number >= kMostVectors) throw InputError("there are more vectors than description.h allows");
    chip_.vectors.resize(std::max<std::size_t>(chip_.vectors.size(), number + 1));
    const std::size_t slash = words.at(2).find('/');
    VectorInfo& info = chip_.vectors[number];
    info = {words[2].substr(0, slash), unit, knownBit(words.at(3)), knownBit(words.at(4)), Trigger::Flag};
    if (slash != std::string_view::npos) info.otherName = words[2].substr(slash + 1);
    for (std::size_t i = 5; i < words.size(); ++i) {
      if (words[i] == "level" || words[i] == "while-clear") {
        info.trigger = words[i] == "level" ? Trigger::Level : Trigger::LevelWhenClear;
      } else if (words[i] == "asynchronous") {
        info.isAsynchronous = true;
      } else {
        info.cause = VectorInfo::Cause{indexAmong(kCauseNames, words[i])};
        info.number = low(numberIn(words.at(++i)));
      }
    }
    if (info.cause == VectorInfo::Cause::Receiver) chip_.serialPorts.at(info.number).receive = Vector{low(number)};
  }

  void deriveRoles() {
    std::set<Unit> units;
    for (u16 address = 0; address < chip_.sramStart; ++address) {
      const RegisterInfo& info = chip_.registers[address];
      units.insert(info.unit);
      if (info.name.ends_with('L')) joinHalves(address);
      if (info.unit.kind == Unit::Usart && info.role == Role::Data)
        chip_.serialPorts.at(info.unit.number).UDR = address;
      if (info.unit.kind == Unit::Usart || info.unit.kind == Unit::Usb)
        chip_.serialPorts.at(info.unit.number).exists = true;
    }
    chip_.units.assign(units.begin(), units.end());
    for (const std::string_view channel : chip_.setting({Unit::Adc}, "channels")) {
      chip_.analogChannels |= low16(1U << numberIn(channel));
    }
    // Their bits above the size of flash do not exist.
    if (chip_.instructions.ELPM) chip_.RAMPZ = narrowed("RAMPZ", (chip_.flashBytes - 1) >> 16);
    if (chip_.instructions.EIJMP) chip_.EIND = narrowed("EIND", (chip_.flashWords() - 1) >> 16);
    narrowed("EEARL", chip_.eepromBytes - 1U);
    narrowed("EEARH", (chip_.eepromBytes - 1U) >> 8);
  }

  u16 narrowed(std::string_view name, u32 mask) {
    chip_.registers[chip_.addressOf(name)].writable &= low(mask);
    return chip_.addressOf(name);
  }

  // The datasheets name the halves of one register with L and H.
  void joinHalves(u16 lowByte) {
    std::string name(chip_.registers[lowByte].name);
    name.back() = 'H';
    const u16 highByte = chip_.addressOf(name);
    if (highByte == 0 || chip_.registers[lowByte].unit.kind == Unit::Ports) return;
    for (const u16 half : {lowByte, highByte}) {
      chip_.registers[half].lowByte = lowByte;
      chip_.registers[half].highByte = highByte;
    }
  }

  std::span<const ChipText> texts_;
  std::set<std::string_view> gathered_;
  std::vector<Statement> statements_;
  std::map<std::pair<std::pair<Topic, std::string_view>, Unit>, std::size_t> places_;
  ChipDescription chip_;
};

}  // namespace

u32 numberIn(std::string_view word) {
  const bool isHex = word.starts_with("0x");
  u32 value = 0;
  const auto [end, error] = std::from_chars(word.begin() + (isHex ? 2 : 0), word.end(), value, isHex ? 16 : 10);
  if (error != std::errc{} || end != word.end()) throw InputError(quote(word) + " is not a number");
  return value;
}

ChipDescription readChip(std::string_view name, std::span<const ChipText> texts) {
  return ChipReader(texts).read(name);
}

Words otherNamesIn(const ChipText& chip) {
  Words names;
  forEachLine(chip.name, chip.text, [&](std::string_view line) {
    if (line.starts_with("also ")) names = wordsOf(line.substr(line.find(' ')));
  });
  return names;
}

}  // namespace micafuzz
