// The real-time clock. Maxim's DS1307 datasheet.
#include <fmt/format.h>

#include <chrono>

#include "devices/parts/catalogue.h"
#include "devices/parts/part.h"

namespace micafuzz {
namespace {

constexpr unsigned fromBcd(unsigned bcd) { return bcd / 16 * 10 + bcd % 16; }
constexpr u8 toBcd(auto value) { return low(value / 10 * 16 + value % 10); }

class Ds1307 final : public Copyable<Ds1307> {
 public:
  enum Key : u8 { Time, SQW };

  void powerOn(Socket& socket) override {
    if (!socket.setup.settings[Time].text.empty()) setTime(socket);
    showOutput(socket);
  }
  void keyChanged(Socket& socket, u8 /*key*/) override {
    setTime(socket);
    showOutput(socket);
  }
  void onDue(Socket& socket) override { showOutput(socket); }

  // The time is read from buffers that a START fills, so it does not count on during a transfer.
  bool twiAddressed(Socket& socket, u8 /*address*/, bool isRead) override {
    catchUp(socket);
    takesPointer_ = !isRead;
    return true;
  }
  bool twiInput(Socket& socket, u8 byte) override {
    constexpr std::array<u8, kTimeAndControl> kWritable{0xFF, 0x7F, 0x7F, 0x07, 0x3F, 0x1F, 0xFF, 0x93};
    if (std::exchange(takesPointer_, false)) {
      pointer_ = byte % registers_.size();
      return true;
    }
    catchUp(socket);
    const std::size_t address = next();
    registers_[address] = address < kWritable.size() ? byte & kWritable[address] : byte;
    // "The divider chain is reset whenever the seconds register is written."
    if (address == Seconds) secondBegan_ = socket.now;
    showOutput(socket);
    return true;
  }
  u8 twiOutput(Socket& /*socket*/) override { return registers_[next()]; }

  std::optional<PartValue> read(const Socket& socket, u8 key) const override {
    if (key != Time) return std::nullopt;
    Ds1307 present = *this;
    present.catchUp(socket);
    const auto& at = present.registers_;
    return fmt::format("20{:02x}-{:02x}-{:02x}T{:02}:{:02x}:{:02x}", at[Year], at[Month], at[Date], present.hour(),
                       at[Minutes], at[Seconds] & 0x7F);
  }

 private:
  enum Register : u8 { Seconds, Minutes, Hours, Day, Date, Month, Year, Control, kTimeAndControl };
  static constexpr unsigned CH = 7, kTwelveHours = 6, PM = 5, OUT = 7, SQWE = 4;

  std::size_t next() { return std::exchange(pointer_, (pointer_ + 1) % registers_.size()); }
  bool isRunning() const { return !bit(registers_[Seconds], CH); }

  void setTime(const Socket& socket) {
    using namespace std::chrono;
    const sys_seconds time = sys_days(year(2000) / 1 / 1) + seconds(socket.whole(Time));
    const year_month_day date(floor<days>(time));
    const hh_mm_ss clock(time - floor<days>(time));
    std::ranges::copy(
        std::array{toBcd(clock.seconds().count()), toBcd(clock.minutes().count()), toBcd(clock.hours().count()),
                   low(weekday(floor<days>(time)).c_encoding() + 1), toBcd(unsigned{date.day()}),
                   toBcd(unsigned{date.month()}), toBcd(int{date.year()} % 100)},
        registers_.begin());
    secondBegan_ = socket.now;
  }

  unsigned hour() const {
    const u8 hours = registers_[Hours];
    return bit(hours, kTwelveHours) ? fromBcd(hours & 0x1F) % 12 + (bit(hours, PM) ? 12 : 0) : fromBcd(hours);
  }

  // Says whether it carries.
  bool count(Register which, unsigned first, unsigned last) {
    const bool carries = fromBcd(registers_[which]) >= last;
    registers_[which] = toBcd(carries ? first : fromBcd(registers_[which]) + 1);
    return carries;
  }

  void countSecond() {
    constexpr std::array<unsigned, 13> kDays{31, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (!count(Seconds, 0, 59) || !count(Minutes, 0, 59)) return;
    const unsigned next = (hour() + 1) % 24;
    registers_[Hours] = bit(registers_[Hours], kTwelveHours)
                            ? low(1 << kTwelveHours | (next >= 12) << PM | toBcd((next + 11) % 12 + 1))
                            : toBcd(next);
    if (next != 0) return;
    count(Day, 1, 7);
    const unsigned month = fromBcd(registers_[Month]) % kDays.size();
    const bool hasLeapDay = month == 2 && fromBcd(registers_[Year]) % 4 == 0;
    if (count(Date, 1, kDays[month] + hasLeapDay) && count(Month, 1, 12)) count(Year, 0, 99);
  }

  void catchUp(const Socket& socket) {
    const Cycle second = socket.chip.state.clock.hz;
    for (; isRunning() && socket.now - secondBegan_ >= second; secondBegan_ += second) countSecond();
  }

  // The square wave falls as a second begins.
  void showOutput(Socket& socket) const {
    constexpr std::array<u64, 4> kHertz{1, 4096, 8192, 32'768};
    const u8 control = registers_[Control];
    if (!socket.isWired(SQW) || !bit(control, SQWE) || !isRunning()) {
      socket.drive(SQW, bit(control, OUT) ? Drive::PullUp : Drive::Low);
      return socket.dueAt(kNever);
    }
    const Cycle second = socket.chip.state.clock.hz;
    const Cycle within = (socket.now - secondBegan_) % second;
    const u64 halves = 2 * kHertz[control & 3];
    const u64 half = within * halves / second;
    socket.drive(SQW, bit(half, 0) ? Drive::PullUp : Drive::Low);
    socket.dueIn(((half + 1) * second + halves - 1) / halves - within);
  }

  std::array<u8, 64> registers_{1 << CH, 0, 0, 1, 1, 1, 0, 0x03};  // at the first power-up
  Cycle secondBegan_ = 0;
  std::size_t pointer_ = 0;
  bool takesPointer_ = false;
};

}  // namespace

PartKind realTimeClockKind() {
  return {"ds1307", "a real-time clock on the TWI",
          withTwiKeys({{"time", PartKey::Date, "such as 2024-02-28T23:59:58; without it, the clock has never been set",
                        "", 0, 1, PartKey::Settable},
                       {"sqw", PartKey::Shared, "SQW/OUT, with a pull-up", ""}},
                      "0x68"),
          Ds1307::make};
}

}  // namespace micafuzz
