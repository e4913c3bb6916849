"""The TLS certificate that the settings name."""

import ssl
from pathlib import Path
from typing import NamedTuple

from cryptography import x509

from appliance.settings import ServerSettings
from scanner.errors import UsageError


class UnusableCertificate(UsageError):
    """The certificate or its private key is missing, unreadable or not the other's."""


class Certificate(NamedTuple):
    context: ssl.SSLContext
    names: list[str]
    """These are the host names and addresses that it is for."""


def load_certificate(data: Path, chosen: ServerSettings) -> Certificate | None:
    """Return None if the settings name no certificate."""
    if not chosen.certificate:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    certificate, private_key = data / chosen.certificate, data / (chosen.private_key or chosen.certificate)
    try:
        for path in (certificate, private_key):
            if not path.is_file():  # Reading a pipe or a device might never end.
                raise UnusableCertificate("The TLS file {path} does not exist. Check its name.", path=path)
        # Without a password, OpenSSL would wait at the terminal for that of an encrypted key.
        context.load_cert_chain(certificate, private_key, password="")
        extensions = x509.load_pem_x509_certificate(certificate.read_bytes()).extensions
    except (OSError, ValueError) as error:
        raise UnusableCertificate(
            "The TLS certificate cannot be used: {why}. Check both files.", why=str(error)
        ) from None
    alternatives = [each.value for each in extensions if isinstance(each.value, x509.SubjectAlternativeName)]
    return Certificate(context, [str(name.value) for names in alternatives for name in names])
