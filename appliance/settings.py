"""Where the data and its key lie, and the settings file."""

import json
import os
import re
import tomllib
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, get_origin

from scanner.errors import UsageError

SETTINGS_FILE = "settings.toml"


def is_packaged() -> bool:
    """Tell whether this is the Debian package's appliance rather than a workstation."""
    return os.environ.get("SAMEHAND_APPLIANCE") == "1"


def data_folder() -> Path:
    home = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    return Path(os.environ.get("SAMEHAND_DATA") or home / "samehand")


def key_file() -> Path | None:
    """Return the key file's path, or None on the packaged appliance, whose key must stay off its own disk."""
    if named := os.environ.get("SAMEHAND_KEY"):
        return Path(named)
    if is_packaged():
        return None
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "samehand/key"


def _between(default: float, low: float, high: float) -> Any:
    return field(default=default, metadata={"range": (low, high)})


@dataclass(frozen=True)
class CounterSettings:
    site: str = ""
    language: str = field(default="en", metadata={"choices": ("en", "ar")})
    light_threshold: float = _between(1.0, 0.5, 4)
    clear_seconds: int = _between(120, 1, 3600)


@dataclass(frozen=True)
class ScannerSettings:
    device: str = ""
    dpi: int = _between(300, 150, 600)
    timeout_seconds: float = _between(60.0, 1, 3600)
    network: bool = False
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ServerSettings:
    certificate: str = ""
    private_key: str = ""
    hosts: list[str] = field(default_factory=list)
    idle_minutes: int = _between(15, 1, 720)
    workers: int = _between(1, 1, 16)
    queue: int = _between(4, 1, 16)


@dataclass(frozen=True)
class RetentionSettings:
    """How many days records are kept. 0 keeps them for ever."""

    case_days: int = _between(0, 0, 36500)
    person_days: int = _between(0, 0, 36500)

    @property
    def is_on(self) -> bool:
        return bool(self.case_days or self.person_days)


@dataclass(frozen=True)
class BackupSettings:
    """The backups to a stick that has been chosen for them. A period of 0 is off."""

    every_hours: int = _between(24, 0, 8760)
    keep: int = _between(7, 1, 1000)
    warn_days: int = _between(7, 0, 3650)


@dataclass(frozen=True)
class ChequeSettings:
    """The bank's policy by amount. A limit of 0 is off."""

    refer_above: float = _between(0, 0, 10**15)
    strict_above: float = _between(0, 0, 10**15)
    strict_threshold: float = _between(2.0, 0.5, 4)
    pay_below: float = _between(0, 0, 10**15)

    def __post_init__(self) -> None:
        if any(0 < limit < self.pay_below for limit in (self.refer_above, self.strict_above)):
            raise ValueError("cheques.pay_below must not be above cheques.refer_above or cheques.strict_above")


@dataclass(frozen=True)
class Settings:
    counter: CounterSettings = CounterSettings()
    scanner: ScannerSettings = field(default_factory=ScannerSettings)
    server: ServerSettings = field(default_factory=ServerSettings)
    retention: RetentionSettings = RetentionSettings()
    backup: BackupSettings = BackupSettings()
    cheques: ChequeSettings = ChequeSettings()
    pins: dict[str, Any] = field(default_factory=dict)


def _build(cls: Any, table: dict[str, Any], prefix: str = "") -> Any:
    known = {each.name: each for each in fields(cls)}
    values = {}
    for name, value in table.items():
        if name not in known:
            raise ValueError(f"{prefix}{name} is not a setting; here there are {', '.join(known)}")
        wanted: Any = get_origin(known[name].type) or known[name].type
        rules = known[name].metadata
        if is_dataclass(wanted) and isinstance(value, dict):
            value = _build(wanted, value, f"{name}.")
        elif type(value) is not wanted and (wanted, type(value)) != (float, int):
            raise ValueError(f"{prefix}{name} must be of type {'table' if is_dataclass(wanted) else wanted.__name__}")
        elif wanted is list and not all(isinstance(each, str) for each in value):
            raise ValueError(f"{prefix}{name} must be a list of names in quotes")
        elif "range" in rules and not rules["range"][0] <= value <= rules["range"][1]:
            raise ValueError(f"{prefix}{name} must be from {rules['range'][0]} to {rules['range'][1]}")
        elif "choices" in rules and value not in rules["choices"]:
            raise ValueError(f"{prefix}{name} must be one of {', '.join(rules['choices'])}")
        values[name] = value
    return cls(**values)


def parse_settings(text: str) -> Settings:
    try:
        return _build(Settings, tomllib.loads(text))
    except ValueError as error:
        raise UsageError("The settings cannot be used: {why}. Correct settings.toml.", why=error) from None


def settings_text(data: Path) -> str:
    path = data / SETTINGS_FILE
    try:
        return path.read_text("utf-8-sig") if path.exists() else ""
    except UnicodeDecodeError:
        raise UsageError("{path} is not UTF-8 text. Save it as UTF-8.", path=path) from None


def _in_toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_key_in_toml(name)} = {_in_toml(each)}" for name, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_in_toml, value))}]"
    if isinstance(value, str | bool):
        # TOML writes these as JSON does, except that it also escapes DEL.
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    return str(value)


def _key_in_toml(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _in_toml(name)


def text_of(settings: Settings) -> str:
    """Write the settings that differ from the defaults, as the content of a settings file."""
    defaults, sections = asdict(Settings()), []
    for section, table in asdict(settings).items():
        changed = {name: value for name, value in table.items() if value != defaults[section].get(name)}
        if lines := [f"{_key_in_toml(name)} = {_in_toml(value)}\n" for name, value in changed.items()]:
            sections.append("".join([f"[{section}]\n", *lines]))
    return "\n".join(sections)


def load_settings(data: Path | None = None) -> Settings:
    return parse_settings(settings_text(data or data_folder()))
