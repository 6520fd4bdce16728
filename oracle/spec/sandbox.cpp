#include "oracle/spec/sandbox.h"

#include <fmt/format.h>

#include <lua.hpp>

#include "core-avr/input.h"
#include "oracle/spec/lua_json.h"
#include "oracle/spec/runtime_source.h"
#include "oracle/spec/watchdog.h"

namespace micafuzz {

// Lua is the build that was compiled as C++, so its errors unwind our frames. It is never closed: the heap goes whole.
class Sandbox::Machine {
 public:
  explicit Machine(const std::string& name)
      : lua_(lua_newstate(LuaHeap::reallocate, &heap)),
        watchdog_(fmt::format("micafuzz: {}: one event took more than the limit of {} seconds\n", printable(name),
                              CallWatchdog::kMostSeconds)) {
    *static_cast<Machine**>(lua_getextraspace(lua_)) = this;
    for (const auto& [library, open] : std::to_array<luaL_Reg>({{LUA_GNAME, luaopen_base},
                                                                {LUA_COLIBNAME, luaopen_coroutine},
                                                                {LUA_DBLIBNAME, luaopen_debug},
                                                                {LUA_MATHLIBNAME, luaopen_math},
                                                                {LUA_STRLIBNAME, luaopen_string},
                                                                {LUA_TABLIBNAME, luaopen_table},
                                                                {LUA_UTF8LIBNAME, luaopen_utf8}})) {
      luaL_requiref(lua_, library, open, 1);
    }
    lua_register(lua_, "require", require);
    lua_register(lua_, "call_native", callNative);
    lua_settop(lua_, 0);
    lua_sethook(lua_, burnFuel, LUA_MASKCOUNT, kFuelAtOnce);
  }

  Json call(const char* entry, const Json& arguments) {
    Call call{entry, arguments};
    lua_settop(lua_, 0);
    lua_pushcfunction(lua_, locate);
    lua_pushcfunction(lua_, enter);
    lua_pushlightuserdata(lua_, &call);
    watchdog_.toggle();
    const int status = lua_pcall(lua_, 1, 0, 1);
    watchdog_.toggle();
    // Any other error object only cuts the call short.
    if (status != LUA_OK && lua_type(lua_, -1) == LUA_TSTRING) throw InputError(explained(lua_tostring(lua_, -1)));
    return std::move(call.result);
  }

  LuaHeap heap;
  Sandbox* tenant = nullptr;

 private:
  static constexpr int kFuelAtOnce = 1000;

  struct Call {
    const char* entry;
    const Json& arguments;
    Json result{};
  };

  static Sandbox& tenantOf(lua_State* lua) { return *(*static_cast<Machine**>(lua_getextraspace(lua)))->tenant; }

  std::string explained(std::string message) const {
    constexpr std::size_t kLongestMessage = 1000;
    message.resize(std::min(message.size(), kLongestMessage));
    if (message.ends_with("not enough memory")) message += fmt::format("; the limit is {} MiB", LuaHeap::kBytes >> 20);
    return inFile(tenant->name_, message);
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
    lua_pushliteral(lua, "entry");
    lua_call(lua, 1, 1);
    lua_getfield(lua, -1, entry);
  }

  static int protect(lua_State* lua, auto work) {
    try {
      return work();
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
      const Natives& natives = tenantOf(lua).natives_;
      const auto native = natives.find(std::string_view(luaL_checkstring(lua, 1)));
      if (native == natives.end()) throw InputError("this works only while the firmware runs");
      Json arguments = Json::array();
      for (int index = 2; index <= lua_gettop(lua); ++index) arguments.push_back(jsonAt(lua, index));
      pushJson(lua, native->second(arguments));
      return 1;
    });
  }

  // Once it is out, every instruction fails, so that pcall cannot go on.
  static void burnFuel(lua_State* lua, lua_Debug* /*event*/) {
    if ((tenantOf(lua).fuel_ -= kFuelAtOnce) >= 0) return;
    lua_sethook(lua, burnFuel, LUA_MASKCOUNT, 1);
    luaL_error(lua, "the specification has used up its time (%d million instructions at once); does it loop for ever?",
               static_cast<int>(kMostFuel / 1'000'000));
  }

  lua_State* lua_;
  CallWatchdog watchdog_;
};

std::string inFile(std::string_view name, std::string_view message) {
  return message.starts_with("spec:") ? fmt::format("{}{}", name, message.substr(4))
                                      : fmt::format("{}: {}", name, message);
}

Sandbox::Sandbox(std::string name, Natives natives)
    : name_(std::move(name)), natives_(std::move(natives)), saved_{std::make_shared<Machine>(name_), {}} {
  saved_.machine->tenant = this;
}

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
