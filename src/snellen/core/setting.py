"""What is declared about a protocol field: its flag, help, bounds, and name in `compare`."""

from math import inf
from typing import Annotated, Any, get_args, get_origin

from msgspec import Struct
from msgspec.structs import fields, replace


class Setting(Struct, frozen=True, kw_only=True):
    """Annotates a field of `Protocol`. A field without one has no flag, and is still compared."""

    help: str = ""
    """A field with help is a flag of `snellen run` and a keyword of `snellen.run`."""
    flag: str = ""
    """The keyword. By default, the field's name."""
    flag_type: Any = None
    """If set, the flag takes this type, and planning works the field out from it. Otherwise the
    flag's value is copied to the field.
    """
    least: float = -inf
    most: float = inf
    compared_as: str | None = ""
    """Its name in `compare --vary`: by default the flag's, `items` if it only chooses items, and
    None if it is never compared.
    """
    needs: str | None = None
    """`generate`, `images` or a medium's tag. Without that method, or without items that have such
    media, its flag gets a warning that it has no effect.
    """
    field_type: Any = None
    default: Any = None
    """Both come from the field."""

    def bounds_error(self, value: Any) -> str | None:
        """Return what is wrong with a number that is out of bounds, or None."""
        if not isinstance(value, int | float):
            return None
        if value > self.most:
            return f"must be {self.most} or less, not {value}"
        return None if self.least <= value < inf else f"must be {self.least} or more, not {value}"


def settings_of(struct: type[Struct]) -> dict[str, Setting]:
    """Return each field's `Setting` by the field's name, with its defaults filled in."""
    settings = {}
    for field in fields(struct):
        annotated = get_origin(field.type) is Annotated
        field_type, setting = get_args(field.type) if annotated else (field.type, Setting())
        flag = setting.flag or field.name
        compared_as = flag.replace("_", "-") if setting.compared_as == "" else setting.compared_as
        settings[field.name] = replace(
            setting,
            flag=flag,
            compared_as=compared_as,
            field_type=field_type,
            default=field.default,
        )
    return settings
