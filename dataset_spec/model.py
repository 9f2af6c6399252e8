"""The base of all recipe models: frozen, with finite numbers only, and rejecting unknown keys."""

import difflib
import hashlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    ModelWrapValidatorHandler,
    PrivateAttr,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import PydanticCustomError

from dataset_spec.errors import FogtownError

MAX_NAME_LENGTH = 60
MAX_INPUT_FILE_BYTES = 64 * 2**20


class Model(BaseModel):
    """Recipe files arrive as text, which each field parses to its own type. So `name: 007` stays "007"."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
        serialize_by_alias=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            valid_keys = [field.alias or name for name, field in cls.model_fields.items()]
            for key in data:
                if key not in valid_keys:
                    context = {"key": str(key)[:80], "remedy": suggest_choice(str(key)[:80], valid_keys)}
                    raise PydanticCustomError("unknown_key", "unknown key '{key}'; {remedy}", context)
        return data


def suggest_choice(word: str, choices: Iterable[str]) -> str:
    """Return a hint for a `word` that is not in `choices`: the closest match, or else all choices."""
    choices = list(choices)
    prefix_matches = [choice for choice in choices if choice.startswith(f"{word.lower()}_")]
    if nearest := prefix_matches or difflib.get_close_matches(word.lower(), choices, n=1):
        return f"did you mean '{nearest[0]}'?"
    return f"use one of: {', '.join(choices)}"


def _validate_directory_name(name: str) -> str:
    if not name.replace("-", "a").replace("_", "a").isalnum() or name[0] == "-" or len(name) > MAX_NAME_LENGTH:
        raise ValueError(
            f"{name[:80]!r} cannot name a directory; use 1 to {MAX_NAME_LENGTH} letters, digits, '_' and '-'"
        )
    return name


Name = Annotated[str, AfterValidator(_validate_directory_name)]


def require_unique_names(names: Iterable[str]) -> None:
    # Names become directories, and some file systems ignore case.
    for name, count in Counter(name.casefold() for name in names).items():
        if count > 1:
            raise ValueError(f"the name '{name}' is used {count} times, ignoring case; give each its own")


class FileContent(Model):
    """A file that a recipe names by its path. A dataset records only its digest, so it may move but not change."""

    sha256: str
    _name: str = PrivateAttr("")
    _content: bytes | None = PrivateAttr(None)

    @model_validator(mode="wrap")
    @classmethod
    def _resolve_path(
        cls, data: Any, handler: ModelWrapValidatorHandler["FileContent"], info: ValidationInfo
    ) -> "FileContent":
        if not isinstance(data, str | Path):
            return handler(data)
        context = info.context or {}
        if (directory := context.get("directory", Path())) is None:
            raise ValueError("expected a file's digest, not its path")
        # A file is read once, however many sequences name it.
        if (key := (cls, directory / data)) not in context:
            context[key] = cls._load_from_path(directory / data)
        return context[key]

    @classmethod
    def _load_from_path(cls, path: Path) -> Self:
        content = read_bytes_limited(path, MAX_INPUT_FILE_BYTES)
        file = cls(sha256=hashlib.sha256(content).hexdigest())
        file._name, file._content = str(path), content
        return file

    @property
    def name(self) -> str:
        """The path, for messages."""
        return self._name

    @property
    def content(self) -> bytes:
        if self._content is None:
            raise FogtownError("the recipe gives a file's digest in place of its path; give the path")
        return self._content

    @property
    def text(self) -> str:
        return decode_text(self.content, self._name)


InputFile = Annotated[FileContent, WithJsonSchema({"type": "string", "description": "A path, relative to the recipe"})]


def read_bytes_limited(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise FogtownError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > max_bytes:
        raise FogtownError(f"{path} is larger than the limit of {max_bytes // 2**20} MiB")
    return content


def decode_text(content: bytes, name: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise FogtownError(f"{name} is not UTF-8 text; save it as UTF-8") from None
