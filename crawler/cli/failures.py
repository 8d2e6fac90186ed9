"""How every command fails: with one line that names the cause, and a status that is not 0."""

import os
import sys
from collections.abc import Callable
from typing import NoReturn

from mainblock.models.errors import MainblockError, ModelError

WRONG_INPUT, NOT_DONE = 2, 1


class CommandError(MainblockError):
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
    except MainblockError as error:
        from mainblock.pipelines.options import OptionError  # a command that succeeds may not need it

        return _tell(error, WRONG_INPUT if isinstance(error, OptionError | ModelError) else NOT_DONE)
    return 0


def reject(cause: str) -> NoReturn:
    """Stands in for an argument parser's `error`, which prints the usage too."""
    sys.exit(_tell(cause, WRONG_INPUT))


def _tell(cause: object, status: int) -> int:
    print("error:", *str(cause).splitlines(), file=sys.stderr)
    return status
