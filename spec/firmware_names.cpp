#include "spec/firmware_names.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <set>

#include "core-avr/input.h"
#include "sched/files/nearest_names.h"
#include "sched/files/units.h"
#include "trace/calls/trampolines.h"

namespace micafuzz {
namespace {

std::string withAddress(const std::string& name, u32 address) { return fmt::format("{}@0x{:x}", name, address); }

// A C++ name is without its parameters.
std::string asInSource(const Symbol& symbol) { return spellingsOf(symbol.sourceName)[1]; }

// "send.constprop.0", or "send(char) [clone .constprop.0]".
bool isClone(const Symbol& function) {
  return asInSource(function).find('.') != std::string::npos ||
         function.sourceName.find(" [clone ") != std::string::npos;
}

// The ones that fit best, by address.
template <class Named>
std::map<u32, const Named*> bestOf(const std::vector<Named>& all, auto fitAndAddress) {
  std::map<Fit, std::map<u32, const Named*>> byFit{{Fit::None, {}}};
  for (const Named& each : all) {
    if (const auto [fit, address] = fitAndAddress(each); fit != Fit::None) byFit[fit][address] = &each;
  }
  return byFit.rbegin()->second;
}

}  // namespace

FirmwareNames::FirmwareNames(const SharedImage& image) : image_(image), source_(image), layout_(image) {
  std::map<u32, const DebugTypes::Variable*> described;
  for (const DebugTypes::Variable& each : layout_.types().variables) described[each.address] = &each;
  for (const Symbol& symbol : image_->symbols.variables()) {
    Variable variable{&symbol, spellingsOf(symbol.sourceName).back(), "", 0};
    if (const auto found = described.find(symbol.address); found != described.end() && symbol.size > 0) {
      const DebugTypes::Variable& known = *found->second;
      variable = {&symbol, known.name, fmt::format("{}:{}", known.scope, known.name), known.type};
    }
    variables_.push_back(std::move(variable));
  }
}

Json FirmwareNames::variable(const std::string& name) const {
  const std::string wanted = withUnderscores(name);
  const auto fitting = bestOf(variables_, [&](const Variable& each) {
    const Symbol& symbol = *each.symbol;
    const bool isExact =
        withUnderscores(each.fullName) == wanted || withAddress(each.plainName, symbol.address) == name;
    const Fit byDwarf = isExact ? Fit::Linker : withUnderscores(each.plainName) == wanted ? Fit::Shortened : Fit::None;
    return std::pair(std::max(byDwarf, symbol.fit(name)), symbol.address);
  });
  if (fitting.empty()) return nullptr;
  if (fitting.size() > 1) {
    std::set<std::string> bySource, byScope, byAddress;
    for (const auto& [address, each] : fitting) {
      if (asInSource(*each->symbol).find("::") != std::string::npos) bySource.insert(asInSource(*each->symbol));
      if (!each->fullName.empty()) byScope.insert(each->fullName);
      byAddress.insert(withAddress(each->plainName, address));
    }
    const auto& choices = byScope.size() == fitting.size()    ? byScope
                          : bySource.size() == fitting.size() ? bySource
                                                              : byAddress;
    throw InputError(fmt::format("{} variables are called {}: var[\"{}\"]", fitting.size(), quote(name),
                                 fmt::join(choices, "\"], var[\"")));
  }
  const Variable& found = *fitting.begin()->second;
  return {{"address", found.symbol->address}, {"size", std::max(found.symbol->size, 1U)}, {"type", found.type}};
}

Json FirmwareNames::function(const std::string& name) const {
  const bool isInlined = source_.isInlined(name);
  const auto fitting = bestOf(image_->symbols.code(), [&](const Symbol& each) {
    const Fit fit = withAddress(each.name, each.address) == name ? Fit::Linker : each.fit(name);
    // "send.part.0" is not all of send.
    return std::pair(fit == Fit::Shortened && isClone(each) ? Fit::None : fit, each.address);
  });
  if (fitting.size() > 1) {
    std::set<std::string> choices;
    for (const auto& [address, each] : fitting) {
      choices.insert(fmt::format("\"{}\" is {}", withAddress(each->name, address), source_.find(address / 2).text()));
    }
    throw InputError(
        fmt::format("{} functions are called {}: {}", fitting.size(), quote(name), fmt::join(choices, "; ")));
  }
  if (fitting.empty() && !isInlined) return nullptr;
  Json result{{"is_inlined", isInlined}};
  if (fitting.empty()) return result;
  const Symbol& symbol = *fitting.begin()->second;
  result["pc"] = symbol.address / 2;
  if (const std::optional<u16> pointer = pointerTo(*image_, symbol.address / 2)) result["pointer"] = *pointer;
  // A clone takes other arguments than its source says.
  const auto known = layout_.types().functions.find(symbol.address);
  if (known == layout_.types().functions.end() || isClone(symbol)) return result;
  result.update({{"parameters", known->second.parameters},
                 {"result", known->second.result},
                 {"is_variadic", known->second.isVariadic}});
  return result;
}

Json FirmwareNames::line(const std::string& name) const {
  const std::size_t colon = name.rfind(':');
  if (colon == std::string::npos) throw InputError(quote(name) + " is not a line; write FILE:NUMBER");
  const auto number = static_cast<unsigned>(parseInteger(name.substr(colon + 1), "the line", 1, 1 << 30));
  const std::vector<CodeAddress> starts = source_.startsOfLine(name.substr(0, colon), number);
  return starts.empty() ? Json() : Json(starts);
}

Json FirmwareNames::tag(const std::string& name) const {
  const auto found = std::ranges::find(layout_.types().types, name, &DataType::name);
  if (found == layout_.types().types.end() || found->kind != DataType::Kind::Alias) return nullptr;
  const DataType& target = layout_.types().types.at(found->target);
  return target.kind == DataType::Kind::Record && !target.name.empty() ? Json(target.name) : Json();
}

Json FirmwareNames::find(std::string_view kind, const std::string& name) const {
  if (kind == "variable") return variable(name);
  if (kind == "function") return function(name);
  if (kind == "line") return line(name);
  if (kind == "tag") return tag(name);
  for (const std::string& spelling : {name, withUnderscores(name), boost::replace_all_copy(name, "__", "$")}) {
    if (const auto found = layout_.types().enumerators.find(spelling); found != layout_.types().enumerators.end())
      return found->second;
  }
  return nullptr;
}

std::vector<std::string> FirmwareNames::all(std::string_view kind) const {
  if (kind == "line") return source_.lineNames();
  std::vector<std::string> names;
  if (kind == "variable") {
    for (const Variable& each : variables_) {
      if (each.symbol->size > 0) names.push_back(each.plainName);
    }
  } else if (kind == "typed variable") {
    for (const Variable& each : variables_) {
      if (each.type != 0) names.push_back(withAddress(each.plainName, each.symbol->address));
    }
  } else if (kind == "function") {
    for (const Symbol& each : image_->symbols.code()) {
      if (each.size > 0) names.push_back(asInSource(each));
    }
  } else if (kind == "type") {
    for (const DataType& each : layout_.types().types) {
      if (!each.name.empty()) names.push_back(each.name);
    }
  } else {
    for (const auto& [name, value] : layout_.types().enumerators) names.push_back(name);
  }
  return names;
}

Json FirmwareNames::type(TypeId id) const {
  constexpr std::array<std::string_view, 9> kKinds{"void",    "unsigned", "signed", "boolean", "float",
                                                   "pointer", "array",    "record", "alias"};
  const DataType& type = layout_.types().types.at(id);
  Json members = Json::array();
  for (const auto& [name, memberType, firstBit, bits] : type.members) {
    members.push_back({{"name", name}, {"type", memberType}, {"first_bit", firstBit}, {"bits", bits}});
  }
  return {{"kind", kKinds[static_cast<std::size_t>(type.kind)]},
          {"size", type.size},
          {"name", type.name},
          {"target", type.target},
          {"members", members}};
}

void addNameNatives(Natives& natives, const NamesByNode& names) {
  const auto on = [names](const Json& node) -> const FirmwareNames& {
    if (node >= names.size()) throw InputError("this needs firmware; name it in the command");
    return *names.at(node);
  };
  natives["find"] = [=](const Json& in) { return on(in.at(0)).find(in.at(1).get<std::string>(), in.at(2)); };
  natives["all_names"] = [=](const Json& in) -> Json { return on(in.at(0)).all(in.at(1).get<std::string>()); };
  natives["type"] = [=](const Json& in) { return on(in.at(0)).type(in.at(1)); };
  natives["place"] = [=](const Json& in) -> Json { return on(in.at(0)).source().find(in.at(1)).text(); };
  addUnknownNameNative(natives);
}

void addUnknownNameNative(Natives& natives) {
  natives["unknown_name"] = [](const Json& in) -> Json {
    return unknownName(in.at(0).get<std::string>(), in.at(1).get<std::string>(), in.at(2));
  };
}

}  // namespace micafuzz
