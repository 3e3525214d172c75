"""A loopback OpenAI-compatible images endpoint, which fails on request as `FakeEndpoint` does.

    with FakeImagesEndpoint(lambda request: png_bytes) as endpoint:
        endpoint.script = [error(503), REFUSAL]

`draw` gives an image's bytes or a Response. With `by_url`, images are served from signed links.
"""

import base64

from tests.support.fake_endpoint import FakeEndpoint, Response, _Handler, error

REFUSAL = error(400, "Your request was rejected by the safety system.", code="content_policy_violation")


class FakeImagesEndpoint(FakeEndpoint):
    def __init__(self, draw, *, key=None, by_url=False):
        self.draw = draw
        self.by_url = by_url
        self.files = {}
        self.download_statuses = []
        """Served first, one for each download."""
        self.downloads = []
        """The headers of each, with names in lower case."""
        super().__init__(self._generate, key=key)
        self.RequestHandlerClass = _FileHandler

    def host(self, data):
        with self._lock:
            path = f"/files/{len(self.files)}.png?signature=a%2Bb"
            self.files[path] = data
        return self.url.removesuffix("/v1") + path

    def _generate(self, request):
        if request.path != "/v1/images/generations":
            return error(404, "No such route.")
        image = self.draw(request)
        if isinstance(image, Response):
            return image
        entry = {"url": self.host(image)} if self.by_url else {"b64_json": base64.b64encode(image).decode()}
        return Response(body={"created": 0, "data": [entry]})


class _FileHandler(_Handler):
    def do_GET(self):
        server = self.server
        server.downloads.append({name.lower(): value for name, value in self.headers.items()})
        status = 200 if self.path in server.files else 404
        if server.download_statuses:
            status = server.download_statuses.pop(0)
        content = server.files[self.path] if status == 200 else b""
        self.send_head(status, {}, len(content))
        self.wfile.write(content)
