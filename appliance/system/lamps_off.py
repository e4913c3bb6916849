"""Run by systemd after the service has ended. A Pi's pins keep their level when the process that set them is killed."""

from appliance.hardware import pins_of
from appliance.settings import load_settings
from firmware.panel import Panel

if __name__ == "__main__":
    Panel(pins_of(load_settings())).close()
