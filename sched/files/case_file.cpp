#include "sched/files/case_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core-avr/input.h"
#include "sched/files/part_files.h"
#include "sched/files/scenario_file.h"

namespace micafuzz {
namespace {

using nlohmann::json;

// A case has the lowest version that can hold it, so that only a release that would run it wrongly refuses it.
enum CaseVersion : int { Plain = 1, WithSpecification, WithChips, WithAttachments };
constexpr std::size_t kMostImageBytes = 4 * kMaxFileBytes;

std::string hexOfText(const std::string& text) { return toHex({text.begin(), text.end()}); }

Bytes bytesOfHex(StoredReader& reader, const json& digits) {
  std::optional<Bytes> bytes = fromHex(digits.get_ref<const std::string&>());
  if (!bytes) reader.fail("an attached file is not hexadecimal");
  return *std::move(bytes);
}

std::string textOfHex(StoredReader& reader, const json& digits) {
  const Bytes bytes = bytesOfHex(reader, digits);
  return {bytes.begin(), bytes.end()};
}

void attach(json& body, const TestCase& test) {
  for (const auto& [place, attachment] : attachmentsOf(test)) {
    json blocks = json::array();
    for (const auto& [number, bytes] : attachment.blocks) blocks.push_back({number, toHex(bytes)});
    body["parts"].push_back({{"mote", place.first},
                             {"part", place.second},
                             {"source", hexOfText(attachment.source)},
                             {"size", attachment.size},
                             {"blocks", std::move(blocks)}});
  }
  if (!test.specification) return;
  for (const auto& [name, text] : test.specification->source().helpers) body["helpers"][name] = hexOfText(text);
}

PartAttachments readAttachments(StoredReader& reader, const json& body) {
  PartAttachments attachments;
  for (const json& each : body.value("parts", json::array())) {
    PartAttachment& attachment = attachments[{each.at("mote"), each.at("part")}];
    attachment = {textOfHex(reader, each.at("source")), {}, each.at("size")};
    for (const json& block : each.at("blocks")) attachment.blocks[block.at(0)] = bytesOfHex(reader, block.at(1));
  }
  return attachments;
}

CaseVersion versionFor(const TestCase& test) {
  const bool hasParts = std::ranges::any_of(test.motes, [](const MoteSetup& mote) { return !mote.parts.empty(); });
  if (hasParts || test.hasMicaz() || test.isTest() ||
      (test.specification && !test.specification->source().helpers.empty()))
    return WithAttachments;
  if (hasMixedHardware(test) || (!test.motes.empty() && &test.motes.front().chip() != &defaultChip())) return WithChips;
  return test.specification ? WithSpecification : Plain;
}

std::string nextLine(StoredReader& reader) {
  std::optional<std::string> line = reader.readLine();
  if (!line) reader.fail("the case file is truncated");
  return *std::move(line);
}

std::vector<SharedImage> readImages(StoredReader& reader, const json& body) {
  const json& names = body.at("images");
  if (names.size() > 2 * kMostMotes) reader.fail("too many images");
  std::vector<SharedImage> images;
  std::size_t total = 0;
  for (const json& name : names) {
    const std::optional<Bytes> bytes = fromHex(nextLine(reader));
    if (!bytes) reader.fail("the image is not hexadecimal");
    total += bytes->size();
    if (total > kMostImageBytes)
      reader.fail(fmt::format("the images exceed the limit of {} MiB", kMostImageBytes >> 20));
    const ChipDescription* chip =
        body.contains("chips") ? findChip(body["chips"].at(images.size()).get<std::string>()) : &defaultChip();
    if (chip == nullptr) reader.fail("its chip is not known; this needs a newer micafuzz");
    images.push_back(parseImageAs(*chip, name, {bytes->begin(), bytes->end()}));
  }
  return images;
}

}  // namespace

void writeCaseFile(const std::filesystem::path& path, const CaseFile& contents) {
  std::vector<SharedImage> images;
  std::size_t imageBytes = 0;
  const CaseVersion version = versionFor(contents.test);
  json body{{"assumes", nameOf(contents.test.level)},
            {"failure", {{"kind", contents.failureKind}, {"cycle", contents.failureCycle}}},
            {"scenario", formatScenario(contents.test)}};
  const auto indexOf = [&](const SharedImage& image) {
    if (std::ranges::find(images, image) == images.end()) {
      images.push_back(image);
      imageBytes += image->file.size();
      body["images"].push_back(printable(std::filesystem::path(image->name).filename().string()));
      if (version >= WithChips) body["chips"].push_back(image->chip->name);
    }
    return std::ranges::find(images, image) - images.begin();
  };
  for (const MoteSetup& mote : contents.test.motes) body["motes"].push_back(indexOf(mote.image));
  if (contents.watch.from != kNever) {
    body["watch"] = {{"node", contents.watch.node}, {"from", contents.watch.from}};
  }
  if (!contents.scheduler.empty()) body["scheduler"] = contents.scheduler;
  if (!contents.golden.images.empty()) {
    body["golden"] = {{"tolerance", contents.golden.tolerance}, {"registers", json::array()}};
    for (const SharedImage& image : contents.golden.images) body["golden"]["motes"].push_back(indexOf(image));
    for (const u16 address : contents.golden.registers)
      body["golden"]["registers"].push_back(contents.test.motes.front().chip().registers[address].name);
  }

  const SharedSpecification& specification = contents.test.specification;
  if (specification)
    body["specification"] = printable(std::filesystem::path(specification->name()).filename().string());

  attach(body, contents.test);

  if (imageBytes > kMostImageBytes) {
    throw InputError(fmt::format("{}: not stored: the images exceed the limit of {} MiB; strip them", path.string(),
                                 kMostImageBytes >> 20));
  }
  StoredWriter writer(path, "case", version);
  writer.writeLine(body.dump());
  for (const SharedImage& image : images) writer.writeLine(toHex({image->file.begin(), image->file.end()}));
  if (specification) writer.writeLine(hexOfText(specification->text()));
  writer.commit();
}

CaseFile readCaseFile(const std::filesystem::path& path, LuaLoader lua) {
  StoredReader reader(path, "case", WithAttachments);
  CaseFile contents;
  contents.timingModel = reader.timingModel();
  try {
    const json body = reader.parseJson(nextLine(reader));
    const std::vector<SharedImage> images = readImages(reader, body);
    const bool isSpecified = body.contains("specification");
    if (isSpecified && lua.specification == nullptr) reader.fail("a case with a specification cannot be used here");
    const std::optional<Bytes> specification = isSpecified ? fromHex(nextLine(reader)) : Bytes{};
    if (!specification) reader.fail("the specification is not hexadecimal");
    if (reader.readLine()) reader.fail("unexpected data after the images");
    if (body.at("motes").size() > kMostMotes) reader.fail(fmt::format("more than the limit of {} motes", kMostMotes));
    for (const json& index : body.at("motes")) contents.test.addMote(images.at(index));
    if (contents.test.motes.empty()) reader.fail("the case has no mote");
    contents.test.level = parseLevel(body.at("assumes").get<std::string>());
    contents.failureKind = body.at("failure").at("kind");
    contents.failureCycle = body.at("failure").at("cycle");
    const PartAttachments attachments = readAttachments(reader, body);
    parseScenario(
        {path.string() + ": scenario", body.at("scenario").get<std::string>(), std::nullopt, lua, {}, &attachments},
        contents.test);
    if (isSpecified) {
      SpecificationSource source{body["specification"], {specification->begin(), specification->end()}};
      const json helpers = body.value("helpers", json::object());
      for (const auto& each : helpers.items()) source.helpers[each.key()] = textOfHex(reader, each.value());
      contents.test.specification = lua.specification(std::move(source), contents.test);
    }
    contents.scheduler = body.value("scheduler", "");
    if (body.contains("watch")) {
      contents.watch = {body["watch"].at("node"), body["watch"].at("from")};
      if (contents.watch.node >= contents.test.motes.size()) reader.fail("the watched mote does not exist");
    }
    if (body.contains("golden")) {
      const json& golden = body["golden"];
      contents.golden.tolerance = golden.at("tolerance");
      for (const json& index : golden.at("motes")) contents.golden.images.push_back(images.at(index));
      if (contents.golden.images.size() > contents.test.motes.size()) reader.fail("more golden images than motes");
      for (std::size_t node = 0; node < contents.golden.images.size(); ++node) {
        if (contents.golden.images[node]->chip != &contents.test.motes[node].chip())
          reader.fail("a golden image is for another chip");
      }
      for (const json& name : golden.at("registers")) {
        const std::optional<u16> address = contents.test.motes.front().chip().registerNamed(name.get<std::string>());
        if (!address) reader.fail("a watched register is unknown");
        contents.golden.registers.push_back(*address);
      }
    }
  } catch (const json::exception& error) {
    reader.fail(fmt::format("the case file is damaged ({})", quote(error.what())));
  } catch (const std::out_of_range&) {
    reader.fail("the case file names an image that it does not hold");
  }
  contents.test.sort();
  return contents;
}

std::vector<std::filesystem::path> caseFilesUnder(const std::filesystem::path& folder) try {
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() == ".case" && entry.is_regular_file()) paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
} catch (const std::filesystem::filesystem_error& error) {
  throw InputError(fmt::format("{}: {}", folder.string(), error.code().message()));
}

}  // namespace micafuzz
