"""`iglass figure`: save a figure or a view, as the page's download buttons do."""

import argparse
from pathlib import Path

from iglass_core._support.checks import InputError

from .terminal import check_files, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "settings", nargs="+", metavar="SETTING", help="a link from the page, or settings such as view=survival L=10"
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="a .svg, .pdf, .png, .csv, .py or .html file; without it, list the figures",
    )
    parser.add_argument("--figure", metavar="NAME", help="which of the view's figures (default: the first)")
    parser.add_argument(
        "--slider", metavar="KEY", help="the slider that still moves in a .html file (default: the first)"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace the file if it exists")


def run(args: argparse.Namespace) -> int:
    links, settings = [], {}
    for word in args.settings:
        key, equals, value = word.partition("=")
        if not equals:
            raise InputError(f"{word!r} is neither a link nor a setting such as view={word}")
        if "?" in key or "&" in value:
            links.append(word.partition("?")[2] if "?" in key else word)
        else:
            settings[key] = value
    check_files([], [Path(args.output)] if args.output else [], args.overwrite)
    from ..api import draw

    result = draw("&".join(links), **settings)
    if args.output:
        result.save(args.output, args.figure, args.slider)
    else:
        say("\n".join([result.sentence, *(f"  {figure.name}: {figure.title}" for figure in result.scene.figures), ""]))
    return 0
