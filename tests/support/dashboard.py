"""Calls a sandbox's HTTP port as curl does."""

import http.client
import json
from urllib.parse import parse_qs, urlsplit


class Dashboard:
    """`dashboard.GetStudy(name="studies/a")` returns the response as a dict."""

    def __init__(self, kriger, *flags):
        listen = ("--listen", "127.0.0.1:0", "--no-open")
        self.link = kriger("dashboard", *listen, *flags).stdout.strip()
        parts = urlsplit(self.link)
        self.port = parts.port
        self.url = f"http://127.0.0.1:{self.port}/"
        self.token = parse_qs(parts.fragment.partition("?")[2])["token"][0]

    def link_to(self, route):
        return f"{self.url}#{route}{'&' if '?' in route else '?'}token={self.token}"

    def send(self, path, body="", method="POST", **headers):
        """The open response. A header that is None is left out."""
        headers = {"Authorization": f"Bearer {self.token}", **headers}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        given = {k.replace("_", "-"): v for k, v in headers.items() if v is not None}
        connection.request(method, path, body, {"Connection": "close", **given})
        return connection.getresponse()

    def __getattr__(self, method):
        def call(**fields):
            with self.send(f"/v1/{method}", json.dumps(fields)) as response:
                answer = json.load(response)
            assert response.status == 200, answer
            return answer

        return call

    def add_trial(self, params, metrics, study="s"):
        values = {name: {"stringValue": str(value)} for name, value in params.items()}
        return self.AddTrial(
            parent=f"studies/{study}", params=values, result={"metrics": metrics}
        )

    def ask(self, study="s"):
        response = self.SuggestTrials(parent=f"studies/{study}", lease="3600s")
        return response["trials"][0]
