"""YAML as mappings, lists, text and null. The models parse the text, so `no` is not false and `010` is not eight."""

from collections.abc import Hashable
from typing import Any, ClassVar

import yaml

from dataset_spec.errors import FogtownError

MAX_NESTING = 20
MAX_VALUES = 300_000
_NULL_AND_MERGE = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")


class _Loader(yaml.CSafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag in _NULL_AND_MERGE]
        for first, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen_keys = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen_keys:
                    raise _create_marked_error(key, f"the key '{key.value[:80]}' appears twice; remove one")
                seen_keys.add(key.value)
        return super().construct_mapping(node, deep)


def parse_yaml(text: str, source: str) -> Any:
    """`source` names the text in errors."""
    try:
        _validate_expanded_size(text)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        raise FogtownError(_format_error(error, text, source)) from None
    except (yaml.YAMLError, UnicodeError):
        raise FogtownError(f"{source} holds characters that YAML forbids; save it as plain UTF-8 text") from None


def _format_error(error: yaml.MarkedYAMLError, text: str, source: str) -> str:
    problem = " ".join(filter(None, (error.context, error.problem)))[:300]
    lines = text.rstrip().splitlines() or [""]
    line_number = min(error.problem_mark.line + 1 if error.problem_mark else 1, len(lines))
    # A no-break space after a colon is only noticed on the next line.
    for candidate_line in range(max(1, line_number - 1), line_number + 1):
        if (
            lines[candidate_line - 1].startswith("\t")
            or "\xa0" in lines[candidate_line - 1]
            or "\u3000" in lines[candidate_line - 1]
        ):
            line_number, problem = (
                candidate_line,
                "YAML does not count tabs and no-break or wide spaces as space; type plain spaces",
            )
    # Quoted, so that tabs and unusual spaces show.
    return f"{source}, line {line_number}: {problem}\n  {lines[line_number - 1][:100]!r}"


def _validate_expanded_size(text: str) -> None:
    """Limit the document's size and depth with every alias expanded, before any object is constructed."""
    value_count = 0
    anchors: dict[str | None, tuple[int, int]] = {}  # the value count and nesting height of each anchor's node
    open_collections: list[tuple[str | None, int]] = []  # each collection's anchor, and the values before it
    heights = [0]
    for event in yaml.parse(text, _Loader):
        if tag := getattr(event, "tag", None):
            raise _create_marked_error(event, f"tags such as {tag[:80]} are not supported; remove it")
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, value_count))
            heights.append(0)
            value_count += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, start_count), height = open_collections.pop(), heights.pop() + 1
            anchors[anchor] = (value_count - start_count, height)
            heights[-1] = max(heights[-1], height)
        elif isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = (1, 0)
            value_count += 1
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise _create_marked_error(event, f"*{event.anchor} must come after the end of &{event.anchor}")
            size, height = anchors[event.anchor]
            heights[-1] = max(heights[-1], height)
            value_count += size
        if len(open_collections) + heights[-1] > MAX_NESTING:
            raise _create_marked_error(event, f"nested deeper than the limit of {MAX_NESTING} levels")
        if value_count > MAX_VALUES:
            raise _create_marked_error(event, f"holds more than the limit of {MAX_VALUES:,} values, aliases included")


def _create_marked_error(item: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=item.start_mark)
