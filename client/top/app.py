"""The screen and its keys. Every action is a command that could be typed."""

import contextlib
import re
import sys
import threading
import time

import msgspec
from rich.text import Text
from textual.app import App, ComposeResult
from textual.message import Message
from textual.widgets import Input, Static

from ...machine import lock
from ...schemas.board import Frame
from ...schemas.errors import Refusal
from ..connection import from_shell, replies
from .rows import ORDERS, Board, Row, heading
from .widgets import Choice, Tree, overview

AGE_SECONDS = 15
SEEK_SECONDS = 0.25
ROWS_FOR_DECISIONS = 18
KEYS = "s sort  / filter  e effort  m model  f finish  p pause all  P session  q quit"
AWAY = "The daemon is not running. This goes on when it is back."


class Fed(Message):
    def __init__(self, frame: Frame | None, *, is_first: bool = False) -> None:
        """Without a frame, the daemon is gone."""
        super().__init__()
        self.frame, self.is_first = frame, is_first


class Said(Message):
    def __init__(self, text: str, *, is_refusal: bool) -> None:
        super().__init__()
        self.text = Text(
            " ".join(re.sub(r" Saved in .*", "", text).split()), "red" if is_refusal else "green"
        )


class Top(App[None]):
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = "Tree"
    CSS = """
    Static { height: auto; text-wrap: nowrap; text-overflow: ellipsis; }
    #heading, #keys { text-style: dim; }
    #decisions { height: 20%; min-height: 4; border-top: solid ansi_bright_black; }
    Tree { height: 1fr; overflow-x: hidden; scrollbar-size-vertical: 1; background: transparent; }
    Input { display: none; }
    """
    BINDINGS = [
        ("q,ctrl+c", "quit"),
        ("s", "sort"),
        ("slash", "filter"),
        ("escape", "unfilter"),
        ("e", "effort"),
        ("m", "model"),
        ("f", "finish"),
        ("p", "pause"),
        ("P", "pause_session"),
    ]

    def __init__(self) -> None:
        super().__init__(ansi_color=True)
        self._board, self._order, self._is_away = Board(), next(iter(ORDERS)), False
        self._tree, self._filter = Tree(), Input(placeholder="filter", compact=True)
        self._parts = {id: Static(id=id) for id in ("overview", "heading", "decisions", "keys")}

    def compose(self) -> ComposeResult:
        first, second, *rest = self._parts.values()
        yield from (first, second, self._tree, rest[0], self._filter, rest[1])

    def on_mount(self) -> None:
        self._parts["keys"].update(KEYS)
        self._ages = self.set_interval(AGE_SECONDS, self._draw, pause=True)
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        """Only the first call starts a daemon, so that `stop` holds."""
        decode = msgspec.json.Decoder(Frame).decode
        while True:
            with contextlib.suppress(Refusal, OSError):
                for at, reply in enumerate(replies(from_shell(["top"]), endless=True)):
                    if not reply.status:
                        self.post_message(Fed(decode(reply.text), is_first=not at))
            self.post_message(Fed(None))
            time.sleep(SEEK_SECONDS)
            while not lock.holder():
                time.sleep(SEEK_SECONDS)

    def on_fed(self, fed: Fed) -> None:
        self._is_away = fed.frame is None
        if fed.is_first:
            self._board = Board()
        if fed.frame:
            self._board.take(fed.frame)
        self._ages.resume() if self._board.is_busy else self._ages.pause()
        self._draw()

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw)

    def _draw(self) -> None:
        summary, width, parts = self._board.summary, self.size.width, self._parts
        parts["overview"].update(
            Text(AWAY, "bold red") if self._is_away else overview(summary, width, self.size.height)
        )
        parts["heading"].update(Text(heading(self._order, width - 1)), layout=False)
        parts["decisions"].display = self.size.height >= ROWS_FOR_DECISIONS
        latest = summary.decisions[-max(3, self.size.height // 5 - 1) :]
        parts["decisions"].update(Text("\n".join(latest)), layout=False)
        self._tree.when_empty = "Nothing matches." if self._filter.value else "No live session."
        self._tree.show(self._board.rows(self._order, self._filter.value, time.time()))

    def action_sort(self) -> None:
        names = list(ORDERS)
        self._order = names[(names.index(self._order) + 1) % len(names)]
        self._draw()
        self._tree.action_move(-sys.maxsize)

    def action_filter(self) -> None:
        self._filter.display = True
        self.screen.set_focus(self._filter)

    def action_unfilter(self) -> None:
        self._filter.value, self._filter.display = "", False
        self.screen.set_focus(self._tree)

    def on_input_changed(self) -> None:
        self._draw()

    def on_input_submitted(self) -> None:
        self._filter.display = bool(self._filter.value)
        self.screen.set_focus(self._tree)

    def action_effort(self) -> None:
        if row := self._tree.chosen:
            self._offer("Effort of", row, {each: ["effort", each] for each in row.session.efforts})

    def action_model(self) -> None:
        if (row := self._tree.chosen) and row.subagent:
            self._offer("Model of", row, {each: ["model", each] for each in row.session.models})
        elif row:
            self._offer(
                "Pin in", row, {each: ["pin", each] for each in ("off", *row.session.models)}
            )

    def action_finish(self) -> None:
        if row := self._tree.chosen:
            words = ["finish", row.subagent.id if row.subagent else "--all"]
            options = {"Report and stop": words, "End now": [*words, "--now"]}
            self._offer("Finish" if row.subagent else "Finish all in", row, options, is_named=True)

    def action_pause(self) -> None:
        self._send(["unpause" if self._board.summary.is_paused else "pause"])

    def action_pause_session(self) -> None:
        if row := self._tree.chosen:
            self._send(
                ["unpause" if row.session.is_paused else "pause", f"--session={row.session.id}"]
            )

    def _offer(
        self, what: str, row: Row, options: dict[str, list[str]], is_named: bool = False
    ) -> None:
        scope = [f"--session={row.session.id}"]
        scope += [f"--agent={row.subagent.id}"] if row.subagent and not is_named else []
        title = f"{what} {row.subagent.name if row.subagent else row.session.title}"
        self.push_screen(
            Choice(title, {k: [*words, *scope] for k, words in options.items()}), self._send
        )

    def _send(self, words: list[str] | None) -> None:
        def run(words: list[str]) -> None:
            try:
                for reply in replies(from_shell(words)):
                    self.post_message(Said(reply.text, is_refusal=bool(reply.status)))
            except (Refusal, OSError) as error:
                self.post_message(Said(str(error), is_refusal=True))

        if words:
            threading.Thread(target=run, args=[words], daemon=True).start()

    def on_said(self, said: Said) -> None:
        keys = self._parts["keys"]
        keys.update(said.text)
        self.set_timer(4, lambda: keys.update(KEYS) if keys.content is said.text else None)


def top() -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Refusal("top needs a terminal. `status --watch` and `top --json` write to a pipe.")
    (app := Top()).run()
    return app.return_code or 0
