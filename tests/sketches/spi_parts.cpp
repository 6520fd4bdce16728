// Drives a NOR flash on pin 10, two 74HC595 that pin 9 latches, and an SSD1306 on pins 8 and 7 through the SPI library.
#include <Arduino.h>

// That library is not written for this warning.
#pragma GCC diagnostic ignored "-Wconversion"
#include <SPI.h>

enum Pin : uint8_t { kOledData = 7, kOled, kLatch, kFlash };

// Gives the last reply.
template <class... Values>
static uint8_t exchange(uint8_t select, Values... values) {
  uint8_t bytes[] = {static_cast<uint8_t>(values)...};
  SPI.beginTransaction(SPISettings(8000000, MSBFIRST, SPI_MODE0));
  digitalWrite(select, LOW);
  SPI.transfer(bytes, sizeof bytes);
  digitalWrite(select, HIGH);
  SPI.endTransaction();
  return bytes[sizeof bytes - 1];
}

void setup() {
  Serial.begin(1000000);
  for (uint8_t pin = kOledData; pin <= kFlash; ++pin) {
    digitalWrite(pin, pin == kOledData ? LOW : HIGH);
    pinMode(pin, OUTPUT);
  }
  SPI.begin();

  Serial.println(exchange(kFlash, 0x9F, 0), HEX);
  exchange(kFlash, 0x06);
  exchange(kFlash, 0x02, 0, 1, 0, 0x5A);
  while ((exchange(kFlash, 0x05, 0) & 1) != 0) {
  }
  Serial.println(exchange(kFlash, 0x03, 0, 1, 0, 0), HEX);

  exchange(kLatch, 0x12, 0x34);

  exchange(kOled, 0xA1, 0xC8, 0xAF, 0xB1, 0x01, 0x10);
  digitalWrite(kOledData, HIGH);
  exchange(kOled, 0x05);
}

void loop() {}
