// Drives a 24C256, a DS1307, a character display behind a PCF8574, and an SSD1306 through the Wire library.
#include <Arduino.h>
#include <Wire.h>

enum Address : uint8_t { kDisplay = 0x27, kOled = 0x3C, kEeprom = 0x50, kClock = 0x68 };

template <class... Values>
static bool send(uint8_t address, Values... values) {
  const uint8_t bytes[] = {0, static_cast<uint8_t>(values)...};
  Wire.beginTransmission(address);
  Wire.write(&bytes[1], sizeof...(values));
  return Wire.endTransmission() == 0;
}

static void show(uint8_t address, uint8_t count) {
  Wire.requestFrom(address, count);
  while (Wire.available() > 0) {
    Serial.print(Wire.read(), HEX);
    Serial.print(' ');
  }
  Serial.println();
}

static void sendNibble(int nibble, int RS) { send(kDisplay, nibble << 4 | RS | 4, nibble << 4 | RS); }

static void sendToDisplay(int code, int RS) {
  sendNibble(code >> 4, RS);
  sendNibble(code & 15, RS);
}

void setup() {
  Serial.begin(1000000);
  Wire.begin();
  Wire.setClock(400000);
  for (uint8_t address = 8; address < 0x78; ++address) {
    if (send(address)) Serial.println(address, HEX);
  }

  send(kEeprom, 0x01, 0x3E, 0xA1, 0xA2, 0xA3);
  while (!send(kEeprom, 0x01, 0x3E)) {
  }
  show(kEeprom, 3);
  send(kEeprom, 0x01, 0x00);
  show(kEeprom, 1);

  send(kClock, 0);
  show(kClock, 7);

  sendNibble(2, 0);
  sendToDisplay(0x28, 0);
  sendToDisplay(0x0C, 0);
  sendToDisplay('H', 1);
  sendToDisplay(0xC1, 0);
  sendToDisplay('i', 1);

  send(kOled, 0x00, 0xA1, 0xC8, 0xAF, 0x20, 0, 0x21, 2, 3, 0x22, 0, 1);
  send(kOled, 0x40, 0x01, 0x02, 0x01);
}

void loop() {}
