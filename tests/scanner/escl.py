"""An eSCL scanner on loopback, for the real sane-airscan backend to talk to."""

import io
import re
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from PIL import Image

from tests.scanner.pnm import private_sane

NAMESPACES = (
    'xmlns:scan="http://schemas.hp.com/imaging/escl/2011/05/03" xmlns:pwg="http://www.pwg.org/schemas/2010/12/sm"'
)
INPUT = """<scan:MinWidth>16</scan:MinWidth><scan:MaxWidth>{width}</scan:MaxWidth>
<scan:MinHeight>16</scan:MinHeight><scan:MaxHeight>{height}</scan:MaxHeight>
<scan:SettingProfiles><scan:SettingProfile>
<scan:ColorModes>{modes}</scan:ColorModes>
<scan:DocumentFormats><pwg:DocumentFormat>image/png</pwg:DocumentFormat></scan:DocumentFormats>
<scan:SupportedResolutions><scan:DiscreteResolutions><scan:DiscreteResolution>
<scan:XResolution>{dpi}</scan:XResolution><scan:YResolution>{dpi}</scan:YResolution>
</scan:DiscreteResolution></scan:DiscreteResolutions></scan:SupportedResolutions>
</scan:SettingProfile></scan:SettingProfiles>"""
FEEDER_STATES = {"jam": "ScannerAdfJam", "cover": "ScannerAdfDoorOpen"}


def document(root, body):
    return f"<scan:{root} {NAMESPACES}>{body}</scan:{root}>"


def opened(sheet):
    return Image.open(io.BytesIO(sheet) if isinstance(sheet, bytes) else Path(sheet))


class Rig(ThreadingHTTPServer):
    """Sheets are image files, as paths or bytes. The scanner's bed is as large as the largest of them."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.glass = None
        self.feeder = []
        self.fault = None
        """jam, cover, busy, hang, unplug or truncate."""
        self.fault_after = 0
        """Pages of a job that come through before the fault."""
        self.dpi = 300
        self.has_glass = True
        self.modes = ["RGB24", "Grayscale8"]
        self.requests = []
        """The settings of the last jobs, as XML."""
        self.stalled = threading.Event()
        self.sent = 0
        self.feeding = False

    def handle_error(self, request, client_address):
        """A client that is killed halfway is part of the tests."""

    @property
    def failing(self):
        return self.fault if self.sent >= self.fault_after else None

    def capabilities(self):
        self.sent = 0
        sizes = [opened(sheet).size for sheet in [*self.feeder, self.glass] if sheet] or [(2480, 3508)]
        width, height = (max(sides) * 300 // self.dpi for sides in zip(*sizes, strict=True))
        modes = "".join(f"<scan:ColorMode>{mode}</scan:ColorMode>" for mode in self.modes)
        caps = INPUT.format(width=width, height=height, dpi=self.dpi, modes=modes)
        glass = f"<scan:Platen><scan:PlatenInputCaps>{caps}</scan:PlatenInputCaps></scan:Platen>" * self.has_glass
        feeder = f"<scan:Adf><scan:AdfSimplexInputCaps>{caps}</scan:AdfSimplexInputCaps></scan:Adf>"
        return document("ScannerCapabilities", f"<pwg:Version>2.6</pwg:Version>{glass}{feeder}")

    def status(self):
        feeder = FEEDER_STATES.get(self.failing, "ScannerAdfLoaded" if self.feeder else "ScannerAdfEmpty")
        state = "Testing" if self.failing == "busy" else "Idle"
        return document("ScannerStatus", f"<pwg:State>{state}</pwg:State><scan:AdfState>{feeder}</scan:AdfState>")


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        if self.path.endswith("ScannerCapabilities"):
            self.answer(200, self.server.capabilities().encode(), Content_Type="text/xml")
        elif self.path.endswith("ScannerStatus"):
            self.answer(200, self.server.status().encode(), Content_Type="text/xml")
        elif self.path.endswith("NextDocument"):
            self.next_document(self.server)
        else:
            self.answer(404)

    def do_POST(self):
        rig = self.server
        settings = self.rfile.read(int(self.headers["Content-Length"])).decode()
        rig.requests = [*rig.requests[-9:], settings]
        rig.feeding = bool(re.search("InputSource>Feeder", settings))
        if rig.failing in ("busy", *FEEDER_STATES) or (rig.feeding and not rig.feeder):
            self.answer(409)
        else:
            self.answer(201, Location=f"http://127.0.0.1:{rig.server_port}/eSCL/ScanJobs/1")

    def do_DELETE(self):
        self.answer(200)

    def next_document(self, rig):
        if rig.failing == "hang":
            rig.stalled.set()
            with suppress(OSError):
                self.connection.recv(1)
        elif rig.failing == "unplug":
            self.connection.shutdown(socket.SHUT_RDWR)
        elif rig.failing in FEEDER_STATES:
            self.answer(409)
        elif (rig.feeding and not rig.feeder) or (not rig.feeding and (rig.sent or not rig.glass)):
            self.answer(404)
        else:
            file = io.BytesIO()
            sheet = opened(rig.feeder.pop(0) if rig.feeding else rig.glass)
            sheet.convert("RGB" if "RGB24" in rig.requests[-1] else "L").save(file, "PNG", compress_level=1)
            png = file.getvalue()[: file.tell() // 2 if rig.failing == "truncate" else None]
            rig.sent += 1
            self.answer(200, png, Content_Type="image/png")


@contextmanager
def escl_scanner(tmp_path, monkeypatch):
    with Rig() as rig:
        (private_sane(tmp_path, monkeypatch, "airscan") / "airscan.conf").write_text(
            f'[devices]\n"Loopback" = http://127.0.0.1:{rig.server_port}/eSCL, eSCL\n'
            "[options]\ndiscovery = disable\nws-discovery = off\n"
        )
        threading.Thread(target=rig.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield rig
        finally:
            rig.shutdown()
