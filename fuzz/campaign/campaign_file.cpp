#include "fuzz/campaign/campaign_file.h"

#include <fmt/format.h>

#include <boost/crc.hpp>
#include <nlohmann/json.hpp>

#include "core-avr/input.h"
#include "fuzz/campaign/encoding.h"
#include "sched/files/scenario_file.h"
#include "sched/files/units.h"
#include "spec/load.h"

namespace micafuzz {
namespace {

constexpr int kCampaignVersion = 1;
constexpr std::size_t kMostCorpusEntries = 100'000;
constexpr std::size_t kMostCorpusBytes = 1 << 30;
constexpr std::array<std::string_view, 5> kNoveltyNames{"none", "strike", "count", "flow", "edge"};

std::filesystem::path inputsIn(const std::filesystem::path& folder) { return folder / "campaign" / "inputs"; }
std::filesystem::path checkpointIn(const std::filesystem::path& folder) { return folder / "campaign" / "checkpoint"; }

CaseFile inputsOf(const CampaignOptions& options) {
  CaseFile inputs{options.given, options.golden, "", 0, kTimingModel, {}, options.scheduler.text()};
  inputs.test.level = options.level;
  return inputs;
}

nlohmann::json headOf(const Checkpoint& checkpoint) {
  nlohmann::json head{
      {"runs", checkpoint.runs}, {"features", checkpoint.features}, {"history", nlohmann::json::array()}};
  for (const auto& [runs, edges, strikes] : checkpoint.history) head["history"].push_back({runs, edges, strikes});
  if (!checkpoint.obligations.empty()) head["obligations"] = checkpoint.obligations;
  head["suppressed"] = {{"causes", checkpoint.suppressed.causes}, {"rules", checkpoint.suppressed.rules}};
  head["doubts"] = checkpoint.doubts;
  head["account"] = encode(checkpoint.account);
  return head;
}

nlohmann::json encode(const Corpus::Entry& entry) {
  nlohmann::json encoded = encode(entry.candidate);
  encoded["novelty"] = kNoveltyNames[static_cast<std::size_t>(entry.novelty)];
  return encoded;
}

Checkpoint decodeHead(const nlohmann::json& head, const TestCase& given) {
  Checkpoint checkpoint{head.at("runs"), {}, head.at("features"), {}, head.value("obligations", std::vector<u64>{})};
  for (const nlohmann::json& sample : head.at("history"))
    checkpoint.history.push_back({sample.at(0), sample.at(1), sample.at(2)});
  if (head.contains("suppressed"))
    checkpoint.suppressed = {head["suppressed"].at("causes"), head["suppressed"].at("rules")};
  checkpoint.doubts = head.value("doubts", std::set<std::string>{});
  checkpoint.account = decodeAccount(head.value("account", nlohmann::json::array()), given);
  return checkpoint;
}

Corpus::Entry decodeEntry(const nlohmann::json& encoded, const TestCase& given) {
  const std::size_t novelty = parseChoice(encoded.at("novelty").get<std::string>(), "a novelty", kNoveltyNames);
  return {decodeCandidate(encoded, given), Coverage::Novelty{low(novelty)}};
}

// Decoding is far slower than counting, so a pass of its own refuses quickly.
void checkCheckpointLimits(const std::filesystem::path& path) {
  StoredReader reader(path, "campaign", kCampaignVersion);
  reader.readLine();
  std::size_t entries = 0;
  std::size_t bytes = 0;
  while (const std::optional<std::string> line = reader.readLine()) {
    bytes += line->size();
    if (++entries > kMostCorpusEntries) reader.fail(fmt::format("more than the limit of {} cases", kMostCorpusEntries));
    if (bytes > kMostCorpusBytes) reader.fail(fmt::format("larger than the limit of {} MiB", kMostCorpusBytes >> 20));
  }
}

}  // namespace

SearchSettings settingsOf(const CampaignOptions& options) {
  boost::crc_32_type seedCases;
  for (const TestCase& seed : options.seedCases) {
    const std::string text = formatScenario(seed);
    seedCases.process_bytes(text.data(), text.size());
  }
  const char* strategy = options.exhaustive ? "exhaustive" : options.strategy == Strategy::Random ? "random" : "guided";
  return {strategy,
          options.seed,
          options.suppressions.all(),
          seedCases.checksum(),
          options.mutatesMessages,
          options.pinRate.value_or(0)};
}

void removeCheckpoint(const std::filesystem::path& folder) {
  std::error_code reportedOnWriting;
  remove(checkpointIn(folder), reportedOnWriting);
}

void writeCampaignInputs(const std::filesystem::path& folder, const CampaignOptions& options) {
  std::error_code reportedOnWriting;
  create_directories(inputsIn(folder).parent_path(), reportedOnWriting);
  writeCaseFile(inputsIn(folder), inputsOf(options));
  writeCheckpoint(folder, settingsOf(options), {}, false);
}

void writeCheckpoint(const std::filesystem::path& folder, const SearchSettings& settings, const Checkpoint& checkpoint,
                     bool isFinished) {
  StoredWriter writer(checkpointIn(folder), "campaign", kCampaignVersion);
  nlohmann::json head = headOf(checkpoint);
  head["finished"] = isFinished;
  head["settings"] = {{"strategy", settings.strategy},
                      {"seed", settings.seed},
                      {"suppressions", settings.suppressions},
                      {"seeds", settings.seedCases},
                      {"mutate_messages", settings.mutatesMessages},
                      {"pin_rate", settings.pinRate}};
  writer.writeLine(head.dump());
  std::size_t bytes = 0;
  for (const Corpus::Entry& entry : checkpoint.corpus) {
    const std::string line = encode(entry).dump();
    bytes += line.size();
    if (bytes > kMostCorpusBytes) break;  // the most telling came first
    writer.writeLine(line);
  }
  writer.commit();
}

std::optional<StoredCampaign> readCampaign(const std::filesystem::path& folder) {
  if (std::error_code ignored; !exists(checkpointIn(folder), ignored)) return std::nullopt;
  checkCheckpointLimits(checkpointIn(folder));
  StoredCampaign stored{readCaseFile(inputsIn(folder), kLua), {}};
  StoredReader reader(checkpointIn(folder), "campaign", kCampaignVersion);
  try {
    const nlohmann::json head = reader.parseJson(reader.readLine().value_or(""));
    stored.checkpoint = decodeHead(head, stored.given.test);
    stored.isFinished = head.at("finished");
    stored.timingModel = reader.timingModel();
    if (const auto found = head.find("settings"); found != head.end())
      stored.settings = {found->at("strategy"),
                         found->at("seed"),
                         found->at("suppressions"),
                         found->at("seeds"),
                         found->value("mutate_messages", false),
                         found->value("pin_rate", u64{0})};
    while (const std::optional<std::string> line = reader.readLine()) {
      stored.checkpoint.corpus.push_back(decodeEntry(reader.parseJson(*line), stored.given.test));
    }
  } catch (const nlohmann::json::exception& error) {
    reader.fail(fmt::format("the checkpoint is damaged ({})", quote(error.what())));
  }
  return stored;
}

bool hasSameFirmware(const TestCase& one, const TestCase& other) {
  return std::ranges::equal(one.motes, other.motes, [](const MoteSetup& ours, const MoteSetup& theirs) {
    return ours.image->file == theirs.image->file && ours.image->chip == theirs.image->chip;
  });
}

std::optional<std::string> differenceOf(const StoredCampaign& stored, const CampaignOptions& options) {
  const CaseFile& theirs = stored.given;
  const CaseFile ours = inputsOf(options);
  const auto fileOf = [](const SharedImage& image) -> const std::string& { return image->file; };
  const auto textOf = [](const TestCase& test) {
    return test.specification
               ? std::optional(std::pair(test.specification->text(), test.specification->source().helpers))
               : std::nullopt;
  };
  if (!hasSameFirmware(theirs.test, ours.test)) return "other firmware";
  if (stored.settings && stored.settings->mutatesMessages != options.mutatesMessages)
    return options.mutatesMessages ? "no --mutate-messages" : "--mutate-messages";
  if (formatBoards(theirs.test) != formatBoards(ours.test)) return "another board or clock";
  if (textOf(theirs.test) != textOf(ours.test)) return "another specification";
  if (!std::ranges::equal(theirs.test.motes, ours.test.motes, {}, &MoteSetup::parts, &MoteSetup::parts))
    return "other parts";
  if (formatScenario(theirs.test) != formatScenario(ours.test)) return "other inputs or another --time";
  if (theirs.test.level != ours.test.level) return "other assumptions";
  if (theirs.scheduler != ours.scheduler) return "another --scheduler";
  if (!std::ranges::equal(theirs.golden.images, ours.golden.images, {}, fileOf, fileOf) ||
      theirs.golden.registers != ours.golden.registers ||
      (!ours.golden.images.empty() && theirs.golden.tolerance != ours.golden.tolerance)) {
    return "another golden firmware, --watch or --tolerance";
  }
  if (!stored.settings) return std::nullopt;
  const SearchSettings settings = settingsOf(options);
  if (stored.settings->strategy != settings.strategy) return "another strategy";
  if (stored.settings->seed != settings.seed) return "another --seed";
  if (stored.settings->seedCases != settings.seedCases) return "other --seeds";
  if (stored.settings->pinRate != settings.pinRate) return "another --pin-rate";
  if (stored.settings->suppressions != settings.suppressions) return "other suppressions";
  return std::nullopt;
}

std::string encode(const Checkpoint& checkpoint) {
  nlohmann::json encoded = headOf(checkpoint);
  encoded["corpus"] = nlohmann::json::array();
  for (const Corpus::Entry& entry : checkpoint.corpus) encoded["corpus"].push_back(encode(entry));
  return encoded.dump();
}

Checkpoint decodeCheckpoint(const std::string& text, const TestCase& given) {
  const nlohmann::json encoded = nlohmann::json::parse(text);
  Checkpoint checkpoint = decodeHead(encoded, given);
  for (const nlohmann::json& entry : encoded["corpus"]) checkpoint.corpus.push_back(decodeEntry(entry, given));
  return checkpoint;
}

}  // namespace micafuzz
