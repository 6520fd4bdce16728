#include "spec/lua_specification.h"

#include <fmt/format.h>

#include <charconv>

#include "core-avr/input.h"
#include "spec/chip_natives.h"
#include "spec/formula_natives.h"
#include "spec/load.h"
#include "spec/monitor.h"

namespace micafuzz {

namespace {

constexpr std::size_t kMostHelpers = 64;

}  // namespace

void checkLuaText(const std::string& name, const std::string& text) {
  if (text.size() > kMostSpecificationBytes)
    throw InputError(fmt::format("{}: larger than the limit of {} MiB", name, kMostSpecificationBytes >> 20));
  if (text.find('\0') != std::string::npos) throw InputError(name + ": this is not UTF-8 text; save the file as UTF-8");
}

LuaSpecification::LuaSpecification(SpecificationSource source, const TestCase& test)
    : Specification(std::move(source)) {
  checkLuaText(name(), text());
  Natives natives = nativesFor(test);
  natives["helper"] = [this, find = natives["helper"]](const Json& in) {
    addHelper(in.at(0));
    return find(in);
  };
  Sandbox sandbox(settingWith(std::move(natives)));
  const Json declared = loadInto(sandbox, test);
  source_.isTyped = false;
  drivesInputs_ = declared.at("drives");
  for (const Json& each : declared.at("tests"))
    tests_.push_back({printable(each.at(0).get<std::string>()), each.at(1)});
  for (const Json& each : declared.at("warnings")) warnings_.push_back(printable(inFile(each.get<std::string>())));
  hasModel_ = declared.at("has_model");
  hasScenario_ = declared.at("has_scenario");
  for (const Json& each : declared.at("obligations")) {
    obligations_.push_back({printable(each.at(0).get<std::string>()), printable(each.at(1).get<std::string>())});
  }
  try {
    world_.emplace(declared.at("world"));
  } catch (const InputError& error) {
    throw InputError(inFile(error.what()));
  }
}

void LuaSpecification::addHelper(const std::string& file) {
  if (helperStarts_.size() == kMostHelpers)
    throw InputError(fmt::format("more than the limit of {} helpers", kMostHelpers));
  if (source_.isTyped) source_.helpers[file] = readFile(std::filesystem::path(name()).parent_path() / file);
  if (!source_.helpers.contains(file)) throw InputError("the case does not hold " + quote(file));
  checkLuaText(file, source_.helpers[file]);
  std::size_t start = text().size() + 1;
  for (const auto& earlier : helperStarts_) start += source_.helpers[earlier.first].size() + 1;
  helperStarts_[file] = start;
}

std::string LuaSpecification::inFile(std::string_view message) const {
  constexpr std::string_view kPrefix = "spec:";
  std::size_t line = 0;
  const char* rest = message.starts_with(kPrefix)
                         ? std::from_chars(message.begin() + kPrefix.size(), message.end(), line).ptr
                         : nullptr;
  for (const auto& [file, start] : helperStarts_) {
    if (line <= start || line > start + source_.helpers.at(file).size() + 1) continue;
    return fmt::format("{}:{}{}", (std::filesystem::path(name()).parent_path() / file).string(), line - start,
                       std::string_view(rest, message.end()));
  }
  return micafuzz::inFile(name(), message);
}

Sandbox::Setting LuaSpecification::settingWith(Natives natives) const {
  return {"entry", std::bind_front(&LuaSpecification::inFile, this), std::move(natives)};
}

std::shared_ptr<const FirmwareNames> LuaSpecification::namesOf(const SharedImage& image) const {
  const std::scoped_lock lock(mutex_);
  auto& names = names_[image];
  if (!names) names = std::make_shared<const FirmwareNames>(image);
  return names;
}

Natives LuaSpecification::nativesFor(const TestCase& test) const {
  NamesByNode names;
  for (const MoteSetup& mote : test.motes) names.push_back(namesOf(mote.image));
  Natives natives;
  addNameNatives(natives, names);
  addFormulaNatives(natives);
  addChipNatives(natives, test);
  natives["helper"] = [this](const Json& in) -> Json {
    return {withoutByteOrderMark(source_.helpers.at(in.at(0))), helperStarts_.at(in.at(0))};
  };
  return natives;
}

Json LuaSpecification::loadInto(Sandbox& sandbox, const TestCase& test) const {
  const std::string file = std::filesystem::path(name()).filename();
  return sandbox.call("load", {withoutByteOrderMark(text()), file, test.motes.size(), test.clock.hz, Medium::kLatency});
}

std::unique_ptr<Participant> LuaSpecification::join(Simulation& simulation) const {
  return std::make_unique<Monitor>(*this, simulation);
}

SharedSpecification loadSpecification(SpecificationSource source, const TestCase& test) {
  return std::make_shared<const LuaSpecification>(std::move(source), test);
}

SharedSpecification readSpecificationFile(const std::filesystem::path& path, const TestCase& test) {
  return loadSpecification({path.string(), readFile(path), {}, true}, test);
}

}  // namespace micafuzz
