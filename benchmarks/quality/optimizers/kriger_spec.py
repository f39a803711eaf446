"""A search space as a config spells it."""

from __future__ import annotations

from typing import Any

from quality.space import Parameter


def parameter_spec(parameter: Parameter) -> dict[str, Any]:
    spec: dict[str, Any] = {"parameterName": parameter.name}
    if parameter.choices:
        spec |= {"type": "CATEGORICAL", "categoricalValues": parameter.choices}
    else:
        spec |= {
            "type": "INTEGER" if parameter.whole else "DOUBLE",
            "minValue": parameter.low,
            "maxValue": parameter.high,
            "scaleType": "UNIT_LOG_SCALE" if parameter.log else "UNIT_LINEAR_SCALE",
        }
    if parameter.when:
        spec["when"] = {"parent": parameter.when[0], "values": parameter.when[1]}
    return spec
