"""`--config FILE`: a TOML file whose keys are the commands' own flags, without the dashes."""

import difflib
import json
import tomllib
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from lmf.errors import InputError

CONFIG = "config"


def with_config(command: click.Command) -> click.Command:
    if all(option.name != CONFIG for option in command.params):
        option = click.Option(
            ["--config"],
            metavar="FILE",
            is_eager=True,
            expose_value=False,
            callback=_apply,
            help="Read options from this TOML file (a recipe). Options that you type override it.",
        )
        command.params.append(option)
    return command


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
    context.default_map = {
        str(options[key].name): _as_typed(key, value, options[key])
        for key, value in recipe.items()
        if key in options
    }


def _read(path: Path) -> dict[str, Any]:
    try:
        recipe = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"The recipe {path} cannot be read: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"The recipe {path.name} is not valid TOML: {error}.") from error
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
            raise InputError(f"The recipe {name} has the unknown key {key}. {hint}")


def _as_typed(key: str, value: Any, option: click.Option) -> Any:
    """Convert a recipe's value to text, so that it is checked in the same way as a typed one."""
    if option.is_flag != isinstance(value, bool):
        raise InputError(
            f"In the recipe, {key} must {'' if option.is_flag else 'not '}be true or false."
        )
    if option.is_flag:
        return value
    if isinstance(value, dict):
        if not option.multiple:
            raise InputError(f"In the recipe, {key} must be one value, and not a table.")
        return [f"{name}={json.dumps(one, default=str)}" for name, one in value.items()]
    texts = list(map(str, value if isinstance(value, list) else [value]))
    return texts if option.multiple else ",".join(texts)
