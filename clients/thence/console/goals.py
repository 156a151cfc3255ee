"""Answering a goal as swipl's top level does, and keeping what it asserts and retracts.

A goal is first only asked, which needs no write access, makes no revision and holds up no writer. If it turns
out to change something, it is run again as a write, and what was not yet shown comes from that run.
"""

from collections.abc import Iterable
from itertools import chain

import click

from thence.answers import Answer
from thence.cli.ask import answer_data
from thence.console.session import Session
from thence.errors import Error
from thence.text import harmless

Event = Answer | str


class _Transcript:
    """Prints answers and output in order. How an answer's line ends depends on what follows it."""

    def __init__(self) -> None:
        self.answers: list[Answer] = []
        self.output: list[str] = []
        self._awaits_ending = False
        self._is_mid_line = False

    def add(self, event: Event) -> None:
        self.go_on()
        if isinstance(event, str):
            self.output.append(event)
            self._write(harmless(event))
            return
        self.end_line()
        self.answers.append(event)
        self._write(click.style("true", bold=True) if event.text == "true" else harmless(event.text))
        self._awaits_ending = True

    def go_on(self) -> None:
        if self._awaits_ending:
            self._write(" ;\n")
            self._awaits_ending = False

    def finish(self) -> None:
        if not self._awaits_ending:
            self.end_line()
            self._write(click.style("false", fg="red", bold=True))
        self._write(".\n")
        self._awaits_ending = False

    def end_line(self) -> None:
        if self._is_mid_line:
            self._write("\n")

    def pause(self) -> None:
        self._write(" ")

    def resume(self) -> None:
        self._write(";\n")
        self._awaits_ending = False

    def _write(self, text: str) -> None:
        click.echo(text, nl=False)
        self._is_mid_line = not text.endswith("\n") if text else self._is_mid_line


class _SilentTranscript(_Transcript):
    def _write(self, text: str) -> None:
        pass


def answer(session: Session, goal: str) -> None:
    transcript = _SilentTranscript() if session.target.json else _Transcript()
    try:
        revision = _Query(session, goal, transcript).run()
    except (Error, KeyboardInterrupt):
        transcript.go_on()
        transcript.end_line()
        raise
    if session.target.json:
        answers = list(map(answer_data, transcript.answers))
        session.target.report(
            {"goal": goal, "answers": answers, "output": "".join(transcript.output), "revision": revision}
        )


class _Query:
    def __init__(self, session: Session, goal: str, transcript: _Transcript) -> None:
        self._session, self._goal, self._transcript = session, goal, transcript

    def run(self) -> int | None:
        """Returns the revision that it saw or made."""
        is_interactive = self._session.reader.is_interactive
        with self._session.kb.transcript(self._goal, timeout=self._session.timeout) as events:
            held: list[Event] = []  # the write may print something else, such as another random number
            for event in events:
                if isinstance(event, str) and events.summary.discarded_changes:
                    held.append(event)
                    continue
                if isinstance(event, Answer) and event.has_changed and (event.is_last or not is_interactive):
                    break
                for each in chain(held, [event]):
                    self._transcript.add(each)
                held.clear()
                if isinstance(event, Answer) and not self._goes_on(event):
                    events.close()
                    self._transcript.finish()
                    return self._keep_as_shown(events.revision) if event.has_changed else events.revision
            else:
                if not events.summary.discarded_changes:
                    self._transcript.finish()
                    return events.revision
        return self._write_the_rest(events.revision)

    def _goes_on(self, answer: Answer) -> bool:
        reader = self._session.reader
        if answer.is_last or not reader.is_interactive:
            return not answer.is_last
        self._transcript.pause()
        if wanted := reader.wants_more():
            self._transcript.resume()
        return wanted

    def _write_the_rest(self, seen: int | None) -> int:
        shown, printed = list(self._transcript.answers), "".join(self._transcript.output)
        revision, events = self._write(None, seen if shown else None)
        rest = _after(events, shown, printed)
        if rest is None:
            self._transcript.end_line()
            click.echo("% The run that was kept went another way:", err=True)
            self._transcript.answers.clear()
            self._transcript.output.clear()
        for event in events if rest is None else rest:
            self._transcript.add(event)
        self._transcript.finish()
        return revision

    def _keep_as_shown(self, seen: int | None) -> int:
        shown = self._transcript.answers
        revision, events = self._write(len(shown), seen)
        if [event.text for event in events if isinstance(event, Answer)] != [each.text for each in shown]:
            click.echo("% The run that was kept went another way:", err=True)
            for event in events:
                self._transcript.add(event)
            self._transcript.finish()
        return revision

    def _write(self, limit: int | None, seen: int | None) -> tuple[int, list[Event]]:
        """Answers already shown came from the revision `seen`, so the write must start from it too."""
        session = self._session
        done = session.kb.execute(self._goal, limit=limit, expected_revision=seen, timeout=session.timeout)
        for warning in done.warnings:
            click.echo(harmless(str(warning)), err=True)
        return done.revision, done.transcript


def _after(events: Iterable[Event], answers: list[Answer], printed: str) -> list[Event] | None:
    """The events that follow those answers and that text, or None if they do not start with them."""
    texts, rest = [answer.text for answer in reversed(answers)], list[Event]()
    for event in events:
        if isinstance(event, str):
            if not (printed.startswith(event) or event.startswith(printed)):
                return None
            event, printed = event[len(printed) :], printed[len(event) :]
        elif texts:
            if event.text != texts.pop():
                return None
            continue
        if event:
            rest.append(event)
    return None if texts else rest
