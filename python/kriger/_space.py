"""Search spaces written in Python, for `minimize`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from kriger._errors import InvalidArgumentError

# A parent's name, and its value or a list of them.
Condition = Mapping[str, Any]

_NO_DEFAULT: Any = object()


class Parameter:
    """What Double, Integer, Discrete, Categorical and Boolean share."""

    def __init__(
        self, keys: dict[str, Any], default: object, when: Condition | None
    ) -> None:
        if when is not None and len(when) != 1:
            raise InvalidArgumentError(
                "`when` names one parent, as in {'opt': ['sgd']}"
            )
        self._keys = {key: value for key, value in keys.items() if value is not None}
        self._default = default
        self._when = when

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._keys})"

    def _encode(self, value: Any) -> Any:
        return value

    def _decode(self, value: Any) -> Any:
        return value


def _scale(log: bool) -> str | None:
    return "UNIT_LOG_SCALE" if log else None


class Double(Parameter):
    """A real number from `low` to `high`, on a log scale or in steps if asked.

    Args:
        default: Is tried first.
        when: Makes it conditional, as in {"optimizer": ["sgd", "rmsprop"]}.
    """

    def __init__(
        self,
        low: float,
        high: float,
        *,
        log: bool = False,
        step: float | None = None,
        default: float = _NO_DEFAULT,
        when: Condition | None = None,
    ) -> None:
        bounds = {"minValue": low, "maxValue": high, "step": step}
        super().__init__(
            {"type": "DOUBLE", "scaleType": _scale(log), **bounds}, default, when
        )


class Integer(Parameter):
    """A whole number from `low` to `high`, both included. Otherwise as Double."""

    def __init__(
        self,
        low: int,
        high: int,
        *,
        log: bool = False,
        step: int | None = None,
        default: int = _NO_DEFAULT,
        when: Condition | None = None,
    ) -> None:
        bounds = {"minValue": low, "maxValue": high, "step": step}
        super().__init__(
            {"type": "INTEGER", "scaleType": _scale(log), **bounds}, default, when
        )


class Discrete(Parameter):
    """One of these numbers, of which near ones are alike. Otherwise as Double."""

    def __init__(
        self,
        values: Iterable[float],
        *,
        log: bool = False,
        default: float = _NO_DEFAULT,
        when: Condition | None = None,
    ) -> None:
        keys = {
            "type": "DISCRETE",
            "scaleType": _scale(log),
            "discreteValues": sorted(values),
        }
        super().__init__(keys, default, when)


class Categorical(Parameter):
    """One of these values, in no order. They may be any objects."""

    def __init__(
        self,
        values: Iterable[Any],
        *,
        default: Any = _NO_DEFAULT,
        when: Condition | None = None,
    ) -> None:
        if isinstance(values, (str, set, frozenset)):
            raise TypeError("categories are a list, such as ['adam', 'sgd']")
        self._values: dict[str, Any] = {}
        for value in values:
            label = _label(value)
            if label in self._values and not isinstance(value, str):
                label = f"{label} #{len(self._values) + 1}"
            elif label in self._values:
                raise InvalidArgumentError(f"the category {label!r} is there twice")
            self._values[label] = value
        keys = {"type": "CATEGORICAL", "categoricalValues": list(self._values)}
        super().__init__(keys, default, when)

    def _encode(self, value: Any) -> Any:
        for label, known in self._values.items():
            if known is value or (type(known) is type(value) and known == value):
                return label
        raise InvalidArgumentError(f"{value!r} is not one of {list(self._values)}")

    def _decode(self, value: Any) -> Any:
        return self._values[value]


def _label(value: Any) -> str:
    """The same in every process, so that a study can be resumed."""
    if isinstance(value, str):
        return value
    text = getattr(value, "__name__", None) or " ".join(repr(value).split())
    return type(value).__name__ if " at 0x" in text else text[:100]


class Boolean(Parameter):
    """True or False."""

    def __init__(
        self, *, default: bool = _NO_DEFAULT, when: Condition | None = None
    ) -> None:
        super().__init__({"type": "BOOLEAN"}, default, when)


class Space:
    """Parameters by name. A list stands for a Categorical."""

    def __init__(self, parameters: Mapping[str, Parameter | list[Any]]) -> None:
        self.parameters: dict[str, Parameter] = {}
        for name, given in parameters.items():
            if not isinstance(given, (Parameter, list)):
                raise TypeError(
                    f"{name} must be a list, or a kriger.Double, Integer, Discrete, "
                    f"Categorical or Boolean, not {given!r:.80}"
                )
            self.parameters[name] = (
                Categorical(given) if isinstance(given, list) else given
            )
        if not self.parameters:
            raise InvalidArgumentError("the space has no parameters")

    def config(self) -> list[dict[str, Any]]:
        """The `params` of a config."""
        return [self._config_of(name) for name in self.parameters]

    def decode(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """A trial's values as the user's own objects, in the space's order."""
        return {
            name: parameter._decode(params[name])
            for name, parameter in self.parameters.items()
            if name in params
        }

    def _config_of(self, name: str) -> dict[str, Any]:
        parameter = self.parameters[name]
        config = {"parameterName": name, **parameter._keys}
        if parameter._default is not _NO_DEFAULT:
            config["defaultValue"] = parameter._encode(parameter._default)
        for parent, values in (parameter._when or {}).items():
            if parent not in self.parameters:
                raise InvalidArgumentError(
                    f"{name} depends on {parent}, which is not in the space"
                )
            listed = values if isinstance(values, list) else [values]
            encode = self.parameters[parent]._encode
            config["when"] = {"parent": parent, "values": [encode(v) for v in listed]}
        return config
