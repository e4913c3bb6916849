"""The machine under the appliance: its health, clock, power, USB sticks and updates."""
