"""The front panel: LEDs, buttons and buzzer."""
