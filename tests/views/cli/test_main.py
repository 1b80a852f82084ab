import pytest

from iglass.views.cli import lesson_command
from iglass.views.cli.main import main


def test_a_fault_of_ours_is_not_reported_as_bad_input(monkeypatch):
    def broken(_):
        raise ValueError("operands could not be broadcast together")

    monkeypatch.setattr(lesson_command, "run", broken)
    with pytest.raises(ValueError, match="broadcast"):
        main(["lesson"])
