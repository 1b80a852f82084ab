"""Species maps: which species each tip label belongs to."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from .sources import Source, Upload, counted, listed, name_of, refusal
from .tables import SEPARATORS, Row, spelling, split_rows, table_text, unquoted, words

_SPECIES_HEADINGS = ({"species"}, {"sp", "spp", "taxon", "taxa"}, {"population", "pop", "group", "clade", "lineage"})
_INDIVIDUAL_HEADINGS = {"individual", "individuals", "ind", "sample", "specimen", "tip", "label", "traits", "id"}
_NO_SPECIES = {"", "?", "-", "NA", "NAN", "N/A", "#N/A", "#REF!", "#NAME?", "#VALUE!"}

_Entry = tuple[int, str, str]  # line, individual, species


@dataclass(frozen=True)
class SpeciesMap:
    """The species of each tip label, and what the reader did."""

    species: Mapping[str, str]
    notes: tuple[str, ...] = ()


def read_species_map(source: Source | bytes, labels: Sequence[str]) -> SpeciesMap:
    """Read a map in the form of ASTRAL, BEAST, BPP, PhyloNet or STEM, or as a spreadsheet saves it.

    Parameters
    ----------
    source
        A path, or the file's contents as bytes or an `Upload`.
    labels
        The trees' tip labels. They settle the separator and which column is which, and each must be in the map.

    Examples
    --------
    >>> read_species_map(b"A:a1,a2\\nB:b1", ["a1", "a2", "b1"]).species
    {'a1': 'A', 'a2': 'A', 'b1': 'B'}
    """
    source = Upload("the species map", source) if isinstance(source, bytes) else source
    name, text = name_of(source), _map_part(table_text(source))
    known = {spelling(key) for label in labels for key in _keys(label)}
    readings = (_rows(name, text, separator) for separator in SEPARATORS if separator in text or separator == " ")
    rows = max(readings, key=lambda rows: len(_found((cell for row in rows for cell in row.cells), known)))
    if not any(_found(row.cells, known) for row in rows):
        raise ValueError(
            f"{name} gives a species for none of the trees' tip labels, such as {listed(labels[:3])}. Write one "
            "individual and its species on each line, as in: a1,A"
        )
    entries, notes = _entries(name, rows, known)

    species: dict[str, str] = {}
    unused: dict[str, str] = {}
    for line, individual, group in entries:
        group = unquoted(group.rstrip(",;: "))
        if spelling(individual) not in known:
            unused[individual] = group
        elif group.upper() in _NO_SPECIES:
            cause = f"{listed([individual])} has no species" + (f": {group} marks a missing value" if group else "")
            raise refusal(name, line, f"{cause}. Write the name of its species on this line.")
        elif species.setdefault(individual, group) != group:
            both = listed([species[individual], group])
            raise refusal(name, line, f"{listed([individual])} is listed under two species: {both}. Keep one.")
    _refuse_respellings(name, species.values())
    if unused:
        notes.append(f"{name} lists {counted(len(unused), 'name')} that no tree has: {listed(unused)}.")
    return SpeciesMap(look_up(name, species | unused, labels), tuple(notes))


def look_up(name: str, species: Mapping[str, str], labels: Sequence[str]) -> dict[str, str]:
    """The species of each label, from a map that may spell it otherwise or, like BPP's, hold one side of its caret."""
    respelled = defaultdict(set)
    for individual, group in species.items():
        respelled[spelling(individual)].add(group)
    found = {}
    for label in labels:
        for key in _keys(label):
            groups = {species[key]} if key in species else respelled[spelling(key)]
            if len(groups) > 1:
                raise ValueError(f"{name} lists {listed([label])} under two species: {listed(sorted(groups))}.")
            if groups:
                (found[label],) = groups
                break
    if missing := [label for label in labels if label not in found]:
        loose = {_loose(individual): individual for individual in species if individual not in found}
        near = loose.get(_loose(missing[0]))
        fix = f"It has {listed([near])}: spell the two alike." if near else "Add a line for each."
        raise ValueError(f"{name} gives no species for {counted(len(missing), 'tip label')}: {listed(missing)}. {fix}")
    return found


def _keys(label: str) -> list[str]:
    before, caret, after = label.rpartition("^")
    return [key for key in (label, after, before) if key] if caret else [label]


def _loose(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold().lstrip("0")


def _refuse_respellings(name: str, species: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for group in species:
        other = seen.setdefault(spelling(group).casefold(), group)
        if other != group and len(group) > 3:  # short codes, such as A and a, may well differ by case alone
            raise ValueError(f"{name} has both {listed([other, group])}. Spell one species one way, or rename one.")


def _map_part(text: str) -> str:
    """The map inside PhyloNet's angle brackets or STEM's settings, on its own lines; otherwise all of `text`."""
    if re.fullmatch(r"[^\n:<]++:[^\n]*+\s*+", text):  # PhyloNet's one line, without its brackets
        text = f"<{text}>"
    if block := re.search(r"(?:\A\s*|\s-a\s*)<([^<>:]*+:[^<>]*+)>", text):
        lists = re.sub(r"([,:])\s+", r"\1", block[1])
        return "\n" * text.count("\n", 0, block.start(1)) + re.sub(r";[ \t]*\n?", "\n", lists)
    if block := re.search(r"^species:[ \t]*\n((?:[ \t#].*\n?|\n)++)", text, flags=re.MULTILINE):
        lists = re.sub(r"[ \t]#.*|[\[\]]", "", block[1])
        return "\n" * text.count("\n", 0, block.start(1)) + re.sub(r",\s*\n(?!.*:)", ",", lists)
    return text


def _rows(name: str, text: str, separator: str) -> list[Row]:
    if separator == ":":  # a species' list can be longer than a spreadsheet's cell
        lines = enumerate(text.split("\n"), 1)
        rows = [Row(i, [cell.strip() for cell in line.split(":", 1)]) for i, line in lines]
    else:
        rows = split_rows(name, text, separator)
    return [row for row in rows if len(row.cells) > 1]


def _individuals(cell: str, known: Collection[str]) -> list[str]:
    """The names in a cell, which may hold a list."""
    if spelling(cell) in known:
        return [cell]
    parts = [part.strip() for part in re.split("[,;]", cell) if part.strip()]
    spaced = [word for part in parts for word in part.split()]
    return spaced if all(spelling(word) in known for word in spaced) else parts


def _found(cells: Iterable[str], known: Collection[str]) -> set[str]:
    return {key for cell in set(cells) for name in _individuals(cell, known) if (key := spelling(name)) in known}


def _heading(rows: list[Row]) -> Row:
    """The row that names most columns, of those above the first individual; an empty row if there is none."""
    known = _INDIVIDUAL_HEADINGS.union(*_SPECIES_HEADINGS)

    def named(row: Row) -> int:
        return sum(bool(words(cell) & known) and not re.search(r"\d", cell) for cell in row.cells)

    return max([Row(0, []), *(row for row in reversed(rows) if row.filled > 1)], key=named)


def _entries(name: str, rows: list[Row], known: Collection[str]) -> tuple[list[_Entry], list[str]]:
    """Every individual with its species, and a note on how the columns were read."""
    used = [row for row in rows if _found(row.cells, known)]
    heading = _heading([row for row in rows if row.line < used[0].line])
    rows = [row for row in rows if row.line > heading.line and row.cells != heading.cells]

    if _has_counts(name, used, heading, known):
        return [(row.line, one, row.cells[0]) for row in rows for one in row.cells[2:] if one], []

    found: defaultdict[int, set[str]] = defaultdict(set)
    for row in used:
        for column, cell in enumerate(row.cells):
            if cell:
                found[column] |= _found([cell], known)
    first, *others = sorted(found)
    most = max(map(len, found.values()))
    spread = len(others) > 1 and len(set().union(*(found[column] for column in others))) > most
    # A repeated first word, or a second that is never a label, would be a species' name cut at its space.
    if spread and found[others[0]] and len({row.cell(first) for row in used}) == len(used):
        lists = [(line, one, cells[first]) for line, cells in rows for one in cells[first + 1 :] if one]
        return lists, [f"Each line of {name} was read as a species followed by its individuals."]

    individuals, species = _columns(name, used, heading, [c for c in sorted(found) if len(found[c]) == most], found)
    entries = [(row.line, one, row.cell(species)) for row in rows for one in _individuals(row.cell(individuals), known)]
    return entries, [f"In {name}, column {individuals + 1} holds the individuals and column {species + 1} the species."]


def _has_counts(name: str, used: list[Row], heading: Row, known: Collection[str]) -> bool:
    """Whether the rows have ASTRAL's form: a species, the number of its individuals, and their names."""
    if not all(row.cell(1).isdecimal() for row in used):
        return False
    wrong = next((row for row in used if row.cells[1] != str(row.filled - 2)), None)
    if wrong is None:
        return len(_found((cell for row in used for cell in row.cells[2:]), known)) >= len(used)
    if heading.cells or any(_found(row.cells[:1], known) for row in used) or all(row.cells[1] in known for row in used):
        return False
    raise refusal(
        name, wrong.line, f"the count is {wrong.cells[1]:.20}, but another number of names follows. Correct it."
    )


def _columns(name: str, used: list[Row], heading: Row, best: list[int], filled: Collection[int]) -> tuple[int, int]:
    """The columns of individuals and of species. `best` are those with the most tip labels."""
    titles = {column: words(heading.cell(column)) for column in filled}
    named_species = [column for column, title in titles.items() if title - {"name"} == {"species"}]
    if len(best) > 1:
        best = [column for column in best if column not in named_species[:1]]
    if len(best) > 1 and len(filled) == 2:
        single = [c for c in best if max(Counter(row.cell(c) for row in used).values()) == 1]
        if len(single) == 2 and any(row.cell(best[0]) != row.cell(best[1]) for row in used):
            raise ValueError(f"{name} has tip labels in both columns. Head them 'individual' and 'species'.")
        best = single or best
    individuals = best[0]
    if named_species == [individuals] and any(title & _INDIVIDUAL_HEADINGS for title in titles.values()):
        raise refusal(name, heading.line, "the tip labels are in the column of species. Leave the map out.")

    rest = [column for column in sorted(filled) if column != individuals]
    if len(rest) < 2:
        return individuals, rest[0] if rest else individuals + 1
    for choice in (named_species, *([c for c in rest if titles[c] & wanted] for wanted in _SPECIES_HEADINGS)):
        if len(choice) == 1 and choice[0] != individuals:
            return individuals, choice[0]
    raise refusal(
        name,
        max(used, key=lambda row: row.filled).line,
        f"there are {len(filled)} columns, and no heading says which holds the species. Head it 'species' or keep two "
        "columns. If a name has a space in it, separate the columns with tabs or commas.",
    )
