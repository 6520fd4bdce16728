// Unfolding models, and the suites that are generated from them.
#include "tests/cli/specified.h"

namespace micafuzz::testing {
namespace {

// The purpose reads `level`; `stride` flows into it; `is_open` guards it; `noise` has nothing to do with it.
constexpr std::string_view kTank = R"(model { level = 0, stride = 1, is_open = false, noise = 0 }
  action("fill", { guard = "is_open and level + stride <= 4", update = { level = "level + stride" } })
  action("widen", { update = { stride = 2 } })
  action("open", { update = { is_open = true } })
  action("hum", { with = { n = range(0, 2) }, update = { noise = "n" } })
  purpose("full", "level == 4") )";

Outcome exploreTank(Words options, const std::string& more = "") {
  options.insert(options.begin(), "explore");
  return withSpecification(options, std::string(kTank) + more);
}

Outcome generateForLock(const std::string& firmware, const std::string& method, const std::filesystem::path& folder) {
  return command(
      {"generate", firmware, "--spec", exampleSpecification("code_lock"), "--method", method, "--out", folder});
}

Outcome onThreeMotes(Words words, const std::string& build) {
  words.insert(words.end(), {elf(build), elf(build), elf(build), "--spec", exampleSpecification("chat")});
  return command(words);
}

}  // namespace

TEST_CASE("a model is unfolded and drawn") {
  // Shut, the level is 0; open, it is 0 to 4. Times two strides, and three noises.
  const std::filesystem::path drawing = scratch("tank.dot");
  checkOutput(exploreTank({"--dot", drawing}, "accepting('level == 4')"), 0, {"model: 36 states", "6 accepting"});
  const Outcome laidOut = execute({"dot", "-Tplain", drawing});
  CHECK(laidOut.status == 0);
  CHECK_THAT(laidOut.output, Catch::Contains("hum n=2"));
  checkOutput(exploreTank({}, "invariant('low', 'level < 4')"), 1, {"breaks invariant \"low\"", "after 4 steps"});
}

TEST_CASE("restrictions, filters, groups and slices hold growth down") {
  checkOutput(exploreTank({"--actions", "fill,open"}), 0, {"model: 6 states"});
  checkOutput(exploreTank({}, "filter('noise == 0')"), 0, {"model: 12 states"});
  checkOutput(exploreTank({}, "group(function(m) return { m.level, m.is_open } end)"), 0, {"grouped: 6 states"});
  checkOutput(exploreTank({"--max-states", "10"}), 0, {"INCOMPLETE"});
  checkOutput(exploreTank({"--purpose", "full", "--slice", "data"}), 0,
              {"keeps 2 of 4 variables: level, stride", "sliced: 10 states", "the purpose is met after 4 steps"});
  checkOutput(exploreTank({"--purpose", "full", "--slice", "control"}), 0,
              {"keeps 3 of 4 variables: is_open, level, stride", "sliced: 12 states"});
}

TEST_CASE("the genetic search finds data for a path's guards, or says where it is stuck") {
  // One triple in 10^15 passes.
  constexpr std::string_view kSafe = R"(model { sum = 0 }
    local any = range(0, 99999)
    action("first", { with = { a = any }, guard = "a == 31337", update = { sum = "a" } })
    action("second", { with = { b = any, c = any }, guard = "b == 2 * sum + 1 and c + b == 70000", update = { sum = "c" } })
    action("never", { guard = "sum < 0" }))";
  const auto generate = [&](const std::string& path) {
    return withSpecification({"generate", "--method", "path", "--path", path, "--out", scratch("cases")}, kSafe);
  };
  checkOutput(generate("first,second"), 0, {"step first a=31337", "step second b=62675 c=7325"});
  checkOutput(generate("first,never"), 2, {"no data found", "the guard of step 2, never"});
}

TEST_CASE("the W method catches every single output and transfer fault of the code lock") {
  constexpr char kStates = 4;
  constexpr char kSounds = 3;
  const std::string table{1, 0, 0, 0, 0, 1, 1, 0, 2, 0, 0, 1, 1, 0, 3, 0, 0, 1, 1, 0, 0, 0, 0, 2};
  const std::string correct = readFile(elf("code-lock"));
  const std::size_t start = correct.find(table);
  REQUIRE(start != std::string::npos);
  REQUIRE(correct.rfind(table) == start);
  const std::filesystem::path folder = scratch("cases");
  checkOutput(generateForLock(elf("code-lock"), "w", folder), 0, {", 0 failed"});

  int caught = 0;
  for (std::size_t offset = 0; offset < table.size(); ++offset) {
    for (char value = 0; value < (offset % 2 == 0 ? kStates : kSounds); ++value) {
      if (value == table[offset]) continue;
      std::string faulty = correct;
      faulty[start + offset] = value;
      const Outcome outcome = generateForLock(scratchFile("lock.elf", faulty), "w", folder);
      caught += outcome.status == 1 && outcome.output.find("where the model gives") != std::string::npos ? 1 : 0;
    }
  }
  CHECK(caught == 12 * (kStates - 1) + 12 * (kSounds - 1));
}

TEST_CASE("a tour sees wrong outputs, and the methods say what does not exist") {
  const std::filesystem::path folder = scratch("cases");
  checkOutput(generateForLock(elf("code-lock"), "tour", folder), 0, {", 0 failed"});
  checkOutput(generateForLock(elf("code-lock-wrong-output"), "tour", folder), 1, {"gave chime"});
  checkOutput(generateForLock(elf("code-lock-wrong-transfer"), "w", folder), 1, {"where the model gives"});
  checkOutput(generateForLock(elf("code-lock"), "uio", folder), 0, {"state matched=0 has no UIO sequence"});
  checkOutput(generateForLock(elf("code-lock"), "ds", folder), 2, {"no distinguishing sequence exists"});
}

TEST_CASE("generated cases replay, run on another build, and seed the fuzzer") {
  const std::filesystem::path folder = scratch("cases");
  const std::string specification = exampleSpecification("code_lock");
  const std::string faulty = elf("code-lock-wrong-output");
  REQUIRE(generateForLock(elf("code-lock"), "tour", folder).status == 0);
  checkOutput(command({"replay", folder / "tour-1.case"}), 0, {"action left"});

  const auto isCaughtBy = [&](const std::filesystem::directory_entry& file) {
    return file.path().extension() == ".scenario" &&
           command({"run", faulty, "--spec", specification, "--scenario", file.path()}).status == 1;
  };
  CHECK(std::any_of(std::filesystem::directory_iterator(folder), {}, isCaughtBy));

  // In 15 ms there is one step, so only a seed can be long enough.
  Words fuzz{"fuzz",   faulty, "--spec",    specification, "--time",      "15ms",
             "--runs", "60",   "--restart", "--out",       scratch("out")};
  checkOutput(command(fuzz), 0, {});
  fuzz.insert(fuzz.end(), {"--seeds", folder});
  checkOutput(command(fuzz), 1, {"gave chime"});
}

TEST_CASE("an observable action too many is seen after the last step") {
  const std::string firmware = compileC(R"(volatile uint8_t is_due;
__attribute__((noinline, used)) void drop(void) { TCCR1B = is_due ? 3 : 0; is_due = 0; }
__attribute__((noinline, used)) void buy(void) { is_due = 1; drop(); }
ISR(TIMER1_OVF_vect) { drop(); }
int main(void) { TIMSK = 1 << TOIE1; sleep_enable(); sei(); for (;;) sleep_cpu(); })");
  checkOutput(withSpecification({"generate", firmware, "--out", scratch("cases")}, R"(model { is_owed = false }
    action('buy', { guard = 'not is_owed', update = { is_owed = true }, perform = function() call('buy') end })
    observable('drop', { guard = 'is_owed', update = { is_owed = false } })
    on('call drop', function() observe('drop') end)
    accepting('not is_owed'))"),
              1, {"the model does not allow it"});
}

TEST_CASE("grouping shrinks the chat's model") {
  // A sender of n lines has (n + 1)^2 states, so 1 + 4 + 9 = 14 in all. Unordered, they are 1 + 3 + 6 = 10, and three
  // unordered senders have C(12, 3).
  checkOutput(command({"explore", "--spec", exampleSpecification("chat")}), 0,
              {"model: " + std::to_string(14 * 14 * 14) + " states", "27 accepting",
               "grouped: " + std::to_string(12 * 11 * 10 / 6) + " states"});
}

TEST_CASE("the chat passes, offline and on the fly, and its faulty builds are caught") {
  checkOutput(onThreeMotes({"generate", "--out", scratch("cases")}, "chat"), 0, {", 0 failed"});
  checkOutput(onThreeMotes({"run", "--time", "5s"}, "chat"), 0, {"3 of 3 exercised"});
  for (const auto& [build, breach] : {std::pair{"chat-echo", "does not allow it"},
                                      {"chat-newest-first", "does not allow it"},
                                      {"chat-forgotten-peer", "observable"}}) {
    checkOutput(onThreeMotes({"run", "--time", "5s"}, build), 1, {breach});
  }
}

}  // namespace micafuzz::testing
