"""The commands, run in this process."""

import json
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO

from lmf.cli import run


def lmf(*arguments):
    """The exit code, standard output and standard error."""
    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as error:
        code = run([str(argument) for argument in arguments])
    return code, out.getvalue(), error.getvalue()


def lmf_json(*arguments):
    code, out, error = lmf(*arguments, "--json")
    assert code == 0, error
    return json.loads(out)
