"""Builds the Debian packages into dist/, and signed updates if given a key."""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, load_pem_private_key

from appliance.system import selftest
from appliance.system.updates.bundle import SUFFIX, write_bundle
from deploy.release import MACHINES, PROJECT, build_release, build_wheel, version_of

RELEASE = "opt/samehand"
EMPTY_FOLDERS = ("etc/samehand/update-keys", "etc/chromium/policies/managed", "media/samehand", "var/lib/samehand")


def build_deb(tree: Path, architecture: str, output: Path, key: Ed25519PrivateKey | None = None) -> Path:
    """`tree` already holds the release."""
    version = (tree / RELEASE / "VERSION").read_text().strip()
    shutil.copytree(PROJECT / "deploy/root", tree, dirs_exist_ok=True)
    for folder in EMPTY_FOLDERS:
        (tree / folder).mkdir(parents=True, exist_ok=True)
    manual = tree / "usr/share/doc/samehand"
    shutil.copytree(PROJECT / "docs", manual / "docs")
    shutil.copy(PROJECT / "README.md", manual)
    shutil.copy(PROJECT / "LICENSE", manual / "copyright")
    if key:
        public = key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
        (tree / "etc/samehand/update-keys/publisher.pem").write_bytes(public)
    conffiles = sorted(path.relative_to(tree) for path in (tree / "etc").rglob("*") if path.is_file())
    (tree / "DEBIAN/conffiles").write_text("".join(f"/{path}\n" for path in conffiles))
    paths = [tree, *tree.rglob("*")]
    for path in paths:
        path.chmod(0o755 if path.is_dir() or os.access(path, os.X_OK) else 0o644)
    control = tree / "DEBIAN/control"
    kilobytes = sum(path.stat().st_size for path in paths) // 1024
    control.write_text(control.read_text().format(version=version, architecture=architecture, kilobytes=kilobytes))
    deb = output / f"samehand_{version}_{architecture}.deb"
    subprocess.run(["dpkg-deb", "--root-owner-group", "-Zzstd", "-z6", "--build", tree, deb], check=True)
    return deb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("architectures", nargs="+", choices=MACHINES)
    parser.add_argument("--key", type=Path, help="an Ed25519 private key in PEM form")
    parser.add_argument("--output", type=Path, default=PROJECT / "dist")
    options = parser.parse_args()
    key = load_pem_private_key(options.key.read_bytes(), None) if options.key else None
    if key is not None and not isinstance(key, Ed25519PrivateKey):
        parser.error("make the key with: openssl genpkey -algorithm ed25519 -out update-key.pem")
    if not selftest.record():
        parser.error("record the known answers first: python -m appliance.system.selftest --record")
    selftest.self_test()
    options.output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        wheel = build_wheel(Path(name))
        for architecture in options.architectures:
            tree = Path(name) / architecture
            build_release(wheel, architecture, tree / RELEASE)
            deb = build_deb(tree, architecture, options.output, key)
            if key:
                write_bundle(tree / RELEASE, version_of(wheel), MACHINES[architecture], key, deb.with_suffix(SUFFIX))
            shutil.rmtree(tree)


if __name__ == "__main__":
    main()
