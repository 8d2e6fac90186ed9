"""How every command fails: with one line that names the cause, and a status that is not 0."""

import os
import sys
from collections.abc import Callable
from typing import NoReturn

WRONG_INPUT, NOT_DONE = 2, 1


class CommandError(Exception):
    """The job could not be done. The message is written for users."""


def exit_status(job: Callable[[], None]) -> int:
    """Do a command's job. Only an error that is our own fault keeps its traceback."""
    try:
        job()
    except BrokenPipeError:  # as after `| head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return NOT_DONE
    except KeyboardInterrupt:
        return _tell("interrupted", NOT_DONE)
    except OSError as error:
        return _tell(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error, NOT_DONE)
    except Exception as error:
        if (status := _status_of(error)) is None:
            raise
        return _tell(error, status)
    return 0


def reject(cause: str) -> NoReturn:
    """Stands in for an argument parser's `error`, which prints the usage too."""
    sys.exit(_tell(cause, WRONG_INPUT))


def _status_of(error: Exception) -> int | None:
    # Imported here, since a command that succeeds may need none of these modules.
    from mainblock.models.errors import ModelError, PageError
    from mainblock.pipelines.export.errors import ExportError
    from mainblock.pipelines.options import OptionError
    from mainblock.pipelines.outages import ServiceError

    if isinstance(error, OptionError | ModelError):
        return WRONG_INPUT
    return NOT_DONE if isinstance(error, CommandError | ExportError | PageError | ServiceError) else None


def _tell(cause: object, status: int) -> int:
    print("error:", *str(cause).splitlines(), file=sys.stderr)
    return status
