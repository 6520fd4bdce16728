#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "devices/parts/catalogue.h"
#include "sched/files/part_names.h"
#include "spec/load.h"

namespace micafuzz {
namespace {

std::string usageOf(const PartKey& key) {
  constexpr std::array<std::string_view, PartKey::Shown> kValueNames{"PIN",  "PIN",    "PIN",    "PIN",  "CHANNEL",
                                                                     "N",    "NUMBER", "yes|no", "TIME", "FREQUENCY",
                                                                     "DATE", "PIN",    "FILE",   "FILE"};
  if (key.type == PartKey::Shown) return key.name;
  const bool isLevel = key.fallback == "high" || key.fallback == "low";
  return fmt::format("{}={}", key.name, isLevel ? "high|low" : kValueNames[key.type]);
}

std::string remarksOn(const PartKey& key) {
  if (key.type == PartKey::Shown) return "can be read";
  const std::string fallback = !key.fallback           ? "needed"
                               : key.fallback->empty() ? "optional"
                                                       : "default: " + *key.fallback;
  return fallback + (key.change == PartKey::Varied     ? "; can be set, and fuzz varies it"
                     : key.change == PartKey::Settable ? "; can be set"
                                                       : "");
}

// Kinds that differ only in their size share one entry.
void printKinds(const std::vector<SharedPartKind>& kinds) {
  const auto lineOf = [](const PartKey& key) {
    return printable(fmt::format("  {:<22} {} ({})", usageOf(key), key.meaning, remarksOn(key)));
  };
  for (auto first = kinds.begin(); first != kinds.end();) {
    const PartKind& kind = **first;
    std::vector<std::string> names;
    std::vector<PartKey> keys = kind.keys;
    for (; first != kinds.end() && (*first)->meaning == kind.meaning && (*first)->source == kind.source; ++first) {
      names.push_back((*first)->name);
      for (std::size_t index = 0; index < keys.size(); ++index) {
        if ((*first)->keys[index].fallback != keys[index].fallback) keys[index].fallback = "by its size";
      }
    }
    printResult(printable(fmt::format("{}: {}", fmt::join(names, ", "), kind.meaning)));
    for (const PartKey& key : keys) printResult(lineOf(key));
    printResult("");
  }
}

}  // namespace

ExitStatus partsCommand(Arguments& arguments) {
  if (!arguments.parse()) return Clean;
  std::vector<SharedPartKind> kinds;
  for (const std::string& name : arguments.files())
    kinds.push_back(name.ends_with(".lua") ? loadPartKind(name, readFile(name)) : builtInPartKind(name));
  printKinds(kinds.empty() ? partKinds() : kinds);
  printResult("Each also takes name=NAME, and strict=no, with which a broken protocol is an event and no failure.");
  printResult("A pin is like PB5, an Arduino's D13 or A0, or one of SS, SCK, MOSI, MISO, SCL, SDA, TXD0 and RXD0.");
  return Clean;
}

}  // namespace micafuzz
