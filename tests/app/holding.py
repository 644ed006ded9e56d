"""Keeps one of the page's calls on its way, as a slow network or a busy server would."""

from tests.processes import until


class Held:
    """The next call of this name. The server has it at once, unless `unsent`; the page hears at `release`."""

    def __init__(self, page, name, *, unsent=False):
        self._page, self._name, self._unsent = page, name, unsent
        self._route = self._reply = None
        page.route("**/component_server/", self._meet)

    def wait(self):
        """Until the page has made the call."""
        until(lambda: self._page.evaluate("true") and self._route and (self._unsent or self._reply))

    def release(self, **instead):
        """Returns once the page has acted on the reply, or on the JSON given `instead`."""
        self.wait()
        self._route.fulfill(
            **{"json": instead} if instead else {"response": self._reply or self._route.fetch()}
        )
        self._route.request.response().finished()
        self._page.evaluate("fetch('scrubless/widgets/logo.svg').then(reply => reply.text())")

    def _meet(self, route):
        if self._route or route.request.post_data_json["data"]["name"] != self._name:
            return route.fallback()
        self._route = route
        if not self._unsent:
            self._reply = route.fetch()
