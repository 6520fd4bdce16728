// Cases, traces and campaigns. An input is the file itself if it starts as zstd does, and else the text under zstd.
#include <unistd.h>
#include <zstd.h>

#include <fstream>

#include "fuzz/campaign/campaign_file.h"
#include "oracle/trace_check.h"
#include "spec/load.h"
#include "tests/fuzzers/fuzzer.h"

namespace micafuzz::testing {
namespace {

// A campaign's folder, in which the input takes the checkpoint's place.
struct Folder {
  Folder() {
    create_directories(file.parent_path());
    copy(std::filesystem::path(SAMPLES_FOLDER) / "v1.campaign/campaign/inputs", file.parent_path());
  }
  ~Folder() { remove_all(path); }

  std::filesystem::path path = std::filesystem::temp_directory_path() / fmt::format("fuzzer-stored-{}", getpid());
  std::filesystem::path file = path / "campaign/checkpoint";
};

std::string compressed(std::string_view text) {
  std::string result(ZSTD_compressBound(text.size()), '\0');
  result.resize(ZSTD_compress(result.data(), result.size(), text.data(), text.size(), 1));
  return result;
}

void readTrace(const std::filesystem::path& file) {
  // Shows each event as a difference would.
  TraceReader alone(file);
  while (alone.nextCycle() != kNever) Difference{alone.take(), std::nullopt}.text(alone.clock());
  TraceReader expected(file);
  TraceReader actual(file);
  require(!compareTraces(expected, actual, {}), "a trace matches itself");
}

}  // namespace

void fuzzStored(std::string_view input) {
  static const Folder kFolder;
  const bool isFile = input.starts_with("\x28\xb5\x2f\xfd");
  remove(kFolder.file);
  std::ofstream(kFolder.file, std::ios::binary) << (isFile ? std::string(input) : compressed(input));

  const auto mayBe = [&](std::string_view kind) { return isFile || input.find(kind) != std::string_view::npos; };
  if (mayBe("-case")) accepts([] { readCaseFile(kFolder.file, kLua); });
  if (mayBe("-trace")) accepts([] { readTrace(kFolder.file); });
  if (mayBe("-campaign")) accepts([] { readCampaign(kFolder.path); });
}

}  // namespace micafuzz::testing
