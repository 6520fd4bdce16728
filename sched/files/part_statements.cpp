#include "sched/files/part_statements.h"

#include <fmt/format.h>

#include <boost/algorithm/string.hpp>

#include "core-avr/input_files.h"
#include "sched/files/mote_names.h"
#include "sched/files/part_files.h"
#include "sched/files/part_names.h"
#include "sched/files/units.h"

namespace micafuzz {
namespace {

struct Assignment {
  std::string key, value;
};

void checkQuotes(std::string_view text) {
  for (const std::string_view mark : {"'", "\u2018", "\u201C", "\u201E"}) {
    if (text.starts_with(mark)) throw InputError(printable(text) + " must have straight double quotes, or none");
  }
}

// Blanks may stand around the sign, between a number and its unit, and between a date and its time.
Assignment takeAssignment(Words& words) {
  std::string text = words.take("KEY=VALUE");
  if (text.find('=') == std::string::npos && words.peek().starts_with('=')) text += words.take("the value");
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) {
    const bool followsComma = std::isdigit(low(text.front())) != 0;
    throw InputError(quote(text) + " is not KEY=VALUE" + (followsComma ? "; write numbers with a decimal point" : ""));
  }
  Assignment result{boost::to_lower_copy(text.substr(0, equals)), text.substr(equals + 1)};
  if (result.value.empty()) result.value = words.take("the value of " + quote(result.key));
  if (isTimeUnit(words.peek()) || isFrequencyUnit(words.peek())) result.value += words.take("the unit");
  if (words.nextIsNumber() && boost::contains(words.peek(), ":")) result.value += ' ' + words.take("the time of day");
  checkQuotes(result.value);
  return result;
}

std::string quotedIfNeeded(const std::string& text) {
  if (text.find('"') != std::string::npos || printable(text) != text)
    throw InputError(quote(text) + " cannot be stored");
  return text.find_first_of(" \t,;#") == std::string::npos ? text : '"' + text + '"';
}

// Also by what the chip's own units do with it. A USI stands in for the SPI and the TWI.
Pin parsePartPin(std::string_view text, const MoteSetup& mote) {
  const McuLayout& at = layoutOf(mote.chip());
  std::map<std::string, Pin> pins;
  if (at.usi.USICR != 0)
    pins = {{"SCK", at.usi.USCK}, {"MOSI", at.usi.DO}, {"MISO", at.usi.DI}, {"SCL", at.usi.USCK}, {"SDA", at.usi.DI}};
  if (at.spi.SPCR != 0)
    pins.insert({{"SS", at.spi.SS}, {"SCK", at.spi.SCK}, {"MOSI", at.spi.MOSI}, {"MISO", at.spi.MISO}});
  if (at.twi.TWCR != 0) pins.insert({{"SCL", at.twi.pins[0]}, {"SDA", at.twi.pins[1]}});
  for (const u8 port : at.usartNumbers)
    pins.insert({{fmt::format("TXD{}", port), at.usarts[port].TXD}, {fmt::format("RXD{}", port), at.usarts[port].RXD}});
  const auto found = pins.find(boost::to_upper_copy(std::string(text)));
  return found != pins.end() ? found->second : parsePin(text, mote);
}

std::string freeName(const std::string& wanted, const MoteSetup& mote) {
  const auto isTaken = [&](const std::string& name) {
    return std::ranges::any_of(mote.parts, [&](const SharedPart& part) { return boost::iequals(part->name, name); });
  };
  std::string name = wanted;
  for (unsigned number = 2; isTaken(name); ++number) name = fmt::format("{}-{}", wanted, number);
  return name;
}

bool isPlainLetter(char letter) { return std::isalnum(low(letter)) != 0 || letter == '_' || letter == '-'; }

std::string titleOf(const PartSetup& part, std::size_t key) { return part.name + "'s " + part.kind->keys[key].name; }

// Lines that let go may be shared, and so may inputs.
void checkPins(const PartSetup& part, const PartSetup& other) {
  for (std::size_t ours = 0; ours < part.settings.size(); ++ours) {
    for (std::size_t theirs = 0; theirs < (&part == &other ? ours : other.settings.size()); ++theirs) {
      const std::optional<Pin> pin = part.settings[ours].pin;
      const PartKey& one = part.kind->keys[ours];
      const PartKey& another = other.kind->keys[theirs];
      const std::string both = fmt::format("{} and {}", titleOf(other, theirs), titleOf(part, ours));
      if (one.type == PartKey::Analog && another.type == PartKey::Analog &&
          part.settings[ours].number == other.settings[theirs].number)
        throw InputError("two outputs on one analog input: " + both);
      if (!pin || pin != other.settings[theirs].pin) continue;
      if (one.isDriven() && another.isDriven() && (one.type == PartKey::Output || another.type == PartKey::Output))
        throw InputError(fmt::format("two outputs on {}: {}", pin->name(), both));
      if (&part == &other && one.isDriven() && another.isDriven())
        throw InputError(fmt::format("{} are both on {}", both, pin->name()));
    }
  }
}

void checkAddresses(const PartSetup& part, const PartSetup& other) {
  const auto busOf = [](const PartSetup& each) -> std::optional<std::pair<std::optional<Pin>, double>> {
    const std::optional<u8> sda = each.kind->keyNamed("sda");
    const std::optional<u8> address = each.kind->keyNamed("address");
    if (!sda || !address) return std::nullopt;
    return std::pair(each.settings[*sda].pin, each.settings[*address].number);
  };
  const auto ours = busOf(part);
  const auto theirs = busOf(other);
  if (!ours || !theirs || ours->first != theirs->first) return;
  const double first = std::max(ours->second, theirs->second);
  if (first < std::min(ours->second + part.kind->twiAddresses, theirs->second + other.kind->twiAddresses))
    throw InputError(fmt::format("{} and {} both answer to 0x{:02x}", other.name, part.name, static_cast<int>(first)));
}

// Completes the settings from their texts.
void wire(PartSetup part, Clock clock, MoteSetup& mote) {
  if (mote.parts.size() == kMostParts)
    throw InputError(fmt::format("more than the limit of {} parts on a mote", kMostParts));
  for (std::size_t index = 0; index < part.settings.size(); ++index) {
    const PartKey& key = part.kind->keys[index];
    PartSetup::Setting& setting = part.settings[index];
    if (setting.text.empty() && !key.fallback && key.type != PartKey::Shown)
      throw InputError(fmt::format("{} needs {}= ({})", part.name, key.name, printable(key.meaning)));
    const std::string text = setting.text.empty() ? key.fallback.value_or("") : setting.text;
    if (text.empty()) continue;
    try {
      if (key.isPin()) setting.pin = parsePartPin(text, mote);
      if (key.type == PartKey::Analog) setting.number = parseAnalogInput(text, mote);
      if (key.isNumber()) setting.number = parsePartNumber(key, text, clock);
    } catch (const InputError& error) {
      if (boost::starts_with(error.what(), key.name + " must"))
        throw InputError(fmt::format("{}'s {} ({})", part.name, error.what(), printable(key.meaning)));
      throw InputError(fmt::format("{}: {}", titleOf(part, index), error.what()));
    }
    if (key.name == "page" && part.contents && !std::has_single_bit(static_cast<u64>(setting.number)))
      throw InputError(titleOf(part, index) + " must be a power of two");
  }
  checkPins(part, part);
  for (const SharedPart& other : mote.parts) {
    checkPins(part, *other);
    checkAddresses(part, *other);
  }
  mote.parts.emplace_back(std::move(part));
}

class PartReader {
 public:
  PartReader(std::size_t node, const PartSources& sources, const MoteSetup& mote) : sources_(sources), mote_(mote) {
    if (sources.attachments == nullptr) return;
    const auto found = sources.attachments->find({node, mote.parts.size()});
    if (found != sources.attachments->end()) attachment_ = &found->second;
  }

  PartSetup read(Words& words) {
    const std::string kind = words.take("the kind of part");
    checkQuotes(kind);
    part_.kind = boost::iends_with(kind, ".lua") ? kindInLua(kind) : builtInPartKind(kind);
    part_.statement = quotedIfNeeded(kind);
    std::string name = std::filesystem::path(part_.kind->name).stem();
    std::ranges::replace_if(name, std::not_fn(isPlainLetter), '-');
    part_.name = freeName(name, mote_);
    part_.settings.resize(part_.kind->keys.size());
    if (part_.kind->memoryBytes > 0)
      part_.contents = std::make_shared<SparseMemory>(part_.kind->memoryBytes, part_.kind->blank);
    while (!words.atEnd()) take(takeAssignment(words));
    return std::move(part_);
  }

 private:
  std::filesystem::path pathOf(const std::string& name) const {
    if (!sources_.folder) throw InputError("the case does not hold " + quote(name));
    return *sources_.folder / name;
  }

  SharedPartKind kindInLua(const std::string& name) const {
    if (sources_.lua.part == nullptr) throw InputError("a part in Lua cannot be used here");
    return sources_.lua.part(name, attachment_ != nullptr ? attachment_->source : readFile(pathOf(name)));
  }

  void take(const Assignment& given) {
    const auto& [name, value] = given;
    if (name == "name") {
      if (!std::ranges::all_of(value, isPlainLetter)) throw InputError("a part's name has letters, digits, _ and -");
      if (freeName(value, mote_) != value) throw InputError("another part has the name " + value);
      part_.name = value;
    } else if (name == "strict") {
      const bool isStrict = parsePartNumber({name, PartKey::Switch, ""}, value, {}) != 0;
      part_.strictness = isStrict ? PartSetup::Strictness::Fails : PartSetup::Strictness::Tells;
    } else if (!takeKey(parsePartKey(name, part_), value)) {
      return;
    }
    part_.statement += fmt::format(" {}={}", name, quotedIfNeeded(value));
  }

  // Says whether a case keeps it. One that is passed around must write no files.
  bool takeKey(u8 index, const std::string& value) {
    const PartKey& key = part_.kind->keys[index];
    std::string& text = part_.settings[index].text;
    if (key.type == PartKey::Shown) throw InputError(key.name + " can only be read");
    if (!text.empty()) throw InputError(key.name + " is given twice");
    text = key.type == PartKey::Saved ? pathOf(value).string() : value;
    if (key.type == PartKey::Contents) {
      part_.contents =
          attachment_ != nullptr ? contentsOf(*attachment_, *part_.kind) : readPartContents(pathOf(value), *part_.kind);
      if (attachment_ == nullptr) part_.startsFrom = resolved(pathOf(value));
    }
    return key.type != PartKey::Saved;
  }

  const PartSources& sources_;
  const MoteSetup& mote_;
  const PartAttachment* attachment_ = nullptr;
  PartSetup part_;
};

void connectWire(PartSetup& near, std::size_t node, TestCase& test) {
  const PartKind& kind = *near.kind;
  const auto keyOf = [&](const std::string& name) { return kind.keyNamed(name).value(); };
  const auto to = static_cast<std::size_t>(near.settings[keyOf("to")].number);
  if (to == node || to >= test.motes.size())
    throw InputError(fmt::format("{} of mote {} must go to another mote, and the run has {}", near.name, node,
                                 counted(test.motes.size(), "mote")));
  PartSetup far{near.kind, freeName(near.name, test.motes[to]), std::vector<PartSetup::Setting>(kind.keys.size()),
                near.strictness};
  far.cable = near.cable ^ 1;
  far.settings[keyOf("to")].text = std::to_string(node);
  for (const auto& [ours, theirs] : {std::pair("out", "in"), {"in", "out"}}) {
    const u8 farKey = keyOf(std::string("far-") + theirs);
    const std::string& text = far.settings[keyOf(theirs)].text = near.settings[farKey].text;
    const bool hasFarPin = !text.empty() || !kind.keys[farKey].fallback->empty();
    if (near.settings[keyOf(ours)].pin.has_value() != hasFarPin)
      throw InputError(fmt::format("{} needs both {}= and far-{}=, or neither", near.name, ours, theirs));
  }
  if (!near.settings[keyOf("out")].pin && !near.settings[keyOf("in")].pin)
    throw InputError(near.name + " needs out= and far-in=, or in= and far-out=");
  wire(std::move(far), test.clock, test.motes[to]);
}

}  // namespace

void addPart(Words& words, std::size_t node, const PartSources& sources, TestCase& test) {
  wire(PartReader(node, sources, test.motes[node]).read(words), test.clock, test.motes[node]);
}

void addPartChanges(Words& words, Clock clock, MoteSetup& mote) {
  const Cycle time = words.takeTime(clock);
  const std::string part = words.take("the part");
  do {
    const auto [key, value] = takeAssignment(words);
    mote.partChanges.push_back(parsePartChange(time, part, key, value, mote, clock));
  } while (!words.atEnd());
}

void connectWires(TestCase& test) {
  u32 cables = 0;
  for (std::size_t node = 0; node < test.motes.size(); ++node) {
    for (std::size_t index = 0; index < test.motes[node].parts.size(); ++index) {
      PartSetup part = *test.motes[node].parts[index];
      if (part.cable != 0 || std::ranges::count(part.kind->keys, PartKey::FarPin, &PartKey::type) == 0) continue;
      part.cable = 2 * ++cables;
      connectWire(part, node, test);
      test.motes[node].parts[index] = SharedPart(std::move(part));
    }
  }
}

void checkInputsAgainstParts(const MoteSetup& mote) {
  const McuLayout& layout = layoutOf(mote.chip());
  for (const SharedPart& part : mote.parts) {
    for (std::size_t key = 0; key < part->settings.size(); ++key) {
      const PartKey::Type type = part->kind->keys[key].type;
      const PartSetup::Setting& setting = part->settings[key];
      if (type == PartKey::Analog && std::ranges::count(mote.sensors, low(setting.number), &SensorValue::channel) > 0)
        throw InputError(fmt::format("two outputs on one analog input: {} and `adc`", titleOf(*part, key)));
      if (!setting.pin || (type != PartKey::Output && type != PartKey::Shared)) continue;
      const auto receives = [&](u8 port) { return layout.usarts[port].RXD == setting.pin && !mote.uart[port].empty(); };
      if (std::ranges::count(mote.pins, *setting.pin, &PinChange::pin) > 0 ||
          (type == PartKey::Output && std::ranges::any_of(layout.usartNumbers, receives)))
        throw InputError(
            fmt::format("two outputs on {}: {} and the scenario", setting.pin->name(), titleOf(*part, key)));
    }
  }
}

std::string formatParts(const MoteSetup& mote) {
  std::string text;
  for (const SharedPart& part : mote.parts) {
    if (!part->statement.empty()) text += fmt::format("part {}\n", part->statement);
  }
  for (const PartChange& change : mote.partChanges)
    text += fmt::format("set {} {}\n", change.time, formatPartChange(change, mote));
  return text;
}

}  // namespace micafuzz
