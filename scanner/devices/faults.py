"""What goes wrong with a scanner."""

from scanner.errors import ScannerFault


class NoScanner(ScannerFault):
    """None was found."""


class Jammed(ScannerFault):
    """Paper is stuck in the feeder."""


class CoverOpen(ScannerFault):
    """A cover is open."""


class FeederEmpty(ScannerFault):
    """There is no paper, and no glass to fall back on."""


class Busy(ScannerFault):
    """Something else is using the scanner."""


class Unplugged(ScannerFault):
    """Contact was lost during a job."""


class Hung(ScannerFault):
    """The scanner or its driver stopped answering."""


class Cancelled(ScannerFault):
    """The operator stopped the job."""


def busy() -> Busy:
    return Busy("The scanner is busy. Wait until it has finished, then scan again.")


def cancelled() -> Cancelled:
    return Cancelled("The scan was cancelled. Scan again when ready.")


def fault_of(status: str) -> ScannerFault:
    """From the text of `sane_strstatus`, which is all that python-sane reports."""
    match status:
        case "Document feeder jammed":
            return Jammed("The paper is jammed. Clear the feeder, then scan the remaining pages.")
        case "Scanner cover is open":
            return CoverOpen("The scanner's cover is open. Close it and scan again.")
        case "Document feeder out of documents":
            return FeederEmpty("The feeder is empty. Load the pages and scan again.")
        case "Device busy":
            return busy()
        case "Error during device I/O":
            return Unplugged("Contact with the scanner was lost. Check its cable and power, then scan again.")
        case "Operation was canceled" | "Operation was cancelled":
            return cancelled()
        case "Access to resource has been denied":
            return ScannerFault("This account may not use the scanner. Add it to the 'scanner' group.")
        case "Scanner returned no data":
            return ScannerFault("The scanner sent an empty page. Scan again.")
    return ScannerFault("The scanner failed ({reason}). Switch it off and on, then scan again.", reason=status)
