"""One line of the doctor's answer."""

from typing import NamedTuple

from bot.wording import Message


class Diagnosis(NamedTuple):
    text: str
    remedy: str = ""  # empty when all is well
    is_warning: bool = False  # the bot works, but does less than it could

    @property
    def is_fault(self) -> bool:
        return bool(self.remedy) and not self.is_warning


def words(name: str, /, **facts: object) -> str:
    return str(Message("doctor", name, facts))


def fine(name: str, /, **facts: object) -> Diagnosis:
    return Diagnosis(words(name, **facts))


def fault(name: str, /, **facts: object) -> Diagnosis:
    """The macro's first line is the finding, and the rest is the remedy."""
    text, _, remedy = words(name, **facts).partition("\n")
    return Diagnosis(text, remedy)


def warning(name: str, /, **facts: object) -> Diagnosis:
    return fault(name, **facts)._replace(is_warning=True)


def about_server(name: str, /, **facts: object) -> Diagnosis:
    """A finding about the server's settings. It is a fault if the macro has a remedy."""
    text, _, remedy = str(Message("doctor_server", name, facts)).partition("\n")
    return Diagnosis(text, remedy)


class CannotExamine(Exception):
    """Ends the examination. The text names the cause and the next step."""
