// A traffic light that logs each round. It waits in delay.
#include <Arduino.h>

const uint8_t kRed = 13, kYellow = 12, kGreen = 11;
unsigned rounds = 0;

void show(uint8_t lamp, unsigned long milliseconds) {
  digitalWrite(lamp, HIGH);
  delay(milliseconds);
  digitalWrite(lamp, LOW);
}

void setup() {
  Serial.begin(9600);
  pinMode(kRed, OUTPUT);
  pinMode(kYellow, OUTPUT);
  pinMode(kGreen, OUTPUT);
}

void loop() {
  show(kRed, 500);
  show(kGreen, 400);
  show(kYellow, 100);
  Serial.print(F("round "));
  Serial.println(++rounds);
}
