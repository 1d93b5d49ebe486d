"""Who may reach the server. Streamlit itself guards neither media, downloads nor its metrics."""

import html
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pathforge_core.confidence import packing
from pathforge_dashboard.server import hosting
from pathforge_dashboard.server.access import Access, is_loopback

_HEADERS = {
    # Whatever a page came to contain, the browser would fetch nothing from elsewhere.
    "Content-Security-Policy": "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'",
    "Referrer-Policy": "same-origin",
}
#: nginx answers 502 to a response with over 4 kB of headers.
_MAX_LOCATION_LENGTH = 3000
#: A bookmark holds no token, so it needs a cookie that outlives the browser's session.
_COOKIE_SECONDS = 30 * 24 * 3600
_TOKEN_FORM = """<!doctype html><html lang="en"><title>PathForge Dashboard</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<body style="font: 1rem/1.5 sans-serif; max-width: 32rem; margin: 15vh auto; padding: 0 1rem">
<h1>{heading}</h1>
<p>Open the full link that you were sent, or that the server printed when it started. To go on to
this view, paste that link's token, which follows <code>token=</code>.</p>
<form>{view}<label>Token <input name="token" type="password" required autofocus></label>
<button>Open</button></form>"""


class Gate:
    """ASGI middleware in front of every page, file and WebSocket."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        response = None
        if scope["type"] != "lifespan":
            access = hosting.current().access
            response = _refuse_other_sites(HTTPConnection(scope), access)
            scope = _undo_proxy(scope, access) if access.public_origin else scope
            response = response or _check_access(HTTPConnection(scope), access)
        if response is None:
            await self._app(scope, receive, send_with_headers)
        elif scope["type"] == "http":
            await response(scope, receive, send_with_headers)
        else:
            await send({"type": "websocket.close", "code": 1008})  # The handshake ends in a 403.


def _refuse_other_sites(request: HTTPConnection, access: Access) -> Response | None:
    """Refuse a request from another site's page, or one that was meant for another host."""
    host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
    # Cookies ignore ports, so another site on this machine could otherwise use the visitor's.
    origins = (
        [access.public_origin] if access.public_origin else [f"http://{host}", f"https://{host}"]
    )
    if origin is not None and origin.lower() not in origins:
        return PlainTextResponse("Requests from other sites are refused.", 403)
    # A proxy passes on its own name, or the one by which it reached this machine.
    names = _host_name(origins[0].partition("://")[2]), access.public_name.lower()
    is_ours = is_loopback(name := _host_name(host)) or name in names
    if access.public_origin and not (is_ours or access.is_named_in_path(host)):
        return PlainTextResponse("Only the address of --public-url is served.", 403)
    return None


def _undo_proxy(scope: Scope, access: Access) -> Scope:
    """Undo what a proxy may have done: ended TLS, put in another host, stripped the path."""
    scheme, _, host = access.public_origin.partition("://")
    base, path = f"/{access.base_path}".rstrip("/"), scope["path"]
    path = path if f"{path}/".startswith(f"{base}/") else base + path
    headers = [(b"host", host.encode()), *(pair for pair in scope["headers"] if pair[0] != b"host")]
    scheme = scheme if scope["type"] == "http" else scheme.replace("http", "ws")
    return {
        **scope,
        "scheme": scheme,
        "headers": headers,
        "path": path,
        "raw_path": quote(path).encode(),
    }


def _check_access(request: HTTPConnection, access: Access) -> Response | None:
    """Return the gate's own response, or None to let the request through."""
    if access.token is None:
        host = request.headers.get("host", "")
        listening_on = (request.scope.get("server") or ("",))[0]
        if is_loopback(_host_name(host)) and is_loopback(listening_on):
            return _redirect_long_link(request)
        return PlainTextResponse("With --no-token, only localhost is served.", 403)
    has_cookie = access.accepts_cookie(request.cookies.get(access.cookie_name, ""))
    given = request.query_params.get("token")
    if given is not None and (has_cookie or access.accepts_token(given)):
        return _without_token(request, access)
    if has_cookie:
        return _redirect_long_link(request)
    return _ask_for_token(request)


def _ask_for_token(request: HTTPConnection) -> Response:
    """Refuse with a form that keeps the link's view, so that a link without the token opens."""
    view = "".join(
        f'<input type="hidden" name="{html.escape(name)}" value="{html.escape(value)}">'
        for name, value in request.query_params.multi_items()
        if name != "token"
    )
    is_wrong = "token" in request.query_params
    heading = "This is not the dashboard's token" if is_wrong else "This dashboard needs its token"
    return HTMLResponse(_TOKEN_FORM.format(heading=heading, view=view), 401)


def _redirect_long_link(request: HTTPConnection) -> Response | None:
    """Redirect a link with so many overrides that Streamlit would drop all of its parameters."""
    pairs = request.query_params.multi_items()
    return (
        None
        if (packed := packing.with_few_parameters(pairs)) == pairs
        else _redirect(request, packed)
    )


def _redirect(request: HTTPConnection, pairs: list[tuple[str, str]]) -> Response:
    # A relative target works behind any proxy, and can never point to another host.
    page = quote(request.scope["path"].rpartition("/")[2])
    target = f"./{page}?{urlencode(pairs)}" if pairs else f"./{page}"
    headers = {"Cache-Control": "no-store"}
    if len(target) <= _MAX_LOCATION_LENGTH:
        return RedirectResponse(target, 303, headers)
    return HTMLResponse(
        '<!doctype html><meta name="referrer" content="no-referrer">'
        f'<meta http-equiv="refresh" content="0; url={html.escape(target)}">',
        headers=headers,
    )


def _without_token(request: HTTPConnection, access: Access) -> Response:
    pairs = [pair for pair in request.query_params.multi_items() if pair[0] != "token"]
    response = _redirect(request, pairs)
    over_tls = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
    # Lax, as a Strict cookie would not be sent after following a link from an e-mail.
    for path in access.cookie_paths:
        response.set_cookie(
            access.cookie_name,
            access.cookie,
            max_age=_COOKIE_SECONDS,
            path=path,
            httponly=True,
            samesite="lax",
            secure=over_tls,
        )
    return response


def _host_name(host: str) -> str:
    name, colon, port = host.rpartition(":")
    return (name if colon and port.isdecimal() else host).strip("[]")
