"""The addresses that the dashboard serves itself, beside Streamlit's."""

from importlib.metadata import version

from anyio import CapacityLimiter, to_thread
from plotly.offline import get_plotlyjs
from starlette.datastructures import QueryParams
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from pathforge_dashboard.server import hosting

PLOTLY = f"_plotly-{version('plotly')}.js"
#: More pictures at once would only take the cores from the pages.
_PICTURES_AT_ONCE = 3


class OwnRoutes:
    """ASGI middleware that serves pictures and Plotly beside any page, under any base path."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._limiter = app, CapacityLimiter(_PICTURES_AT_ONCE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and scope["path"].endswith("/_picture"):
            respond, query = hosting.current().pictures.respond, QueryParams(scope["query_string"])
            app = await to_thread.run_sync(respond, query, limiter=self._limiter)
        elif scope["type"] == "http" and scope["path"].endswith(f"/{PLOTLY}"):
            app = GZipMiddleware(await to_thread.run_sync(_plotly), compresslevel=1)
        await app(scope, receive, send)


def _plotly() -> Response:
    headers = {"Cache-Control": "private, max-age=31536000, immutable"}
    return Response(get_plotlyjs(), headers=headers, media_type="text/javascript")
