"""The exception tree. Every message names the cause and the remedy, and every class carries its exit code."""


class SamehandError(Exception):
    """A failure that the user can act on.

    The template is kept apart from its values so that the web pages can translate it.
    """

    exit_code = 1

    def __init__(self, template: str, /, **values: object) -> None:
        super().__init__(template)
        self.template = template
        self.values = values

    def __str__(self) -> str:
        return self.template.format(**self.values) if self.values else self.template


class UsageError(SamehandError):
    """The request itself is wrong."""

    exit_code = 2


class UnusableInput(SamehandError):
    """A file or sample that cannot be judged."""

    exit_code = 3


class ScannerFault(SamehandError):
    """The scanner failed."""

    exit_code = 4
