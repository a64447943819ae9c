"""The interactive Claude Code in a pseudo-terminal, whose screen pyte reads."""

import contextlib
import fcntl
import json
import os
import re
import struct
import termios
import threading

import pyte

ENTER, TAB, ESCAPE, DOWN, UP, FOCUS_BAND = "\r", "\t", "\x1b[27u", "\x1b[B", "\x1b[A", "\x18\t"
# Keyboard-protocol switches and queries, which pyte would print or take for styles.
_UNKNOWN = re.compile(rb"\x1b\[[<>=?][0-9;]*[umq]|\x1b[_P].*?\x1b\\")


class Terminal:
    def __init__(self, home, *flags, columns=120, rows=44, theme="dark", env=None, under=()):
        trusted = {str(home.project): {"hasTrustDialogAccepted": True}}
        onboarded = {"hasCompletedOnboarding": True, "theme": theme, "projects": trusted}
        onboarded["customApiKeyResponses"] = {"approved": [home.env["ANTHROPIC_API_KEY"]]}
        (home.path / ".claude.json").write_text(json.dumps(onboarded))
        self.open(home, (*under, *home.claude_argv(*flags)), columns, rows, env)
        self.see("◈")

    @classmethod
    def running(cls, home, *argv, columns=80, rows=24):
        """Any other program."""
        return cls.__new__(cls).open(home, argv, columns, rows, None)

    def open(self, home, argv, columns, rows, env):
        self.written = 0
        self.screen = pyte.Screen(columns, rows)
        self._changed = threading.Condition()
        self._fd, theirs = os.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        env = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8", **(env or {})}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        self.process = home.start(*argv, env=env, start_new_session=True, **pipes)
        os.close(theirs)
        threading.Thread(target=self._read, daemon=True).start()
        return self

    def _read(self):
        stream = pyte.ByteStream(self.screen)
        with contextlib.suppress(OSError):
            while data := os.read(self._fd, 1 << 16):
                with self._changed:
                    self.written += len(data)
                    stream.feed(_UNKNOWN.sub(b"", data))
                    self._changed.notify_all()
        os.close(self._fd)

    @property
    def lines(self):
        """One character for each cell, so that an index is a column."""
        with self._changed:
            cells, size = self.screen.buffer, self.screen
            return [
                "".join(cells[y][x].data[:1] or "\0" for x in range(size.columns))
                for y in range(size.lines)
            ]

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.lines).replace("\0", "")

    def wait(self, condition):
        with self._changed:
            result = self._changed.wait_for(condition, 20)
            assert result, f"the screen never got there:\n{self.text}"
        return result

    def see(self, pattern):
        return self.wait(lambda: re.search(pattern, self.text))

    def see_no(self, pattern):
        self.wait(lambda: not re.search(pattern, self.text))

    def see_rest(self, agents):
        """Until the turn is over with so many subagents left. Before that, every row may move."""

        def is_at_rest():
            text = self.text
            has_rows = text.count("\n  ◯ ") == agents
            return f"Waiting for {agents} back" in text and "esc to int" not in text and has_rows

        self.wait(is_at_rest)

    def press(self, *keys):
        os.write(self._fd, "".join(keys).encode())

    def say(self, line):
        self.press(line)
        self.see(rf"❯\s{re.escape(line)}.*\n─")
        self.press(ENTER)
        self.see_no(rf"❯\s{re.escape(line)}.*\n─")

    def find(self, pattern):
        """The lowest match: the column of its last group, if it has one, and its row."""
        matches = ((re.search(pattern, line), y) for y, line in enumerate(self.lines))
        return [(m.start(m.lastindex or 0), y) for m, y in matches if m][-1:]

    def see_focus(self, pattern):
        self.wait(lambda: any(self.screen.buffer[y][x].reverse for x, y in self.find(pattern)))

    def click(self, pattern, watching=None):
        """Clicks once, and waits until that control, or else the one watched, has changed.

        A click goes to a place. First wait for whatever would move the control, such as a turn.
        """

        def control():
            return [
                self.lines[y][x : x + 30].split("  ")[0] for x, y in self.find(watching or pattern)
            ]

        with self._changed:
            ((x, y),) = self.wait(lambda: self.find(pattern))
            before = control()
            self.click_at(x, y)
            assert self._changed.wait_for(lambda: control() != before, 20), (
                f"a click on {pattern} did nothing:\n{self.text}"
            )

    def click_at(self, x, y):
        self.press(f"\x1b[<0;{x + 1};{y + 1}M\x1b[<0;{x + 1};{y + 1}m")
