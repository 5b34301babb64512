"""Standard Webhooks signatures. The library needs a body whole, and we hold none from an unknown sender."""

import base64
import hmac
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from dreaming.errors import BadInput, Unauthorized
from dreaming.store.tokens import Caller

TOLERANCE_SECONDS = 300
LEAST_KEY_BYTES = 24


@dataclass(frozen=True)
class Signature:
    """A claim whose headers are in order. Only the body can show whether it is true."""

    prefix: bytes
    offered: list[bytes]
    signers: Mapping[str, Caller]

    @classmethod
    def read(cls, headers: Mapping[str, str], signers: Mapping[str, Caller], now: datetime) -> "Signature":
        message_id, sent = headers.get("webhook-id"), headers.get("webhook-timestamp", "")
        if not (message_id and sent.isascii() and sent.isdigit() and len(sent) < 20):
            raise Unauthorized("A signature needs the headers webhook-id and webhook-timestamp (in seconds).")
        if abs(now.timestamp() - int(sent)) > TOLERANCE_SECONDS:
            raise Unauthorized("The webhook-timestamp is more than 5 minutes from the server's time.")
        if not signers:
            raise Unauthorized("This server has no webhook secret. Send a token.")
        offered = headers["webhook-signature"].encode("latin-1").split()
        return cls(f"{message_id}.{sent}.".encode("latin-1"), offered, signers)

    def signer(self, body: Iterable[bytes]) -> Caller:
        digests = {secret: hmac.new(key_of(secret), self.prefix, "sha256") for secret in self.signers}
        for chunk in body:
            for digest in digests.values():
                digest.update(chunk)
        for secret, digest in digests.items():
            expected = b"v1," + base64.b64encode(digest.digest())
            if any(hmac.compare_digest(expected, one) for one in self.offered):
                return self.signers[secret]
        raise Unauthorized("The signature matches no webhook secret. Sign the body exactly as it is sent.")


def key_of(secret: str) -> bytes:
    text = secret.removeprefix("whsec_").rstrip("=")
    try:
        key = base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
    except ValueError:
        key = b""
    if len(key) < LEAST_KEY_BYTES:
        raise BadInput(
            f"DREAMING_WEBHOOK_SECRET must be whsec_ and then at least {LEAST_KEY_BYTES} random bytes in base64, "
            "as from `openssl rand -base64 32`."
        )
    return key
