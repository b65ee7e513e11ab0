"""Which certificates are trusted, and what to say about one that is not."""

import os
import ssl
import sys
from contextlib import suppress
from pathlib import Path

import certifi

from engine.base.errors import Problem

# A Python that was built on another distribution, as those of uv and conda are, looks in the wrong place.
_LINUX_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem")
_OUT_OF_DATE = (9, 10)  # OpenSSL's codes
_OTHER_NAME = (62, 64)


def tls_context(verify: bool) -> ssl.SSLContext:
    """Raises OSError if the file that SSL_CERT_FILE names cannot be used."""
    if not verify:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context
    context = _system_context()
    # From Python 3.13 the default also demands extensions that a plain private authority lacks; other clients do not.
    context.verify_flags = (context.verify_flags | ssl.VERIFY_X509_PARTIAL_CHAIN) & ~ssl.VERIFY_X509_STRICT
    file, folder = os.environ.get("SSL_CERT_FILE") or None, os.environ.get("SSL_CERT_DIR") or None
    if file or folder:
        try:
            context.load_verify_locations(file, folder)
        except OSError as error:
            raise OSError(f"the certificates in SSL_CERT_FILE cannot be read ({error.strerror})") from None
    return context


def _system_context() -> ssl.SSLContext:
    if sys.platform != "linux":
        import truststore

        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # Not truststore, which on Linux reads every certificate again for each connection.
    context = ssl.create_default_context()
    in_use = ssl.get_default_verify_paths().cafile
    bundle = next((path for path in map(Path, _LINUX_BUNDLES) if path.is_file()), None)
    if bundle is None or in_use is None or not bundle.samefile(in_use):
        with suppress(OSError):
            context.load_verify_locations(bundle or certifi.where())  # a slim container has no bundle of its own
    return context


def certificate_problem(error: ssl.SSLCertVerificationError, authority: str) -> Problem:
    code, reason = getattr(error, "verify_code", None), getattr(error, "verify_message", None) or str(error)
    if code in _OUT_OF_DATE:
        fix = "The service must renew it. If it has, check this machine's clock."
    elif code in _OTHER_NAME:
        fix = "Call the service by a name that its certificate has."
    else:
        fix = "Add its authority to the system's certificates, or name a PEM file of it in SSL_CERT_FILE, and restart."
    message = f"The certificate of {authority} is not trusted (certificate verify failed: {reason.rstrip('.')})"
    return Problem("http-failed", message, fix, status=500)
