// A part that is written in Lua; see docs/parts.md. It has a sandbox of its own, as it answers in the midst of an
// instruction, and also where no specification runs.
#include <fmt/format.h>

#include "devices/parts/catalogue.h"
#include "devices/parts/part.h"
#include "sched/files/units.h"
#include "spec/load.h"
#include "spec/lua_specification.h"

namespace micafuzz {
namespace {

constexpr std::size_t kLongestPartText = 2000;

// The socket of the call in hand, for the natives.
using CurrentSocket = std::shared_ptr<Socket*>;

u8 keyIn(const Socket& socket, const Json& name) {
  return socket.setup.kind->keyNamed(name.get<std::string>()).value();
}

Natives nativesOfPart(const CurrentSocket& current) {
  Natives natives;
  const auto add = [&](const char* name, auto work) {
    natives[name] = [current, work](const Json& in) -> Json {
      if (*current == nullptr) throw InputError("this belongs inside one of the part's functions");
      if constexpr (std::is_void_v<decltype(work(**current, in))>) {
        work(**current, in);
        return nullptr;
      } else {
        return work(**current, in);
      }
    };
  };
  const auto textIn = [](const Json& in) { return in.at(0).get<std::string>().substr(0, kLongestPartText); };
  add("level", [](Socket& socket, const Json& in) { return socket.level(keyIn(socket, in.at(0))); });
  add("drive",
      [](Socket& socket, const Json& in) { socket.drive(keyIn(socket, in.at(0)), Drive{in.at(1).get<u8>()}); });
  add("set_voltage", [](Socket& socket, const Json& in) { socket.setVoltage(keyIn(socket, in.at(0)), in.at(1)); });
  add("number", [](Socket& socket, const Json& in) { return socket.number(keyIn(socket, in.at(0))); });
  add("due_at", [](Socket& socket, const Json& in) { socket.dueAt(in.at(0).is_null() ? kNever : in[0].get<Cycle>()); });
  add("cycles",
      [](Socket& socket, const Json& in) { return parseTime(in.at(0).get<std::string>(), socket.chip.state.clock); });
  add("print", [=](Socket& socket, const Json& in) { socket.tell(textIn(in)); });
  add("complain", [=](Socket& socket, const Json& in) { socket.complain(textIn(in)); });
  add("send", [](Socket& socket, const Json& in) {
    for (const char byte : in.at(0).get_ref<const std::string&>()) socket.sendSerial(low(byte));
  });
  natives["new_seed"] = [](const Json&) { return Json(); };
  addUnknownNameNative(natives);
  return natives;
}

class LuaPart final : public Part {
 public:
  LuaPart(const std::string& name, const std::string& text)
      : current_(std::make_shared<Socket*>()),
        sandbox_(std::make_unique<Sandbox>(
            Sandbox::Setting{"part_entry", [name](std::string_view message) { return inFile(name, message); },
                             nativesOfPart(current_)})),
        declared_(std::make_shared<const Json>(sandbox_->call("load", Json::array({withoutByteOrderMark(text)})))) {}
  LuaPart(const LuaPart& other)
      : current_(other.current_),
        sandbox_(other.sandbox_->fork()),
        declared_(other.declared_),
        calledAt_(other.calledAt_),
        spiOutput_(other.spiOutput_) {}

  const Json& declared() const { return *declared_; }

  std::unique_ptr<Part> clone() const override { return std::make_unique<LuaPart>(*this); }
  void powerOn(Socket& socket) override { call(socket, "power_on"); }
  void pinsChanged(Socket& socket) override {
    if (declared_->at("has_pins")) call(socket, "pins_changed");
  }
  void keyChanged(Socket& socket, u8 key) override { call(socket, "key_changed", socket.setup.kind->keys[key].name); }
  void onDue(Socket& socket) override { call(socket, "due"); }

  void spiSelected(Socket& socket, bool isSelected) override {
    spiOutput_ = byteIn(call(socket, "spi_select", isSelected));
  }
  u8 spiOutput(const Socket& /*socket*/) const override { return spiOutput_; }
  void spiInput(Socket& socket, u8 byte) override { spiOutput_ = byteIn(call(socket, "spi_byte", byte)); }
  bool twiAddressed(Socket& socket, u8 /*address*/, bool isRead) override {
    return call(socket, "twi_start", isRead) != false;
  }
  bool twiInput(Socket& socket, u8 byte) override { return call(socket, "twi_write", byte) != false; }
  u8 twiOutput(Socket& socket) override { return byteIn(call(socket, "twi_read")); }
  void twiEnded(Socket& socket, bool isStop) override {
    if (isStop) call(socket, "twi_stop");
  }
  void serialInput(Socket& socket, u8 byte) override { call(socket, "serial_byte", byte); }

  std::optional<PartValue> read(const Socket& socket, u8 key) const override {
    if (socket.setup.kind->keys[key].type != PartKey::Shown) return std::nullopt;
    const Json value = sandbox_->fork()->call("shown", Json::array({socket.setup.kind->keys[key].name}));
    if (value.is_number()) return value.get<double>();
    return value.is_string() ? PartValue(value.get<std::string>()) : PartValue(value == true);
  }

 private:
  static u8 byteIn(const Json& value) { return value.is_number() ? value.get<u8>() : 0xFF; }

  Json call(Socket& socket, const char* hook, Json argument = nullptr) {
    constexpr Cycle kFuelForCycle = 1000;
    const Cycle elapsed = socket.now - std::min(socket.now, std::exchange(calledAt_, socket.now));
    *current_ = &socket;
    Json result;
    try {
      result = sandbox_->call("call", {hook, socket.now, std::move(argument)},
                              static_cast<i64>(std::min<Cycle>(elapsed * kFuelForCycle, Sandbox::kMostFuel)));
    } catch (const std::exception&) {
      socket.throwLater(std::current_exception());
    }
    *current_ = nullptr;
    return result;
  }

  CurrentSocket current_;
  std::unique_ptr<Sandbox> sandbox_;
  std::shared_ptr<const Json> declared_;
  Cycle calledAt_ = 0;
  u8 spiOutput_ = 0xFF;
};

PartKey keyFrom(const Json& declared) {
  static const std::map<std::string, PartKey::Type> kTypes{
      {"inputs", PartKey::Input},  {"outputs", PartKey::Output}, {"open_drains", PartKey::Shared},
      {"analog", PartKey::Analog}, {"number", PartKey::Decimal}, {"switch", PartKey::Switch},
      {"shown", PartKey::Shown}};
  PartKey key{declared.at("name"), kTypes.at(declared.at("type")), declared.at("meaning")};
  if (!key.isNumber()) return key;
  key.fallback = declared.at("default");
  key.least = declared.at("least");
  key.most = declared.at("most");
  key.change = declared.at("is_varied") ? PartKey::Varied : PartKey::Settable;
  return key;
}

}  // namespace

SharedPartKind loadPartKind(std::string name, std::string text) {
  checkLuaText(name, text);
  const LuaPart prototype(name, text);
  const Json& declared = prototype.declared();
  std::vector<PartKey> keys;
  for (const Json& each : declared.at("keys")) keys.push_back(keyFrom(each));
  if (declared.contains("twi")) keys = withTwiKeys(keys, fmt::format("0x{:02x}", declared["twi"].get<int>()));
  if (declared.contains("spi")) {
    keys = withSpiKeys(keys);
    keys.push_back({"mode", PartKey::Whole, "of the SPI", declared["spi"].dump(), 0, 3});
  }
  if (declared.contains("serial")) {
    keys.push_back({"rx", PartKey::Input, "the serial line to it", "TXD0"});
    keys.push_back({"tx", PartKey::Output, "the serial line from it", "RXD0"});
    keys.push_back({"baud", PartKey::Whole, "with 8 data bits and no parity", declared["serial"].dump(), 1, 2e6});
  }
  if (keys.size() > kMostPartKeys)
    throw InputError(fmt::format("{}: more than the limit of {} keys", name, kMostPartKeys));
  const auto make = [](const PartSetup& setup) {
    return std::make_unique<LuaPart>(setup.kind->name, setup.kind->source);
  };
  return std::make_shared<const PartKind>(PartKind{.name = std::move(name),
                                                   .meaning = declared.at("meaning"),
                                                   .keys = std::move(keys),
                                                   .make = make,
                                                   .source = std::move(text)});
}

}  // namespace micafuzz
