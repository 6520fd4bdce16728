#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/inputs.h"
#include "cli/model_options.h"
#include "cli/specification_output.h"
#include "fuzz/models/bounded_search.h"
#include "fuzz/models/discovery.h"
#include "sched/files/case_file.h"
#include "sched/files/units.h"

namespace micafuzz {
namespace {

constexpr std::size_t kDefaultFirmwareStates = 10'000;
constexpr std::size_t kMostSequenceSteps = 1'000'000;
constexpr std::size_t kSequencesPerNote = 10'000;
constexpr i64 kLongestSearch = 1000;

void draw(const Arguments& arguments, const Automaton& automaton) {
  const auto path = arguments.text("dot");
  if (!path || automaton.states.empty()) return;
  OutputFile file(*path);
  file.write(drawAutomaton(automaton));
  file.commit();
}

void refuseOptions(const Arguments& arguments, std::initializer_list<const char*> options, std::string_view reason) {
  for (const char* option : options) {
    if (arguments.has(option)) throw InputError(fmt::format("--{} {}", option, reason));
  }
}

Unfolding unfoldAndTell(std::string_view title, StateSpace& space, const UnfoldingOptions& options) {
  Unfolding unfolding = unfold(space, options);
  const auto accepting = std::ranges::count(unfolding.automaton.states, true, &Automaton::State::isAccepting);
  printResult(fmt::format("{}: {}, {} accepting{}", title, sizeOf(unfolding.automaton), accepting,
                          unfolding.isComplete ? "" : "; INCOMPLETE, stopped at --max-states"));
  return unfolding;
}

ExitStatus exploreModel(const Arguments& arguments, const TestCase& test) {
  const ModelOptions options = readModelOptions(arguments);
  const std::size_t mostStates = readMostStates(arguments, kDefaultModelStates);
  Model model(test, options);
  const Unfolding whole = unfoldAndTell("model", model.whole(), {mostStates});
  std::optional<Unfolding> reduced;
  if (StateSpace* slice = model.slice(); slice != nullptr && !whole.breach) {
    printResult(
        printable(fmt::format("the slice by {} flow keeps {} of {}: {}", options.slice, model.variablesKept().size(),
                              counted(model.variables().size(), "variable"), fmt::join(model.variablesKept(), ", "))));
    reduced = unfoldAndTell("sliced", *slice, {mostStates});
  } else if (model.isGrouped() && !whole.breach) {
    reduced = unfoldAndTell("grouped", model.whole(), {mostStates, true});
  }
  const Unfolding& last = reduced ? *reduced : whole;
  draw(arguments, last.automaton);
  if (last.breach) {
    printBreach(*last.breach);
    return FirmwareFailed;
  }
  const Unfolding& searched = whole.toPurpose || whole.isComplete ? whole : last;
  if (searched.toPurpose) {
    printResult(fmt::format("the purpose is met after {}{}", counted(searched.toPurpose->size(), "step"),
                            &searched != &whole && model.slice() != nullptr ? " of the slice" : ""));
    printSteps(stepsOf(searched.automaton, *searched.toPurpose));
  } else if (!options.purpose.empty()) {
    printResult(whole.isComplete ? "no state meets the purpose" : "no state so far meets the purpose");
  }
  return Clean;
}

ExitStatus concludeExploration(const Arguments& arguments, const Stepper& stepper, const TestCase& test) {
  if (stepper.leftChoicesUnvaried()) {
    printNote(fmt::format("warning: only the first {} choices of a step went through their answers",
                          Stepper::kMostChoicesVaried));
  }
  printRequirements(*test.specification, stepper.counts());
  if (!stepper.counterexample()) return Clean;
  const auto& [failing, failure] = *stepper.counterexample();
  const std::filesystem::path path = outputFolder(arguments, "micafuzz-out") / "counterexample.case";
  writeCaseFile(path, {failing, {}, failure.kind, failure.cycle});
  printResult(fmt::format("{} {}: {}", coloured(Colour::Red, "failure:"), failure.kind, failure.summary));
  printSteps(failing.steps);
  printResult("  case: " + printable(path.string()));
  return FirmwareFailed;
}

ExitStatus exploreScenario(const Arguments& arguments, const TestCase& test) {
  Stepper stepper(test, readEngine(arguments));
  const Discovery found = discover(stepper, readMostStates(arguments, kDefaultFirmwareStates));
  printResult(fmt::format("scenario: {}; {}", sizeOf(found.automaton),
                          found.isComplete           ? "every stimulus was tried in every state"
                          : stepper.counterexample() ? "stopped at a failure"
                                                     : "INCOMPLETE, stopped at --max-states"));
  draw(arguments, found.automaton);
  return concludeExploration(arguments, stepper, test);
}

// Prints how many there are with each degree of knowledge, up to the one that is asked for.
InputSequences candidateSequences(const World& world, unsigned length, bool isGrey) {
  const std::size_t most = kMostSequenceSteps / length;
  std::optional<InputSequences> sequences;
  const auto count = [&](std::string_view title, World::Knowledge knowledge, std::string_view meaning) {
    const std::size_t before = sequences ? sequences->size() : 0;
    sequences = world.sequences(length, knowledge, most, [&](std::size_t found) {
      if (found % kSequencesPerNote == 0)
        printNote(fmt::format("{}: {} sequences so far, of at most {}", title, found, most));
    });
    const bool isCompared = knowledge == World::Knowledge::GreyBox && before > 0;
    printResult(fmt::format(
        "{}: {} of length {} {}{}", title,
        sequences ? counted(sequences->size(), "sequence") : fmt::format("more than {} sequences", most), length,
        meaning,
        isCompared ? fmt::format(", {:.1f}% fewer",
                                 100.0 * static_cast<double>(before - sequences->size()) / static_cast<double>(before))
                   : ""));
  };
  count("environment", World::Knowledge::Allowed, "allowed");
  if (sequences && sequences->empty()) {
    static_cast<void>(world.allowed(world.begin(), kMostSequenceSteps));
    unsigned step = 1;
    while (!world.sequences(step, World::Knowledge::Allowed, 0)) ++step;
    throw InputError(fmt::format("the environment is contradictory at step {}: no sequence gets that far", step));
  }
  count("black box", World::Knowledge::BlackBox, "could break a property");
  if (isGrey) count("grey box", World::Knowledge::GreyBox, "could under the assumptions");
  if (!sequences) throw InputError("that is too many; give a shorter --length, or use --search white");
  return *std::move(sequences);
}

ExitStatus exploreEnvironment(const Arguments& arguments, const TestCase& test) try {
  enum Search : u8 { Black, Grey, White, Gray };
  const std::size_t search = arguments.choice("search", {"black", "grey", "white", "gray"});
  const World& world = luaSpecificationOf(test).world();
  if (!world.hasInputs()) throw InputError("--search needs an environment, and the specification has no `input`");
  if (!arguments.has("length")) throw InputError("--search needs --length");
  if (search != White && !world.hasProperties()) throw InputError("this search needs a `property` to aim at");
  const auto length = static_cast<unsigned>(*arguments.integer("length", 1, kLongestSearch));

  InputSequences sequences;
  if (search != White) sequences = candidateSequences(world, length, search != Black);
  if (test.motes.empty() && search != White) return Clean;
  if (test.motes.empty()) throw InputError("a white-box search needs the firmware");
  Stepper stepper(test, readEngine(arguments));
  if (search == White) {
    const SearchTally tally =
        searchAllInputs(stepper, world, length, readMostStates(arguments, kDefaultFirmwareStates));
    printResult(fmt::format("white box: {} on the firmware, {}, {} merged", counted(stepper.stepsTaken(), "step"),
                            counted(tally.states, "state"), tally.merged));
    if (!stepper.counterexample()) {
      printResult(fmt::format("no counterexample: none up to {}{}", tally.length,
                              tally.length < length           ? "; INCOMPLETE, stopped at --max-states"
                              : stepper.leftChoicesUnvaried() ? "; INCOMPLETE, as some choices were not varied"
                                                              : ""));
    }
  } else {
    searchSequences(stepper, world, std::move(sequences));
    if (!stepper.counterexample()) {
      printResult(
          fmt::format("no counterexample among them, in {} on the firmware", counted(stepper.stepsTaken(), "step")));
    }
  }
  return concludeExploration(arguments, stepper, test);
} catch (const InputError& error) {
  if (!std::string_view(error.what()).starts_with("spec:")) throw;
  throw InputError(luaSpecificationOf(test).inFile(error.what()));
}

}  // namespace

ExitStatus exploreCommand(Arguments& arguments) {
  declareModelOptions(arguments);
  arguments.declareOutput("dot", "FILE", "draw the automaton, for Graphviz");
  arguments.declare("search", "black|grey|white", "search an environment's inputs for a broken property");
  arguments.declare("length", "N", "with --search: the number of steps");
  arguments.declare("out", "DIR", "folder for a counterexample (default: micafuzz-out)");
  if (!arguments.parse()) return Clean;

  const TestCase test = readSpecifiedCase(arguments);
  const LuaSpecification& specification = luaSpecificationOf(test);
  if (arguments.has("search")) {
    refuseOptions(arguments, {"dot", "actions", "purpose", "slice"}, "does not go with --search");
    return exploreEnvironment(arguments, test);
  }
  refuseOptions(arguments, {"length"}, "goes with --search");
  if (specification.hasScenario() && !test.motes.empty()) {
    refuseOptions(arguments, {"actions", "purpose", "slice"}, "is for a model, not a scenario");
    return exploreScenario(arguments, test);
  }
  if (specification.hasModel()) return exploreModel(arguments, test);
  throw InputError(specification.hasScenario()         ? "a scenario needs the firmware; name it"
                   : specification.world().hasInputs() ? "for an environment, give --search and --length"
                                                       : "the specification has no `action`, `stimulus` or `input`");
}

}  // namespace micafuzz
