"""A visitor that speaks Streamlit's protocol. Thirty browsers would take the server's cores."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

from lmf.ui.session import COOKIE

PATIENCE_SECONDS = 300


class Visitor:
    def __init__(self, url: str) -> None:
        self._url, self._http, self._session_id = url, requests.Session(), ""
        self._http.trust_env = False
        self._http.get(f"{url}/_stcore/health").raise_for_status()
        connection = connect(
            f"{url.replace('http', 'ws')}/_stcore/stream",
            additional_headers={"Cookie": f"{COOKIE}={secrets.token_hex(16)}"},
            max_size=None,
            ping_interval=None,
            proxy=None,
        )
        self._open = ExitStack()
        self._socket = self._open.enter_context(connection)
        self.elements: list[Any] = []
        """All that the last run of the page drew."""

    def ask(self, page: str, *changes: WidgetState) -> None:
        """Request a run without waiting for it."""
        request = BackMsg()
        request.rerun_script.page_name = page
        request.rerun_script.widget_states.widgets.extend(changes)
        self._socket.send(request.SerializeToString())

    def run(self, page: str, *changes: WidgetState) -> None:
        self.ask(page, *changes)
        for message in self.answers():
            kind = message.WhichOneof("type")
            if kind == "new_session":
                self._session_id = message.new_session.initialize.session_id or self._session_id
                self.elements = []
            elif kind == "delta" and message.delta.HasField("new_element"):
                self.elements.append(message.delta.new_element)
            elif kind == "script_finished" and not message.script_finished:
                return

    def drawn(self, kind: str) -> list[Any]:
        return [getattr(element, kind) for element in self.elements if element.HasField(kind)]

    def upload(self, page: str, name: str, content: bytes) -> None:
        request = BackMsg()
        request.file_urls_request.session_id = self._session_id
        request.file_urls_request.file_names.append(name)
        self._socket.send(request.SerializeToString())
        answer = next(m for m in self.answers() if m.HasField("file_urls_response"))
        (urls,) = answer.file_urls_response.file_urls
        self._http.put(
            self._url + urls.upload_url,
            files={name: (name, content)},
            headers={"X-Xsrftoken": str(self._http.cookies["_streamlit_xsrf"])},
        ).raise_for_status()
        change = WidgetState(id=self.drawn("file_uploader")[0].id)
        change.file_uploader_state_value.uploaded_file_info.add(
            name=name, size=len(content), file_id=urls.file_id, file_urls=urls
        )
        self.run(page, change)

    def close(self) -> None:
        self._open.close()

    def answers(self) -> Iterator[ForwardMsg]:
        while True:
            yield ForwardMsg.FromString(self._socket.recv(PATIENCE_SECONDS, decode=False))
