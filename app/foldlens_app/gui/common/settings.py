"""What the window remembers between launches."""

from typing import Any, cast

from PySide6.QtCore import QByteArray, QSettings


class _Setting[T]:
    """A stored value. One that is missing, or of another type, reads as the default."""

    def __init__(self, key: str, default: T) -> None:
        self._key, self._default = key, default

    def __get__(self, owner: object, kind: Any = None) -> T:
        value = QSettings().value(self._key, self._default)
        if isinstance(self._default, tuple):  # the file has one item as text, and none as nothing
            items = value if isinstance(value, list | tuple) else [value]
            return cast(T, tuple(each for each in items if each and isinstance(each, str)))
        return value if isinstance(value, type(self._default)) else self._default

    def __set__(self, owner: object, value: T) -> None:
        QSettings().setValue(self._key, list(value) if isinstance(value, tuple) else value)


class Settings:
    theme = _Setting("theme", "System")
    geometry = _Setting("geometry", QByteArray())
    last_folder = _Setting("last_folder", "")
    structure_folder = _Setting("structure_folder", "")
    """Where hits' coordinates are looked for."""
    recent = _Setting[tuple[str, ...]]("inspect/recent", ())
    models = _Setting[tuple[str, ...]]("inspect/models", ())
    """The user's classifiers that have a tab in Inspect."""
    libraries = _Setting[tuple[str, ...]]("inspect/libraries", ())
    """And the libraries that have one."""
    hidden_panels = _Setting[tuple[str, ...]]("inspect/hidden_panels", ())
    splitters = _Setting[tuple[str, ...]]("inspect/splitters", ())
    """The state of each splitter in Inspect, as hexadecimal."""

    def flush(self) -> None:
        QSettings().sync()


settings = Settings()
