"""The addresses that the dashboard serves itself, beside Streamlit's."""

from anyio import CapacityLimiter, to_thread
from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Receive, Scope, Send

from pathforge_dashboard.server import hosting

#: More pictures at once would only take the cores from the pages.
_PICTURES_AT_ONCE = 3


class PictureRoute:
    """ASGI middleware that answers ``_picture`` beside any page, whatever the base path is."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._limiter = app, CapacityLimiter(_PICTURES_AT_ONCE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and scope["path"].endswith("/_picture"):
            respond, query = hosting.current().pictures.respond, QueryParams(scope["query_string"])
            app = await to_thread.run_sync(respond, query, limiter=self._limiter)
        await app(scope, receive, send)
