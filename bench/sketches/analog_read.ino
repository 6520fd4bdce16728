// A night light that averages its sensor and logs the level. It waits in analogRead.
#include <Arduino.h>

const int kSamples = 500, kDark = 300;

void setup() {
  Serial.begin(9600);
  pinMode(LED_BUILTIN, OUTPUT);
}

void loop() {
  long sum = 0;
  for (int sample = 0; sample < kSamples; ++sample) sum += analogRead(A0);
  const long level = sum / kSamples;
  digitalWrite(LED_BUILTIN, level < kDark ? HIGH : LOW);
  Serial.print(F("light "));
  Serial.println(level);
}
