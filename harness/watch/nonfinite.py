"""What a report says of the first NaN or infinity. It needs no torch."""

from collections.abc import Iterator

from harness.watch.journal import Extreme, Origin, Sighting, Transcript

_UPLOADS = ("aten._to_copy", "aten.copy_")
_ADVICE = "With --screen (`screen=True`), each call's results are looked at as it runs."


def stray_sentence(stray: Sighting) -> str:
    article = "A" if stray.extreme is Extreme.NAN else "An"
    return f"{article} {stray.extreme.word} reached {stray.where}, and no judged call made it."


class Nonfinite:
    def __init__(self, record: Transcript, was_screened: bool) -> None:
        self._origins = record.origins
        self._second_pass = False
        self._is_settled = was_screened or _blames_the_device(record)
        self._stray = min(record.strays, key=lambda each: each.call, default=None)

    @property
    def stray(self) -> Sighting | None:
        """The first whose origin only screening can find."""
        return None if self._is_settled else self._stray

    @property
    def is_open(self) -> bool:
        """Whether the device may have made one."""
        origin = self._origin()
        return self.stray is not None or (origin is not None and bool(origin.why_unjudged))

    def add_second_pass(self, record: Transcript) -> None:
        """It settles the matter if it met the stray's kind, and knows where that came from."""
        assert self._stray is not None
        self._second_pass = True
        made = [each for each in record.origins if each.sighting.extreme is self._stray.extreme]
        if any(each.is_faulty for each in record.origins) or (made and record.has_met_sought):
            self._origins = record.origins
            self._is_settled = True

    def lines(self) -> Iterator[str]:
        if stray := self.stray:
            yield stray_sentence(stray)
            again = "A second pass did not find where it came from. " if self._second_pass else ""
            yield f"   {again}{_ADVICE}"
        elif origin := self._origin():
            found = origin.sighting
            when = " in a second pass" if self._second_pass else ""
            yield f"The first {found.extreme.word} seen{when} comes from {found.where}."
            yield f"   {_blame(origin)}"

    def _origin(self) -> Origin | None:
        """An infinity that a line makes from its first call on is a mask's, and no news."""
        faulty = [each for each in self._origins if each.is_faulty]
        changes = [each for each in self._origins if each.is_change]
        nans = [each for each in self._origins if each.sighting.extreme is Extreme.NAN]
        rest = self._origins if self._second_pass else []
        return next(iter(faulty or changes or nans or rest), None)


def _blames_the_device(record: Transcript) -> bool:
    """After that, the same op's unjudged calls may well make more."""
    return any(each.is_faulty for each in record.origins)


def _blame(origin: Origin) -> str:
    if origin.is_faulty:
        return "That call is faulty."
    if origin.why_unjudged:
        return f"That call could not be judged: {origin.why_unjudged}."
    if origin.sighting.op in _UPLOADS:
        return (
            "That copy is right: it lay in the program's data, or a cast to this dtype overflows."
        )
    return "The CPU gives it too, from the same inputs. So its cause lies before that call."
