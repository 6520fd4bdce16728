#include "cli/fuzz_options.h"

#include <algorithm>

#include "cli/console.h"
#include "cli/inputs.h"
#include "cli/scheduler_option.h"
#include "core-avr/image/source_map.h"
#include "fuzz/campaign/seeds.h"
#include "sched/files/schedule_file.h"
#include "sched/files/units.h"

namespace micafuzz {
namespace {

constexpr double kDefaultBudgetSeconds = 30;
constexpr i64 kLargest = std::numeric_limits<i64>::max();
constexpr i64 kMostPreemptions = 8;

// Its overloads, clones and inlined copies count too.
std::vector<bool> codeOf(const SharedImage& image, std::string_view function) {
  const SourceMap source(image);
  const Symbol* symbol = image->symbols.code(function);
  std::map<std::string, bool> known;
  const auto isMeant = [&](const std::string& name) {
    const auto [each, isNew] = known.try_emplace(name);
    if (isNew) each->second = fitOf(symbol != nullptr ? symbol->sourceName : function, name) != Fit::None;
    return each->second;
  };
  std::vector<bool> code(image->isCode.size());
  for (std::size_t pc = 0; pc < code.size(); ++pc) {
    const SourcePlace place = source.find(static_cast<CodeAddress>(pc));
    code[pc] = isMeant(place.function) || isMeant(place.symbol);
  }
  if (function.empty() || std::ranges::count(code, true) == 0)
    throw InputError(quote(function) + " is not a function of the firmware");
  return code;
}

std::optional<ExhaustiveScope> readExhaustive(const Arguments& arguments, const TestCase& test) {
  if (!arguments.has("exhaustive")) {
    for (const std::string option : {"preemptions", "from", "until", "function", "node"}) {
      if (arguments.has(option)) throw InputError("--" + option + " goes with --exhaustive");
    }
    return std::nullopt;
  }
  for (const std::string option : {"seeds", "mutate-messages", "pin-rate"}) {
    if (arguments.has(option)) throw InputError("--exhaustive searches one case, so it takes no --" + option);
  }
  if (arguments.has("strategy")) throw InputError("--exhaustive takes the place of --strategy");
  ExhaustiveScope scope;
  scope.preemptions = static_cast<unsigned>(arguments.integer("preemptions", 0, kMostPreemptions).value_or(1));
  scope.node = low16(arguments.integer("node", 0, static_cast<i64>(test.motes.size()) - 1).value_or(0));
  scope.from = readTime(arguments, "from", test.clock).value_or(0);
  scope.until = std::min(readTime(arguments, "until", test.clock).value_or(kNever), test.duration);
  if (scope.from >= scope.until) throw InputError("--from must come before --until and the end of the run");
  const auto findCode = [&](std::string_view name) { return codeOf(test.motes[scope.node].image, name); };
  scope.function = arguments.get("function", findCode).value_or(std::vector<bool>{});
  return scope;
}

}  // namespace

void declareCampaignOptions(Arguments& arguments) {
  declareTestCase(arguments);
  declareTestChoice(arguments);
  arguments.declare("budget", "TIME", "wall time to search (default: 30s, unless another option ends it)");
  arguments.declare("runs", "N", "number of runs; with --seed the findings then repeat exactly");
  arguments.declare("max-failures", "N", "stop when this many failures have been found");
  arguments.declareSwitch("until-settled", "stop when no window is untried and coverage has stopped growing");
  arguments.declareSwitch("strict", "exit status 1 also for a doubt or an untried window");
  arguments.declare("seed", "N", "seed of the search (default: 1)");
  arguments.declare("seeds", "DIR", "cases and scenarios to start from; their messages are mutated");
  arguments.declareSwitch("mutate-messages", "mutate the case's own messages too, and add to them");
  arguments.declare("pin-rate", "N", "most edges a second to make up for a pin (default: one in 1000 cycles)");
  arguments.declare("jobs", "N", "threads (default: one for each core, or one a rank under mpirun)");
  arguments.declare("assume", "LEVEL", "what may vary: physical, shifted (default), armed or any");
  arguments.declare("strategy", "guided|random", "the directed and evolutionary search (default), or blind guesses");
  arguments.declareRepeatable("suppress", "FILE", "findings to leave out, one `KIND NAME` a line");
  declareScheduler(arguments);
  arguments.declareSwitch("exhaustive", "try every schedule within the bounds that follow");
  arguments.declare("preemptions", "K", "with --exhaustive: how many interrupts may be moved or added (default: 1)");
  arguments.declare("function", "NAME", "with --exhaustive: strike only this function and what it calls");
  arguments.declare("from", "TIME", "with --exhaustive: strike from then on (default: 0)");
  arguments.declare("until", "TIME", "with --exhaustive: strike only before then (default: the end)");
  arguments.declare("node", "N", "with --exhaustive: the mote to strike (default: 0)");
  arguments.declareRepeatable("against", "GOLDEN",
                              "firmware whose output counts as right; one for each mote, in order");
  declareWatch(arguments, "with --against: compare an I/O register too");
  arguments.declare("tolerance", "TIME", "with --against: how far the times of events may differ (default: 250ms)");
  declareEngine(arguments);
}

Suppressions readSuppressions(const Arguments& arguments) {
  Suppressions suppressions;
  for (const std::string& file : arguments.all("suppress", [](const std::string& name) { return name; }))
    suppressions.parse(file, readFile(file));
  return suppressions;
}

CampaignOptions readCampaignOptions(const Arguments& arguments, unsigned defaultJobs) {
  CampaignOptions options;
  options.given = readTestCase(arguments);
  std::size_t node = 0;
  options.golden.images = arguments.all("against", [&](const std::string& file) {
    if (node == options.given.motes.size()) throw InputError("more images than motes");
    return loadFirmware(file, &options.given.motes[node++].chip());
  });
  options.golden.registers = readWatch(arguments, options.given);
  options.golden.tolerance = readTime(arguments, "tolerance", options.given.clock).value_or(options.given.clock.hz / 4);
  if (options.golden.images.empty() && (arguments.has("watch") || arguments.has("tolerance"))) {
    throw InputError("--watch and --tolerance go with --against");
  }
  options.scheduler = readScheduler(arguments, options.given);
  options.suppressions = readSuppressions(arguments);
  options.level = arguments.get("assume", parseLevel).value_or(options.level);
  options.strategy = Strategy{low(arguments.choice("strategy", {"guided", "random"}))};
  options.exhaustive = readExhaustive(arguments, options.given);
  const auto readSeeds = [&](const std::string& place) { return readSeedCases(place, options.given); };
  options.seedCases = arguments.get("seeds", readSeeds).value_or(std::vector<TestCase>{});
  options.mutatesMessages = arguments.has("mutate-messages");
  settleSeeds(options);
  if (options.mutatesMessages && !arguments.has("mutate-messages"))
    printNote("a seed has other messages for a line than the case, so the case's own are mutated too");
  takeTests(options, arguments.text("test").value_or(""));
  options.pinRate = arguments.integer("pin-rate", 1, kFastestPinRate);
  options.engine = readEngine(arguments);
  options.seed = static_cast<u64>(arguments.integer("seed", 0, kLargest).value_or(1));
  options.jobs = readJobs(arguments, defaultJobs);
  options.runs = arguments.integer("runs", 1, kLargest);
  options.failures = arguments.integer("max-failures", 1, kLargest);
  options.seconds = arguments.get("budget", parseSeconds);
  options.endsWhenSettled = arguments.has("until-settled");
  options.isStrict = arguments.has("strict");
  if (options.endsWhenSettled && (options.exhaustive || options.strategy == Strategy::Random))
    throw InputError("--until-settled goes only with the guided search");
  if (!options.runs && !options.seconds && !options.exhaustive && !options.endsWhenSettled)
    options.seconds = kDefaultBudgetSeconds;
  return options;
}

}  // namespace micafuzz
