"""`--config FILE`: a TOML file whose keys are the commands' own flags, without the dashes.

A recipe may come from anyone, so it only describes a study.
"""

import difflib
import json
import re
import shlex
import tomllib
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import click
from click.core import ParameterSource

from lmf.errors import InputError, abridged

CONFIG = "config"
MOST_BYTES, MOST_LETTERS = 100_000, 500
# The TOML parser's memory grows with the square of the number of dots in a key.
MOST_DOTS_IN_LINE = 500
FREE_TEXT = ("notes", "query")
# Destinations, addresses and code. A model's class path and a file on a network count too.
TYPED_ONLY = ("out", "workspace", "scheduler", "query")
ON_A_NETWORK = re.compile(r"[/\\]{2}|[/\\]\?\?|\S*://")


def config_option() -> click.Option:
    return click.Option(
        ["--config"],
        metavar="FILE",
        is_eager=True,
        expose_value=False,
        callback=_apply,
        help="Read options from this TOML file (a recipe). Options that you type override it.",
    )


def is_typed(name: str) -> bool:
    """Whether this parameter was given on the command line."""
    return click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE


def is_given(name: str) -> bool:
    """Whether this parameter was given on the command line or in the recipe."""
    return click.get_current_context().get_parameter_source(name) is not ParameterSource.DEFAULT


def from_recipe(name: str) -> list[str]:
    """The recipe's values of a flag that may be repeated. Typed values are added to them."""
    return (click.get_current_context().default_map or {}).get(name, [])


def _apply(context: click.Context, _: click.Parameter, path: str | None) -> None:
    if path is None:
        return
    options, recipe = _by_key(context.command), _read(Path(path))
    if unused := [key for key in recipe if key not in options]:
        _require_known(context, unused, Path(path).name)
        sentence = f"lmf {context.command.name} does not use these keys of the recipe"
        click.echo(f"Notice: {sentence}: {', '.join(unused)}.", err=True)
    context.default_map = {}
    for key, value in recipe.items():
        if option := options.get(key):
            default = _as_typed(key, value, option)
            if _must_be_typed(key, default, option):
                default = partial(_refuse, key, default)  # click calls it if the flag is not typed.
            context.default_map[str(option.name)] = default


def _must_be_typed(key: str, value: Any, option: click.Option) -> bool:
    if key == "model":
        return ":" in value
    names_file = option.metavar == "FILE" or key == "from"
    return key in TYPED_ONLY or (names_file and bool(ON_A_NETWORK.match(value)))


def _refuse(key: str, value: str) -> NoReturn:
    raise InputError(
        f"The recipe sets {key}, but code, destinations and addresses count only when you type "
        f"them. If you trust it, add this to the command: --{key} {abridged(shlex.quote(value))}"
    )


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"The recipe {path} cannot be read: {error.strerror}.") from error
    if len(content) > MOST_BYTES:
        raise InputError(f"The recipe {path.name} is over the limit of {MOST_BYTES // 1000} KB.")
    too_deep = InputError(f"The recipe {path.name} is nested too deeply.")
    if any(line.count(b".") > MOST_DOTS_IN_LINE for line in content.split(b"\n")):
        raise too_deep
    try:
        recipe = tomllib.loads(content.decode("utf-8-sig"))
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise InputError(f"The recipe {path.name} is not valid TOML: {abridged(error)}.") from error
    by_key = {key.replace("_", "-"): value for key, value in recipe.items()}
    if len(by_key) < len(recipe):
        raise InputError(f"The recipe {path.name} has one key twice, with - and with _.")
    return by_key


def _by_key(command: click.Command) -> dict[str, click.Option]:
    options = [one for one in command.params if isinstance(one, click.Option)]
    return {flag.lstrip("-"): one for one in options for flag in one.opts if one.name != CONFIG}


def _require_known(context: click.Context, keys: list[str], name: str) -> None:
    """One recipe serves every command, so a key is unknown only if none of them has it."""
    group: Any = context.find_root().command
    commands = [group.get_command(context, one) for one in group.list_commands(context)]
    known = {key for command in commands if command.name != "app" for key in _by_key(command)}
    for key in keys:
        if key not in known:
            close = difflib.get_close_matches(key, known, 1)
            hint = f"Did you mean {close[0]}?" if close else "Its keys are the commands' flags."
            raise InputError(f"The recipe {name} has the unknown key {abridged(key)}. {hint}")


def _as_typed(key: str, value: Any, option: click.Option) -> Any:
    """Convert a recipe's value to text, so that it is checked in the same way as a typed one."""
    if option.is_flag != isinstance(value, bool):
        raise InputError(
            f"In the recipe, {key} must {'' if option.is_flag else 'not '}be true or false."
        )
    if option.is_flag:
        return value
    parts = [*value, *value.values()] if isinstance(value, dict) else value
    for part in parts if isinstance(parts, list) else [parts]:
        _require_plain(key, part)
    if isinstance(value, dict):
        if not option.multiple:
            raise InputError(f"In the recipe, {key} must be one value, and not a table.")
        return [f"{name}={json.dumps(one, default=str)}" for name, one in value.items()]
    texts = list(map(str, value if isinstance(value, list) else [value]))
    if option.multiple:
        return texts
    _require_plain(key, joined := ",".join(texts))
    return joined


def _require_plain(key: str, value: Any) -> None:
    if isinstance(value, list | dict):
        raise InputError(f"In the recipe, {key} is nested too deeply.")
    if isinstance(value, int) and value.bit_length() > 64:
        raise InputError(f"In the recipe, {key} has a number that is too large.")
    if "\0" in str(value):
        raise InputError(f"In the recipe, {key} has a null character.")
    if len(str(value)) > MOST_LETTERS and key not in FREE_TEXT:
        raise InputError(f"In the recipe, {key} has a value of over {MOST_LETTERS} characters.")
