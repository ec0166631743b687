"""The command that lists and prints the bundled examples."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import symbayes
from symbayes.cli.app import app, with_examples
from symbayes.cli.streams import emit
from symbayes.errors import InputError, excerpt, suggestion
from symbayes.render.characters import WIDTH, wrapped


def bundled() -> dict[str, Path]:
    """The examples by name. A model's name is its file's, without `.bayes`."""
    package = Path(symbayes.__file__).parent
    # A wheel has them inside the package, and a checkout beside it.
    folder = package / "examples" if (package / "examples").is_dir() else package.parent / "examples"
    files = sorted(path for path in folder.glob("*") if path.suffix in (".bayes", ".csv", ".toml"))
    return {path.name.removesuffix(".bayes"): path for path in files}


def _description(path: Path) -> str:
    lines = path.read_text(encoding="utf-8").splitlines()
    return next((line.lstrip("# ") for line in lines if line.startswith("#")), "")


def examples(
    name: Annotated[
        str | None,
        Argument(metavar="[NAME]", help="The example to print.", autocompletion=lambda: list(bundled())),
    ] = None,
) -> None:
    """List the bundled models, or print one."""
    known = bundled()
    if name is None:
        margin = max(map(len, known), default=0) + 2
        for each, path in known.items():
            description = ("\n" + " " * margin).join(wrapped(_description(path), WIDTH - margin))
            emit(f"{each:{margin}}{description}".rstrip() + "\n", for_eyes=True)
    elif found := known.get(name.removesuffix(".bayes")):
        emit(found.read_text(encoding="utf-8"))
    else:
        raise InputError(f"There is no example {excerpt(name)}. {suggestion(name, known)}")


app.command(help=with_examples(examples, "examples", "examples bacteria > bacteria.bayes"))(examples)
