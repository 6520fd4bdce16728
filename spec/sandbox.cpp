#include "spec/sandbox.h"

#include <fmt/format.h>

#include <chrono>
#include <lua.hpp>

#include "core-avr/input.h"
#include "sched/cancellation.h"
#include "spec/library_fuel.h"
#include "spec/lua_json.h"
#include "spec/repeatability.h"
#include "spec/runtime_source.h"

namespace micafuzz {

// Lua is the build that was compiled as C++, so its errors unwind our frames. It is never closed: the heap goes whole.
class Sandbox::Machine {
 public:
  Machine() : lua_(lua_newstate(reallocate, this)) {
    *static_cast<Machine**>(lua_getextraspace(lua_)) = this;
    withholdWeakTables(lua_);
    for (const auto& [library, open] : std::to_array<luaL_Reg>({{LUA_GNAME, luaopen_base},
                                                                {LUA_COLIBNAME, luaopen_coroutine},
                                                                {LUA_DBLIBNAME, luaopen_debug},
                                                                {LUA_MATHLIBNAME, luaopen_math},
                                                                {LUA_STRLIBNAME, luaopen_string},
                                                                {LUA_TABLIBNAME, luaopen_table},
                                                                {LUA_UTF8LIBNAME, luaopen_utf8}})) {
      luaL_requiref(lua_, library, open, 1);
    }
    chargeLibraryCalls(lua_, burn, kMostFuel + 2 * kOverdraft);
    hideAddressesInFormats(lua_);
    lua_register(lua_, "is_halted", isHalted);
    lua_register(lua_, "require", require);
    lua_register(lua_, "call_native", callNative);
    lua_settop(lua_, 0);
    lua_sethook(lua_, tick, LUA_MASKCOUNT, kFuelAtOnce);
  }

  Json call(const char* entry, const Json& arguments) {
    Call call{entry, arguments};
    lua_settop(lua_, 0);
    lua_pushcfunction(lua_, locate);
    lua_pushcfunction(lua_, enter);
    lua_pushlightuserdata(lua_, &call);
    spent_ = {};
    const int status = lua_pcall(lua_, 1, 0, 1);
    if (halt_ != Halt::None) reportHalt(status);
    // Any other error object only cuts the call short.
    if (status != LUA_OK && lua_type(lua_, -1) == LUA_TSTRING) throw InputError(explained(lua_tostring(lua_, -1)));
    return std::move(call.result);
  }

  LuaHeap heap;
  Sandbox* tenant = nullptr;

 private:
  using WallClock = std::chrono::steady_clock;
  enum class Halt : u8 { None, OutOfFuel, TooSlow, Cancelled };

  static constexpr int kFuelAtOnce = 100;
  static constexpr i64 kOverdraft = 1'000'000;            // so that the library still serves those who word the error
  static constexpr std::size_t kStringBytesPerFuel = 64;  // for copying them
  // For the instructions that take long by themselves, such as a comparison of huge strings.
  static constexpr std::chrono::seconds kLongestCall{10};

  struct Call {
    const char* entry;
    const Json& arguments;
    Json result{};
  };

  static Machine& of(lua_State* lua) { return **static_cast<Machine**>(lua_getextraspace(lua)); }

  std::string explained(std::string message) const {
    constexpr std::size_t kLongestMessage = 1000;
    message.resize(std::min(message.size(), kLongestMessage));
    if (message.ends_with("not enough memory")) message += fmt::format("; the limit is {} MiB", LuaHeap::kBytes >> 20);
    return tenant->setting_->inFile(message);
  }

  static int require(lua_State* lua) {
    luaL_requiref(
        lua, luaL_checkstring(lua, 1),
        [](lua_State* inner) {
          const std::string name = lua_tostring(inner, 1);
          const std::string_view source = runtimeSource(name);
          if (luaL_loadbufferx(inner, source.data(), source.size(), ("=" + name).c_str(), "t") != LUA_OK)
            lua_error(inner);
          lua_call(inner, 0, 1);
          return 1;
        },
        0);
    return 1;
  }

  static void pushEntry(lua_State* lua, const char* entry) {
    lua_pushcfunction(lua, require);
    lua_pushstring(lua, of(lua).tenant->setting_->module);
    lua_call(lua, 1, 1);
    lua_getfield(lua, -1, entry);
  }

  static int protect(lua_State* lua, auto work) {
    try {
      return work();
    } catch (const Cancelled&) {
      return halt(lua, Halt::Cancelled);
    } catch (const Json::exception&) {
      lua_pushliteral(lua, "a value has the wrong type");
    } catch (const std::exception& error) {
      lua_pushstring(lua, error.what());
    }
    return lua_error(lua);
  }

  static int enter(lua_State* lua) {
    Call& call = *static_cast<Call*>(lua_touserdata(lua, 1));
    pushEntry(lua, call.entry);
    for (const Json& argument : call.arguments) pushJson(lua, argument);
    lua_call(lua, static_cast<int>(call.arguments.size()), 1);
    return protect(lua, [&] {
      call.result = jsonAt(lua, -1);
      return 0;
    });
  }

  static int locate(lua_State* lua) {
    pushEntry(lua, "locate");
    lua_pushvalue(lua, 1);
    lua_call(lua, 1, 1);
    return 1;
  }

  static int callNative(lua_State* lua) {
    return protect(lua, [&] {
      const Natives& natives = of(lua).tenant->setting_->natives;
      const auto native = natives.find(std::string_view(luaL_checkstring(lua, 1)));
      if (native == natives.end()) throw InputError("this works only while the firmware runs");
      Json arguments = Json::array();
      for (int index = 2; index <= lua_gettop(lua); ++index) arguments.push_back(jsonAt(lua, index));
      pushJson(lua, native->second(arguments));
      return 1;
    });
  }

  // Short strings are shared, so whether one is made anew depends on the collector.
  static void* reallocate(void* machine, void* block, std::size_t oldSize, std::size_t newSize) {
    constexpr std::size_t kLongestShared = 128;
    Machine& self = *static_cast<Machine*>(machine);
    if (block == nullptr && oldSize == LUA_TSTRING && newSize > kLongestShared)
      self.tenant->fuel_ -= static_cast<i64>(newSize / kStringBytesPerFuel);
    return LuaHeap::reallocate(&self.heap, block, oldSize, newSize);
  }

  static void burn(lua_State* lua, i64 amount) {
    i64& fuel = of(lua).tenant->fuel_;
    if ((fuel -= amount) < -kOverdraft) halt(lua, Halt::OutOfFuel);
  }

  static void tick(lua_State* lua, lua_Debug* /*event*/) {
    Machine& self = of(lua);
    if (self.halt_ != Halt::None || (self.tenant->fuel_ -= kFuelAtOnce) < 0) halt(lua, Halt::OutOfFuel);
    const WallClock::duration passed = WallClock::now() - self.lookedAt_;
    if (passed < std::chrono::milliseconds(1)) return;
    self.lookedAt_ += passed;
    // A process that was suspended is not to blame for that.
    self.spent_ += std::min<WallClock::duration>(passed, std::chrono::seconds(1));
    if (self.spent_ > kLongestCall) halt(lua, Halt::TooSlow);
    if (CancellationScope::isAnyDue()) halt(lua, Halt::Cancelled);
  }

  // From then on every instruction fails, so that pcall cannot go on. The first reason stands.
  static int halt(lua_State* lua, Halt reason) {
    Machine& self = of(lua);
    if (self.halt_ == Halt::None) {
      self.halt_ = reason;
      self.haltLine_ = usersLine(lua);
    }
    self.tenant->fuel_ = 0;
    lua_sethook(lua, tick, LUA_MASKCOUNT, 1);
    return luaL_error(lua, "%s", self.haltText().c_str());
  }

  // 0 if only the runtime is at work.
  static int usersLine(lua_State* lua) {
    constexpr int kDeepestLook = 200;
    lua_Debug frame{};
    for (int level = 0; level < kDeepestLook && lua_getstack(lua, level, &frame) != 0; ++level) {
      lua_getinfo(lua, "Sl", &frame);
      if (std::string_view(frame.source) == "=spec") return frame.currentline;
    }
    return 0;
  }

  static int isHalted(lua_State* lua) {
    lua_pushboolean(lua, of(lua).halt_ != Halt::None);
    return 1;
  }

  std::string haltText() const {
    if (halt_ == Halt::TooSlow)
      return fmt::format("one event took more than the limit of {} seconds", kLongestCall.count());
    return fmt::format(
        "the specification has used up its time ({} million instructions at once); does it loop for ever, or work on "
        "huge data?",
        kMostFuel / 1'000'000);
  }

  // Outside the user's code, Lua's error has the line of the declaration in hand.
  [[noreturn]] void reportHalt(int status) {
    const std::string cause = haltText();
    lua_sethook(lua_, tick, LUA_MASKCOUNT, kFuelAtOnce);
    if (std::exchange(halt_, Halt::None) == Halt::Cancelled) throw Cancelled();
    if (haltLine_ > 0) throw InputError(explained(fmt::format("spec:{}: {}", haltLine_, cause)));
    const std::string error = status != LUA_OK && lua_type(lua_, -1) == LUA_TSTRING ? lua_tostring(lua_, -1) : "";
    throw InputError(explained(error.ends_with(cause) ? error : cause));
  }

  lua_State* lua_;
  Halt halt_ = Halt::None;
  int haltLine_ = 0;
  WallClock::time_point lookedAt_ = WallClock::now();
  WallClock::duration spent_{};  // in the call in hand
};

std::string inFile(std::string_view name, std::string_view message) {
  return message.starts_with("spec:") ? fmt::format("{}{}", name, message.substr(4))
                                      : fmt::format("{}: {}", name, message);
}

Sandbox::Sandbox(Setting setting)
    : setting_(std::make_shared<const Setting>(std::move(setting))), saved_{std::make_shared<Machine>(), {}} {
  saved_.machine->tenant = this;
}

Sandbox::Sandbox(std::shared_ptr<const Setting> setting, const Snapshot& snapshot)
    : setting_(std::move(setting)), saved_(snapshot), fuel_(snapshot.fuel), isSaved_(true) {}

std::unique_ptr<Sandbox> Sandbox::fork() { return std::unique_ptr<Sandbox>(new Sandbox(setting_, snapshot())); }

Sandbox::~Sandbox() {
  if (saved_.machine->tenant == this) saved_.machine->tenant = nullptr;
}

void Sandbox::moveIn() {
  Machine& machine = *saved_.machine;
  if (machine.tenant == this) return;
  if (machine.tenant != nullptr) machine.tenant->snapshot();
  machine.heap.restore(saved_.image);
  machine.tenant = this;
}

Json Sandbox::call(const char* entry, const Json& arguments, i64 fuel) {
  moveIn();
  isSaved_ = false;
  fuel_ = std::min(fuel_ + fuel, kMostFuel);
  return saved_.machine->call(entry, arguments);
}

const Sandbox::Snapshot& Sandbox::snapshot() {
  if (!std::exchange(isSaved_, true)) {
    saved_.image = saved_.machine->heap.save(saved_.image);
    saved_.fuel = fuel_;
  }
  return saved_;
}

// The heap is filled only when Lua next runs, and many a short run never needs it.
void Sandbox::restore(const Snapshot& snapshot) {
  if (saved_.machine->tenant == this) saved_.machine->tenant = nullptr;
  saved_ = snapshot;
  fuel_ = snapshot.fuel;
  isSaved_ = true;
}

}  // namespace micafuzz
