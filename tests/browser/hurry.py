"""How hurried people use a page: double clicks, a second tab and a slow connection."""

import queue
import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress

from tests.browser.driver import settle, visit

# Spinners never end, so they do not count.
NOTHING_MOVES = """document.getAnimations().every(
    one => one.playState != "running" || one.effect.getTiming().iterations == Infinity)"""


def double_click(target, gap=0.12, position=None):
    """Two clicks on one spot, `gap` seconds apart. The second hits whatever is there by then.

    Up to half a second, the browser takes them for a double click. Later they are two clicks.
    """
    target.hover(position=position)
    target.page.wait_for_function(NOTHING_MOVES)  # A panel that is still opening moves the target.
    target.hover(position=position)
    mouse = target.page.mouse
    mouse.down()
    mouse.up()
    target.page.wait_for_timeout(gap * 1000)
    count = 2 if gap <= 0.5 else 1
    mouse.down(click_count=count)
    mouse.up(click_count=count)


@contextmanager
def second_tab(page, url=None):
    """The same person's other tab, at the same address unless one is given."""
    tab = page.context.new_page()
    visit(tab, url or page.url)
    yield tab
    settle(tab)
    tab.close()
    page.bring_to_front()


class Link(socketserver.ThreadingTCPServer):
    """A way to the server, at `url`, that can be made slow once a page has loaded through it."""

    daemon_threads, request_queue_size = True, 64

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), None)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self._port, self._one_way = server.port, 0.0
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    @contextmanager
    def delayed(self, page, seconds=0.8):
        """In the block, each reply takes this much longer. It ends when all have arrived."""
        self._one_way = seconds / 2
        try:
            yield
            page.wait_for_timeout(seconds * 1000)
        finally:
            self._one_way = 0.0
        settle(page)

    def finish_request(self, browser, _):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self._port)) as server:
            threading.Thread(target=self._carry, args=(browser, server), daemon=True).start()
            self._carry(server, browser)

    def _carry(self, source, target):
        """Bytes keep their order, and those that are under way do not hold up the next."""
        under_way = queue.SimpleQueue()

        def deliver():
            with suppress(OSError):
                for due, chunk in iter(under_way.get, None):
                    time.sleep(max(due - time.monotonic(), 0))
                    target.sendall(chunk)
                target.shutdown(socket.SHUT_RDWR)

        courier = threading.Thread(target=deliver, daemon=True)
        courier.start()
        with suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            while chunk := source.recv(2**16):
                under_way.put((time.monotonic() + self._one_way, chunk))
        under_way.put(None)
        courier.join()
