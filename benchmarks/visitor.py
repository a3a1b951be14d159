"""A visitor that speaks Streamlit's protocol. Thirty browsers would take the server's cores."""

import json
import secrets
import time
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
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 1, 8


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
        self._stops_fragment, self._stops_left, self._first_wait = "", 0, FIRST_WAIT_SECONDS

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
                self.elements, self._stops_left = [], 0
            elif kind == "delta" and message.delta.HasField("new_element"):
                self.elements.append(message.delta.new_element)
                self._note_stops(message.delta)
            elif kind == "script_finished" and not message.script_finished:
                return

    def think(self, seconds: float) -> None:
        """Meanwhile, ask for the curves' new stops as often as lmf/ui/train/drag.js does."""
        ends, wait = time.monotonic() + seconds, self._first_wait
        while (before := self._stops_left) and time.monotonic() + wait < ends:
            time.sleep(wait)
            request = BackMsg()
            request.rerun_script.fragment_id = self._stops_fragment
            self._socket.send(request.SerializeToString())
            for message in self.answers():
                self._note_stops(message.delta)
                if message.WhichOneof("type") == "script_finished":
                    break
            is_stuck = before == self._stops_left
            wait = min(2 * wait, LONGEST_WAIT_SECONDS) if is_stuck else self._first_wait
        time.sleep(max(0, ends - time.monotonic()))

    def _note_stops(self, delta: Any) -> None:
        component = delta.new_element.bidi_component
        if component.component_name == "slider_stops":
            data = json.loads(json.loads(component.json))
            self._stops_fragment, self._stops_left = delta.fragment_id, data["left"]
            self._first_wait = min(data["slowdown"] * FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS)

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
