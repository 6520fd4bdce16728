#include "sched/files/part_files.h"

#include <fmt/format.h>
#include <png.h>

#include <fstream>
#include <set>

#include "core-avr/image/hex_records.h"
#include "core-avr/input_files.h"
#include "devices/parts/part.h"
#include "sched/files/stored_file.h"

namespace micafuzz {
namespace {

constexpr u64 kLargestCardBytes = u64{2} << 30;
// A case holds them all, in hexadecimal on one line.
constexpr std::size_t kMostFilledBlocks = (16 << 20) / SparseMemory::kBlockBytes;
constexpr std::size_t kPieceBytes = 1 << 20;

std::span<const u8> bytesIn(std::string_view text) { return {reinterpret_cast<const u8*>(text.data()), text.size()}; }

SparseMemory readCard(const std::filesystem::path& path, const PartKind& kind) {
  const auto refuse = [&](std::string_view cause) { throw InputError(fmt::format("{}: {}", path.string(), cause)); };
  std::error_code error;
  const u64 size = file_size(path, error);
  if (error) refuse(error.message());
  if (size == 0 || size % SparseMemory::kBlockBytes != 0) refuse("a card's image has whole blocks of 512 bytes");
  if (size > kLargestCardBytes) refuse(fmt::format("larger than the limit of {} GiB", kLargestCardBytes >> 30));
  InputFiles::add(path);
  SparseMemory memory(size, kind.blank);
  std::ifstream stream(path, std::ios::binary);
  std::string chunk;
  for (u64 start = 0; start < size; start += kPieceBytes) {
    chunk.resize(std::min<u64>(size - start, kPieceBytes));
    if (!stream.read(chunk.data(), std::ssize(chunk))) refuse("it cannot be read");
    memory.write(start, bytesIn(chunk));
    if (memory.writtenBlocks().size() > kMostFilledBlocks) refuse("more than the limit of 16 MiB of it is not zero");
  }
  return memory;
}

SparseMemory readChipMemory(const std::filesystem::path& path, const PartKind& kind) {
  SparseMemory memory(kind.memoryBytes, kind.blank);
  const std::string contents = readFile(path);
  const std::string_view text = trimmed(withoutByteOrderMark(contents));
  const std::string tooLarge = fmt::format("the {} has only {} bytes", kind.name, kind.memoryBytes);
  if (looksLikeIntelHex(text) || looksLikeSRecords(text)) {
    (looksLikeIntelHex(text) ? readIntelHex : readSRecords)(path.string(), contents, [&](u64 address, u8 value) {
      if (address >= memory.size()) throw InputError(tooLarge);
      memory.write(address, {&value, 1});
    });
  } else {
    if (contents.size() > memory.size()) throw InputError(fmt::format("{}: {}", path.string(), tooLarge));
    memory.write(0, bytesIn(contents));
  }
  return memory;
}

// From lines of # and .
std::string pngOf(const std::string& picture) {
  Bytes pixels;
  for (const char pixel : picture) {
    if (pixel != '\n') pixels.push_back(pixel == '#' ? 0xFF : 0);
  }
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = static_cast<u32>(picture.find('\n'));
  image.height = static_cast<u32>(pixels.size() / image.width);
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string file(size, 0);
  if (png_image_write_to_memory(&image, file.data(), &size, 0, pixels.data(), 0, nullptr) == 0)
    throw InputError(fmt::format("the picture cannot be encoded: {}", image.message));
  return file.substr(0, size);
}

void forEachSaved(const TestCase& test, const auto& visit) {
  for (std::size_t node = 0; node < test.motes.size(); ++node) {
    for (std::size_t index = 0; index < test.motes[node].parts.size(); ++index) {
      const PartSetup& part = *test.motes[node].parts[index];
      for (std::size_t key = 0; key < part.settings.size(); ++key) {
        if (part.kind->keys[key].type == PartKey::Saved && !part.settings[key].text.empty())
          visit(node, low(index), std::filesystem::path(part.settings[key].text));
      }
    }
  }
}

}  // namespace

std::shared_ptr<const SparseMemory> readPartContents(const std::filesystem::path& path, const PartKind& kind) {
  return std::make_shared<const SparseMemory>(kind.memoryBytes == 0 ? readCard(path, kind)
                                                                    : readChipMemory(path, kind));
}

std::shared_ptr<const SparseMemory> contentsOf(const PartAttachment& attachment, const PartKind& kind) {
  SparseMemory memory(kind.memoryBytes != 0 ? kind.memoryBytes : std::min(attachment.size, kLargestCardBytes),
                      kind.blank);
  for (const auto& [number, bytes] : attachment.blocks) memory.write(number * SparseMemory::kBlockBytes, bytes);
  return std::make_shared<const SparseMemory>(std::move(memory));
}

PartAttachments attachmentsOf(const TestCase& test) {
  PartAttachments attachments;
  for (std::size_t node = 0; node < test.motes.size(); ++node) {
    for (std::size_t index = 0; index < test.motes[node].parts.size(); ++index) {
      const PartSetup& part = *test.motes[node].parts[index];
      PartAttachment& attachment = attachments[{node, index}];
      attachment.source = part.kind->source;
      if (!part.contents) continue;
      attachment.size = part.contents->size();
      for (const auto& [number, block] : part.contents->writtenBlocks())
        attachment.blocks[number] = {block->begin(), block->end()};
    }
  }
  return attachments;
}

void checkSavedParts(const TestCase& test) {
  std::set<std::filesystem::path> taken;
  forEachSaved(test, [&](std::size_t node, u8 index, const std::filesystem::path& path) {
    if (!taken.insert(resolved(path)).second) throw InputError(path.string() + ": two parts are saved there");
    if (test.motes[node].parts[index]->startsFrom == resolved(path)) InputFiles::release(path);
    const OutputFile neverCommitted(path);
  });
}

void saveParts(Simulation& simulation) {
  forEachSaved(simulation.test(), [&](std::size_t node, u8 index, const std::filesystem::path& path) {
    Harness& parts = simulation.mote(node).board().parts();
    OutputFile file(path);
    if (const SparseMemory* memory = parts.part(index).memory()) {
      for (u64 address = 0; address < memory->size(); address += kPieceBytes) {
        const Bytes chunk = memory->read(address, std::min<u64>(kPieceBytes, memory->size() - address));
        file.write({reinterpret_cast<const char*>(chunk.data()), chunk.size()});
      }
    } else {
      const u8 picture = parts.setups()[index]->kind->keyNamed("picture").value();
      file.write(pngOf(std::get<std::string>(parts.read(index, picture, simulation.now()))));
    }
    file.commit();
  });
}

}  // namespace micafuzz
