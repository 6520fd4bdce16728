#include "report/verdict_files.h"

#include "core-avr/input.h"
#include "report/junit.h"
#include "report/sarif.h"

namespace micafuzz {
namespace {

void writeWhole(const std::filesystem::path& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

}  // namespace

void writeJunitFile(const std::filesystem::path& path, const std::string& suiteName,
                    const std::vector<Verdict>& verdicts) {
  writeWhole(path, toJunit(printable(suiteName), verdicts));
}

void writeSarifFile(const std::filesystem::path& path, const std::vector<Verdict>& verdicts,
                    std::string_view toolVersion) {
  writeWhole(path, toSarif(verdicts, sourceRootOf(std::filesystem::current_path()), toolVersion));
}

}  // namespace micafuzz
