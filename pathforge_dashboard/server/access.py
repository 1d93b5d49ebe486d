"""How a server is reached: its token, if it has one, and its name and path in links."""

import hmac
import ipaddress
from dataclasses import dataclass, field
from urllib.parse import quote, urlsplit


@dataclass(frozen=True, slots=True)
class Access:
    token: str | None = field(default=None, repr=False)
    #: The name that others know this machine by; blank on loopback.
    public_name: str = ""
    base_path: str = ""
    #: The scheme, host and port of a proxy, as a browser writes them; blank without one.
    public_origin: str = ""
    #: The base path as ``--public-url`` spells it, since a proxy may tell ``@`` from ``%40``.
    public_path: str = ""

    @property
    def link_path(self) -> str:
        """The base path as it stands in a link."""
        return quote(self.public_path, safe="/%@+") or quote(self.base_path, safe="/@")

    @property
    def cookie_paths(self) -> list[str]:
        """A browser compares a cookie's path letter by letter, so each spelling needs its own."""
        spellings = (self.link_path, quote(self.base_path, safe="/@"), quote(self.base_path))
        return [f"/{path}" for path in dict.fromkeys(spellings)]

    def link(self, host: str, port: int) -> str:
        """Return the address that lets a visitor in. A proxy's takes the place of host and port."""
        host = f"[{host}]" if ":" in host else host
        origin = self.public_origin or f"http://{host}:{port}"
        path = f"{self.link_path}/".lstrip("/")
        query = f"?token={quote(self.token, safe='')}" if self.token else ""
        return f"{origin}/{path}{query}"

    def is_named_in_path(self, host: str) -> bool:
        """Open OnDemand serves ``/node/NAME/PORT``, and sends ``NAME:PORT`` as the host."""
        name, _, port = host.rpartition(":")
        return port.isdecimal() and f"/{self.base_path.lower()}".endswith(f"/{name}/{port}")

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
    """Return the origin and the path as spelled. Raise ``ValueError`` if it is no web address."""
    components, usual_ports = urlsplit(url.strip()), {"http": 80, "https": 443}
    if components.scheme not in usual_ports or not components.hostname:
        raise ValueError("it must begin with https:// or http://, and a host")
    if components.query or components.fragment or components.username:
        raise ValueError("it can have no user, query or fragment")
    host = components.netloc.lower().removesuffix(f":{usual_ports[components.scheme]}")
    return f"{components.scheme}://{host}", components.path.strip("/")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _equal(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())
