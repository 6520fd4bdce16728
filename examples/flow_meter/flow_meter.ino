// A flow meter for an Uno. It counts a turbine's pulses on pin 2, reads a TMP102 on the TWI, and takes commands:
// "total", "temperature" and "clear". It has a race; -DFIXED builds it without.
#include <Arduino.h>
#include <Wire.h>

const uint8_t kTurbinePin = 2;
const uint8_t kThermometer = 0x48;
const unsigned long kIntervalMilliseconds = 10;

volatile uint8_t pulses;
unsigned long total;

void countPulse() { ++pulses; }

void addPulses() {
#ifdef FIXED
  noInterrupts();
#endif
  total += pulses;
  pulses = 0;
#ifdef FIXED
  interrupts();
#endif
}

void printTemperature() {
  if (Wire.requestFrom(kThermometer, uint8_t{2}) != 2) {
    Serial.println(F("no sensor"));
    return;
  }
  const int8_t degrees = static_cast<int8_t>(Wire.read());
  Serial.print(degrees + Wire.read() / 256.0, 1);
  Serial.println(F(" C"));
}

void execute(const char* command) {
  if (strcmp(command, "total") == 0) {
    Serial.print(total);
    Serial.println(F(" pulses"));
  } else if (strcmp(command, "temperature") == 0) {
    printTemperature();
  } else if (strcmp(command, "clear") == 0) {
    total = 0;
    Serial.println(F("ok"));
  } else {
    Serial.println(F("unknown command"));
  }
}

void readCommands() {
  static char line[16];
  static uint8_t length;
  while (Serial.available() > 0) {
    const char letter = static_cast<char>(Serial.read());
    if (letter == '\n') {
      line[length] = 0;
      length = 0;
      execute(line);
    } else if (letter != '\r' && length < sizeof line - 1) {
      line[length++] = letter;
    }
  }
}

void setup() {
  Serial.begin(115200);
  Wire.begin();
  attachInterrupt(digitalPinToInterrupt(kTurbinePin), countPulse, RISING);
}

void loop() {
  static unsigned long last;
  if (millis() - last >= kIntervalMilliseconds) {
    last += kIntervalMilliseconds;
    addPulses();
  }
  readCommands();
}
