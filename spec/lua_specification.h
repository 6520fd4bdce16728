// What all runs of a specification share: its text, what it declares, and what has been looked up and solved for it.
#pragma once

#include "sched/test_case.h"
#include "spec/firmware_names.h"
#include "spec/world.h"

namespace micafuzz {

class LuaSpecification final : public Specification {
 public:
  LuaSpecification(SpecificationSource source, const TestCase& test);

  bool drivesInputs() const override { return drivesInputs_; }
  const std::vector<Test>& tests() const override { return tests_; }
  const std::vector<Obligation>& obligations() const override { return obligations_; }
  const std::vector<std::string>& warnings() const override { return warnings_; }
  std::unique_ptr<Participant> join(Simulation& simulation) const override;

  bool hasModel() const { return hasModel_; }
  bool hasScenario() const { return hasScenario_; }
  const World& world() const { return *world_; }

  std::shared_ptr<const FirmwareNames> namesOf(const SharedImage& image) const;
  // Puts the name of the file into a message from Lua.
  std::string inFile(std::string_view message) const;
  Sandbox::Setting settingWith(Natives natives) const;
  // Those that need no run.
  Natives nativesFor(const TestCase& test) const;
  // Runs the text, and gives what it declares.
  Json loadInto(Sandbox& sandbox, const TestCase& test) const;

 private:
  void addHelper(const std::string& file);

  // The lines of all files are numbered as one, and each helper's begin after this number.
  std::map<std::string, std::size_t> helperStarts_;
  std::vector<Test> tests_;
  bool drivesInputs_, hasModel_, hasScenario_;
  std::vector<std::string> warnings_;
  std::vector<Obligation> obligations_;
  std::optional<World> world_;
  mutable std::mutex mutex_;
  mutable std::map<SharedImage, std::shared_ptr<const FirmwareNames>> names_;
};

// Throws InputError unless it can be a file of Lua.
void checkLuaText(const std::string& name, const std::string& text);

inline const LuaSpecification& luaSpecificationOf(const TestCase& test) {
  return dynamic_cast<const LuaSpecification&>(*test.specification);
}

}  // namespace micafuzz
