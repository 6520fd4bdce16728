#include "report/html/markup.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/property_tree/detail/xml_parser_utils.hpp>
#include <filesystem>

#include "core-avr/input.h"

namespace micafuzz {

std::string htmlText(std::string_view text) {
  return boost::property_tree::xml_parser::encode_char_entities(printable(text));
}

std::string withHandlerNames(std::string_view text, const ChipDescription& chip) {
  std::string named(text);
  // Downwards, as __vector_1 begins __vector_12.
  for (std::size_t vector = chip.vectorCount(); vector-- > 1 && named.find("__vector_") != std::string::npos;)
    boost::replace_all(named, fmt::format("__vector_{}", vector), fmt::format("{}_vect", chip.vectors[vector].name));
  return named;
}

std::string fileNameOf(const Image& image) { return std::filesystem::path(image.name).filename(); }

std::string noTimeFor(std::string_view part) {
  return fmt::format("<p><small>No time was left for {}.</small></p>\n", part);
}

}  // namespace micafuzz
