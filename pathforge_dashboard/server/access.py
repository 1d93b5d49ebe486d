"""How a server is reached: its token, if it has one, and its name and path in links."""

import hmac
import ipaddress
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit


@dataclass(frozen=True, slots=True)
class Access:
    token: str | None = field(default=None, repr=False)
    #: The name that others know this machine by; blank on loopback.
    public_name: str = ""
    base_path: str = ""
    #: The scheme, host and port of a proxy, as a browser writes them; blank without one.
    public_origin: str = ""

    @property
    def cookie_name(self) -> str:
        """Differs between tokens, so that two dashboards on one machine keep their own cookies."""
        return f"pathforge_{self._derived('name')[:8]}"

    @property
    def cookie(self) -> str:
        return self._derived("value")

    def accepts_token(self, given: str) -> bool:
        return _equal(Access(given).cookie, self.cookie)

    def accepts_cookie(self, given: str) -> bool:
        return _equal(given, self.cookie)

    def _derived(self, purpose: str) -> str:
        message = (self.token or "").encode(errors="replace")
        return hmac.new(purpose.encode(), message, "sha256").hexdigest()


def split_public_url(url: str) -> tuple[str, str]:
    """Return the origin and the base path. Raise ``ValueError`` if it is no plain web address."""
    parts, usual_ports = urlsplit(url.strip()), {"http": 80, "https": 443}
    if parts.scheme not in usual_ports or not parts.hostname:
        raise ValueError("it must begin with https:// or http://, and a host")
    if parts.query or parts.fragment or parts.username:
        raise ValueError("it can have no user, query or fragment")
    host = parts.netloc.lower().removesuffix(f":{usual_ports[parts.scheme]}")
    return f"{parts.scheme}://{host}", unquote(parts.path).strip("/")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _equal(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())
