// Runs Lua with bounded time and memory, and without files or processes. Values cross as JSON.
//
// Users' text never sees this state's globals: runtime/vocabulary.lua gives it its own.
#pragma once

#include <functional>
#include <map>
#include <nlohmann/json.hpp>

#include "spec/lua_heap.h"

namespace micafuzz {

using Json = nlohmann::json;

// What the runtime can call as native.NAME. Each takes its arguments as an array, and may throw InputError.
using Natives = std::map<std::string, std::function<Json(const Json&)>, std::less<>>;

// The user's text is called "spec" within, as Lua would cut a long name short. This puts the name back into a message.
std::string inFile(std::string_view name, std::string_view message);

class Sandbox {
  class Machine;

 public:
  // In Lua instructions. No more than this can be saved up.
  static constexpr i64 kMostFuel = 100'000'000;

  struct Snapshot {
    std::shared_ptr<Machine> machine;
    LuaHeap::Image image;
    i64 fuel = kMostFuel;
  };

  struct Setting {
    const char* module;  // of the runtime, with the entries
    std::function<std::string(std::string_view)> inFile;
    Natives natives;
  };

  explicit Sandbox(Setting setting);
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  // Calls a function of the module, after adding `fuel`. Throws InputError for a mistake in the user's text,
  // and Cancelled.
  Json call(const char* entry, const Json& arguments = Json::array(), i64 fuel = kMostFuel);

  const Snapshot& snapshot();
  // Another in the same state, which takes turns with this one on its machine.
  std::unique_ptr<Sandbox> fork();
  // It may come from another sandbox with the same natives. The two then take turns on one machine.
  void restore(const Snapshot& snapshot);

 private:
  Sandbox(std::shared_ptr<const Setting> setting, const Snapshot& snapshot);
  void moveIn();

  std::shared_ptr<const Setting> setting_;
  Snapshot saved_;
  i64 fuel_ = kMostFuel;
  bool isSaved_ = false;
};

}  // namespace micafuzz
