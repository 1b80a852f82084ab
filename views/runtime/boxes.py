"""The boxes for exact values. A time is shown and typed in the unit on show, and kept in coalescent units."""

from typing import Any

from iglass_core._support.checks import InputError

from ..kit.controls import Count, Number, Setting, Time
from ..kit.numbers import read_number
from ..kit.sliders import TAU
from ..kit.text import number
from ..kit.units import COALESCENT, UNIT, Units
from .state import State

_ONE = Units("", 1.0, "")


def units_of(state: State, control: Setting[Any]) -> Units:
    """The unit of a control's box. It has no name unless the control is a time."""
    if not isinstance(control, Time):
        return _ONE
    return Units.of(state.settings()) if UNIT in state.question.controls else COALESCENT


def box_text(control: Setting[Any], value: Any, units: Units) -> str:
    """What the box shows for a value."""
    return control.format(value if units.factor == 1 else float(f"{value * units.factor:.10g}"))


def _value(control: Number | Count, typed: float | None, units: Units, text: str) -> float:
    """The value of a typed number, or an InputError in the words that stand beside the box."""
    whole = control.whole
    if typed is not None:
        value = float(f"{typed / units.factor:.12g}") + 0.0
        if control.low <= value <= control.high and (value.is_integer() or not whole):
            return int(value) if whole else value
    low, high = (number(end * units.factor, 10) for end in (control.low, control.high))
    span = f"{'a whole number' if whole else 'a number'} from {low} to {high} {units.name}".rstrip()
    raise InputError(f"{control.label} must be {span}" + (f", not “{text[:40]}”." if text.strip() else "."))


class Boxes:
    """Reads what one visitor types.

    A time such as a GLASS time in years is a measurement, so it keeps its typed value when θ or Nₑ changes the length
    of a coalescent unit. τ is a parameter of the model, and keeps its value in coalescent units.
    """

    def __init__(self) -> None:
        self._measured: dict[Time, tuple[str, float, float]] = {}  # the unit, the typed number, and the value from it

    def enter(self, state: State, key: str, text: str) -> None:
        """Set a control from what was typed in its box."""
        control = state.controls.get(key.lower())
        if not isinstance(control, Setting):
            raise InputError(f"This view has no setting called {key[:40]!r}.")
        if not isinstance(control, Number | Count):
            return state.change({control: control.parse(text)})
        units, typed = units_of(state, control), read_number(text)
        state.change({control: _value(control, typed, units, text)})
        if isinstance(control, Time) and control is not TAU and typed is not None:
            self._measured[control] = (units.name, typed, state.values[control])

    def keep_measured(self, state: State) -> list[str]:
        """Convert each typed time again, at the present length of its unit. Returns what no longer fits its range."""
        problems = []
        for control, (unit, typed, value) in list(self._measured.items()):
            del self._measured[control]
            if state.values.get(control) != value:
                continue  # it has since been set in another way
            if (units := Units.of(state.settings())).name == unit:
                try:
                    state.values[control] = _value(control, typed, units, number(typed, 10))
                    self._measured[control] = (unit, typed, state.values[control])
                except InputError as error:
                    problems.append(f"{error} It keeps its value in coalescent units.")
        return problems
