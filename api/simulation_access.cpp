// A Simulation's inputs, and reading and writing its state.
#include <fmt/format.h>

#include "api/simulation_state.h"
#include "sched/files/mote_names.h"
#include "sched/files/nearest_names.h"
#include "sched/files/part_files.h"
#include "sched/files/part_names.h"

namespace micafuzz::v1 {
namespace {

const Symbol& variableOf(const MoteSetup& setup, std::string_view name) {
  const Symbol* symbol = throwingError([&] { return setup.image->symbols.variableCalled(name); });
  if (symbol == nullptr || symbol->size == 0) {
    std::vector<std::string> known;
    for (const Symbol& each : setup.image->symbols.variables()) {
      if (each.size > 0) known.push_back(each.sourceName);
    }
    throw Error(unknownName(name, "a variable of the firmware", known));
  }
  if (u64{symbol->address} + symbol->size > 0x10000) throw Error(quote(name) + " lies outside memory");
  return *symbol;
}

std::span<u8> eepromOf(Platform& board, std::size_t address, std::size_t count) {
  const std::size_t size = board.chip().eepromBytes;
  if (count > size || address > size - count)
    throw Error(fmt::format("the EEPROM has the addresses from 0 to {}", size - 1));
  return std::span(board.state().mcu.eeprom.contents).subspan(address, count);
}

Pin pinOf(const MoteSetup& setup, std::string_view name) {
  return throwingError([&] { return parsePin(name, setup); });
}

}  // namespace

Bytes Simulation::read(std::string_view variable, unsigned node) const {
  const Symbol& symbol = variableOf(state_->setup(node), variable);
  Bytes bytes;
  while (bytes.size() < symbol.size) {
    const std::optional<u8> byte = state_->mote(node).board().peek(low16(symbol.address + bytes.size()));
    if (!byte) throw Error(quote(variable) + " lies outside memory");
    bytes.push_back(*byte);
  }
  return bytes;
}

void Simulation::write(std::string_view variable, const Bytes& bytes, unsigned node) {
  const std::size_t size = read(variable, node).size();
  if (bytes.size() > size) throw Error(fmt::format("{} has {} bytes, not {}", quote(variable), size, bytes.size()));
  u16 address = low16(variableOf(state_->setup(node), variable).address);
  for (const u8 byte : bytes) state_->mote(node).board().poke(address++, byte);
}

Bytes Simulation::readEeprom(std::size_t address, std::size_t count, unsigned node) const {
  const std::span<const u8> bytes = eepromOf(state_->mote(node).board(), address, count);
  return {bytes.begin(), bytes.end()};
}

void Simulation::writeEeprom(std::size_t address, const Bytes& bytes, unsigned node) {
  std::ranges::copy(bytes, eepromOf(state_->mote(node).board(), address, bytes.size()).begin());
}

std::uint64_t Simulation::uartFrameCycles(unsigned port, unsigned node) const {
  const Platform& board = state_->mote(node).board();
  throwingError([&] { return checkedSerialPort(port, board.chip()); });
  return board.mcu().isReceiving(port) ? board.mcu().frameCycles(port) : 0;
}

void Simulation::sendToUart(const Bytes& bytes, unsigned port, unsigned node) {
  uartFrameCycles(port, node);
  if (!bytes.empty()) state_->subject().receive(low16(node), port, bytes);
}

void Simulation::setPin(std::string_view pin, bool level, unsigned node) {
  const PinChange change{0, pinOf(state_->setup(node), pin), level};
  state_->subject().apply(low16(node), change);
}

void Simulation::setAnalog(std::string_view input, std::string_view value, unsigned node) {
  const SensorValue change = throwingError([&] { return parseSensorValue(0, input, value, state_->setup(node)); });
  state_->subject().apply(low16(node), change);
}

void Simulation::setPart(std::string_view part, std::string_view key, std::string_view value, unsigned node) {
  const PartChange change = throwingError(
      [&] { return parsePartChange(0, part, key, value, state_->setup(node), Clock{cyclesPerSecond()}); });
  state_->subject().apply(low16(node), change);
}

void Simulation::reset(unsigned node) {
  state_->mote(node);
  state_->subject().pulseResetPin(low16(node));
}

bool Simulation::pin(std::string_view pin, unsigned node) const {
  const Pin found = pinOf(state_->setup(node), pin);
  const Mote& mote = state_->mote(node);
  return bit(mote.board().mcu().pinLevels(found.port, mote.cpuState().now).levels, found.number);
}

void Simulation::watchPin(std::string_view pin, unsigned node) {
  const Pin found = pinOf(state_->setup(node), pin);
  std::vector<State::WatchedPin>& watched = state_->watchedPins;
  if (std::ranges::any_of(watched, [&](const auto& each) { return each.node == node && each.name == pin; })) return;
  Platform& board = state_->mote(node).board();
  if (std::ranges::count(watched, node, &State::WatchedPin::node) == 0)
    board.mcu().onSettled.emplace_back(std::bind_front(&State::lookAtPins, state_.get(), node));
  watched.push_back({node, std::string(pin), found, board.state().mcu.ports.level(found)});
}

PartValue Simulation::part(std::string_view part, std::string_view key, unsigned node) const {
  return throwingError([&] { return readPart(state_->mote(node), state_->setup(node), part, key, cycle()); });
}

std::string Simulation::lastToldBy(std::string_view part, unsigned node) const {
  return state_->outputs.partTexts[{node, throwingError([&] { return parsePartName(part, state_->setup(node)); })}];
}

void Simulation::saveParts() {
  throwingError([&] { micafuzz::saveParts(state_->subject()); });
}

}  // namespace micafuzz::v1
