// Sends records over RS-485, whose driver must stay on up to the last bit. It waits in Serial.flush.
#include <Arduino.h>

const uint8_t kDriverEnable = 2, kDoorSwitch = 4;
unsigned long records = 0;

void setup() {
  Serial.begin(9600);
  pinMode(kDriverEnable, OUTPUT);
  pinMode(kDoorSwitch, INPUT_PULLUP);
}

void loop() {
  digitalWrite(kDriverEnable, HIGH);
  Serial.print(F("record "));
  Serial.print(++records);
  Serial.println(digitalRead(kDoorSwitch) == HIGH ? F(": door open") : F(": door shut"));
  Serial.flush();
  digitalWrite(kDriverEnable, LOW);
}
