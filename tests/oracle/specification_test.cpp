// A specification's state goes with snapshots.
#include "spec/load.h"

#include <catch2/catch.hpp>

#include "tests/sched/runs.h"

namespace micafuzz::testing {
namespace {

// What is left of the run: the motes' signals and states, and the specification's words and counts.
auto remainderOf(Simulation& simulation) {
  std::vector<std::string> printed;
  simulation.participant()->onPrint = [&](const Participant::Remark& remark) { printed.push_back(remark.text); };
  Observed observed;
  observed.runUntil(simulation, kNever);
  simulation.participant()->onPrint = nullptr;
  return std::tuple{observed, printed, simulation.participant()->counts()};
}

void checkSnapshots(const std::vector<SharedImage>& images, const std::string& text) {
  TestCase test = caseOf(images, "time 600ms\nspec-seed 0 7");
  test.specification = loadSpecification({"spec.lua", text}, test);
  Simulation unbroken(test, {});
  const auto whole = remainderOf(unbroken);
  REQUIRE(std::ranges::count(std::get<2>(whole), 0) < std::ssize(std::get<2>(whole)));

  for (Cycle pause = 1000; pause < test.duration; pause += 777'777) {
    INFO(pause);
    Simulation simulation(test, {});
    Observed{}.runUntil(simulation, pause);
    const auto snapshot = simulation.snapshot();
    const auto first = remainderOf(simulation);
    CHECK(std::get<0>(first).hashes == std::get<0>(whole).hashes);
    CHECK(std::get<2>(first) == std::get<2>(whole));
    simulation.resume(test, snapshot);
    CHECK(remainderOf(simulation) == first);
  }
}

std::string exampleText(const std::string& name) { return readFile(inSource("firmware/specified/" + name + ".lua")); }

}  // namespace

TEST_CASE("a snapshot holds local variables, waiting sequences and random numbers") {
  checkSnapshots({firmware("blink")}, R"(local turns, R = {}, requirement("r")
    at(0, function()
      for turn = 1, 99 do
        turns[#turns + 1] = math.random(1000)
        print(turn, #turns, turns[turn])
        R(true)
        wait(turns[turn] * 500)
      end
    end))");
}

TEST_CASE("a snapshot holds open calls, owed reactions, an environment's past and a model's state") {
  checkSnapshots({firmware("store")}, exampleText("store"));
  checkSnapshots({firmware("air-conditioner")}, exampleText("air_conditioner"));
  checkSnapshots({firmware("chat"), firmware("chat"), firmware("chat")}, exampleText("chat"));
}

}  // namespace micafuzz::testing
