"""Reading from a person: line editing, history, highlighting and single keys."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress

import click
import platformdirs
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import Completer, DynamicCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.filters import has_completions
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.input.typeahead import get_typeahead, store_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.lexers import Lexer, PygmentsLexer
from prompt_toolkit.shortcuts import CompleteStyle
from prompt_toolkit.styles import Style
from pygments.lexers.prolog import PrologLexer

from thence.console.statements import COMMAND, ends_text, split_statements

# The terminal's own colours suit a light or a dark background.
_STYLE = Style.from_dict(
    {
        "prompt": "bold",
        "command": "ansimagenta bold",
        "pygments.comment": "ansibrightblack",
        "pygments.literal.number": "ansimagenta",
        "pygments.literal.string": "ansigreen",
        "pygments.literal.string.atom": "noinherit",
        "pygments.name.function": "ansiblue",
        "pygments.name.variable": "ansiyellow",
    }
)
_MORE = {";", " ", "n", "r", Keys.Tab}
_STOP = {".", "c", "a", "q", Keys.Enter, Keys.ControlJ, Keys.ControlD}


class Terminal:
    is_interactive = True

    def __init__(self) -> None:
        self.completer: Completer | None = None
        self._waiting: deque[str] = deque()
        self._prompt: PromptSession[str] = PromptSession(
            "?- ",
            prompt_continuation="|  ",
            multiline=True,
            history=_history(),
            lexer=_Highlighter(),
            style=_STYLE,
            include_default_pygments_style=False,
            completer=DynamicCompleter(lambda: self.completer),
            complete_style=CompleteStyle.READLINE_LIKE,
            complete_while_typing=False,
            key_bindings=_enter_at_full_stop(),
            enable_suspend=True,
        )

    def statement(self) -> str | None:
        while not self._waiting:
            try:
                with suppress(KeyboardInterrupt):
                    self._waiting.extend(split_statements(self._prompt.prompt())[0])
            except EOFError:
                return None
        return self._waiting.popleft()

    def text(self) -> str:
        click.secho("% End with Ctrl-D, or with end_of_file. on a line of its own.", dim=True)
        prompt: PromptSession[str] = PromptSession("|: ", prompt_continuation="|: ")
        lines: list[str] = []
        with suppress(EOFError):
            while not (lines and ends_text(lines[-1])):
                lines += prompt.prompt().rstrip().split("\n")
            lines.pop()
        return "\n".join(lines)

    def wants_more(self) -> bool:
        while (key := asyncio.run(self._key())) not in _MORE | _STOP:
            if key == Keys.ControlC:
                raise KeyboardInterrupt
        return key in _MORE

    def discard(self) -> None:
        self._waiting.clear()

    async def _key(self) -> str:
        keyboard, is_ready = self._prompt.input, asyncio.Event()
        presses = get_typeahead(keyboard)
        with keyboard.raw_mode(), keyboard.attach(is_ready.set):
            while not presses and not keyboard.closed:
                await is_ready.wait()
                is_ready.clear()
                presses = keyboard.read_keys()
        store_typeahead(keyboard, presses[1:])
        return presses[0].key if presses else Keys.ControlD


class _Highlighter(Lexer):
    _prolog = PygmentsLexer(PrologLexer)

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        prolog = self._prolog.lex_document(document)

        def line(number: int) -> StyleAndTextTuples:
            text = document.lines[number]
            if command := COMMAND.match(text):
                return [("class:command", text[: command.end("name")]), ("", command["rest"])]
            return prolog(number)

        return line


def _enter_at_full_stop() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter", filter=~has_completions)
    def _(event: KeyPressEvent) -> None:
        if split_statements(event.current_buffer.text)[1]:
            event.current_buffer.newline(copy_margin=False)
        else:
            event.current_buffer.validate_and_handle()

    return keys


def _history() -> History:
    """Questions may hold what is private, so only their user can read the file."""
    path = platformdirs.user_state_path("thence") / "history"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)
