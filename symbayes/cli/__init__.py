"""The command line: it parses, calls the Python API and prints. SymPy loads only once a command runs."""

import gc
import sys
from collections.abc import Sequence

import typer

# Importing a module of commands registers them. The help lists them in this order.
from symbayes.cli import lectures  # noqa: F401  # isort: skip
from symbayes.cli import models  # noqa: F401  # isort: skip
from symbayes.cli import standard  # noqa: F401  # isort: skip
from symbayes.cli import counts  # noqa: F401  # isort: skip
from symbayes.cli import verify  # noqa: F401  # isort: skip
from symbayes.cli import batch  # noqa: F401  # isort: skip
from symbayes.cli import sweeps  # noqa: F401  # isort: skip
from symbayes.cli import examples  # noqa: F401  # isort: skip

from symbayes.cli.app import parser
from symbayes.cli.streams import complain, stand_in_for_closed, writing
from symbayes.errors import InputError, OutOfReach


def run(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and give its exit status."""
    command = parser(sys.argv[1:] if arguments is None else arguments)
    try:
        with writing():  # Typer prints the help itself
            return int(command.main(arguments, prog_name="symbayes", standalone_mode=False) or 0)
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        complain(f"{error.format_message()}\nSee {context.command_path if context else 'symbayes'} --help.")
        return 2
    except InputError as error:
        complain(str(error))
        return 2
    except OutOfReach as error:
        complain(str(error))
        return 3
    except KeyboardInterrupt:
        return 130


def main() -> None:
    # SymPy's import makes many objects and no garbage, so collections then, and at exit, are wasted.
    gc.set_threshold(400_000)
    stand_in_for_closed()
    status = run()
    gc.freeze()
    sys.exit(status)
