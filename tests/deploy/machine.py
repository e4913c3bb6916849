"""A whole emulated arm64 computer with no network: kernel, systemd, an 800x480 screen and two USB sticks."""

import re
import socket
import subprocess
import time

from PIL import Image

STICKS = ("key", "spare")
PROMPT = re.compile(rb"<<(.*?)>> (\d+)\r?\n", re.DOTALL)


class Machine:
    def __init__(self, folder):
        self.folder = folder

    def build(self, root):
        """From an installed root with a kernel."""
        self.folder.mkdir()
        for name, pattern in (("kernel", "vmlinuz-*"), ("initrd", "initrd.img-*")):
            (self.folder / name).write_bytes(next((root / "boot").glob(pattern)).read_bytes())
        subprocess.run(["mke2fs", "-q", "-t", "ext4", "-d", root, self.folder / "card", "6G"], check=True)
        for stick in STICKS:
            subprocess.run(["mkfs.vfat", "-C", self.folder / stick, "600000"], check=True, capture_output=True)

    def put_on_stick(self, file):
        subprocess.run(["mcopy", "-i", self.folder / "spare", file, "::"], check=True)

    def switch_on(self):
        options = f"""
            -M virt -cpu cortex-a76 -m 2048 -nic none -display none -no-reboot -kernel kernel -initrd initrd
            -drive file=card,format=raw,if=virtio -device virtio-gpu-pci,xres=800,yres=480
            -device qemu-xhci -device usb-tablet -device usb-kbd
            {" ".join(f"-drive file={stick},format=raw,if=none,id={stick}" for stick in STICKS)}
            -device usb-storage,drive=key
            -chardev socket,id=line,path=serial,server=on,wait=off,logfile=serial.log -serial chardev:line
            -monitor unix:monitor,server,nowait
        """
        kernel = "root=/dev/vda rw quiet console=ttyAMA0 systemd.debug_shell=ttyAMA0 systemd.getty_auto=no"
        self.process = subprocess.Popen(["qemu-system-aarch64", *options.split(), "-append", kernel], cwd=self.folder)
        while not self._answers():
            assert self.process.poll() is None
            time.sleep(2)

    def _answers(self):
        try:
            return self.run("true", 5) == ""
        except OSError:
            return False

    def pull_the_plug(self):
        self.process.kill()
        self.process.wait()

    def _connected(self, name, seconds):
        line = socket.socket(socket.AF_UNIX)
        line.settimeout(seconds)
        line.connect(str(self.folder / name))
        return line

    def control(self, command):
        """A command for QEMU's monitor."""
        with self._connected("monitor", 60) as line:
            line.sendall(f"{command}\n".encode())
            heard = b""
            while heard.count(b"(qemu) ") < 2:
                heard += line.recv(4096)

    def screen(self):
        self.control("screendump screen.ppm")
        return Image.open(self.folder / "screen.ppm")

    def run(self, command, seconds=1800):
        """What a command prints as root. It must succeed."""
        with self._connected("serial", seconds) as line:
            line.sendall(f"out=$({{ {command}; }} 2>&1 </dev/null); printf '<''<%s>''> %d\\n' \"$out\" $?\n".encode())
            heard = b""
            while not (answer := PROMPT.search(heard)):
                heard += line.recv(4096) or b"<<Switched off.>> 1\n"
        printed = answer[1].decode(errors="replace").replace("\r", "")
        assert answer[2] == b"0", f"{command}\n{printed}"
        return printed
