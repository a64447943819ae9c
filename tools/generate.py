"""Rewrites the files that are derived from the schemas. A test fails when they have drifted."""

import re
from pathlib import Path

from msgspec import inspect

from subagent_models.schemas import messages
from subagent_models.schemas.grammar import SET, SHOW, VERBS
from subagent_models.schemas.settings import every
from subagent_models.schemas.values import show
from subagent_models.schemas.views import Item

ROOT = Path(__file__).parent.parent
SCALARS = {
    inspect.StrType: "string",
    inspect.IntType: "number",
    inspect.FloatType: "number",
    inspect.BoolType: "boolean",
    inspect.AnyType: "unknown",
}


def typescript() -> str:
    declared: dict[str, str] = {}
    started: set[str] = set()

    def spell(kind: inspect.Type) -> str:
        match kind:
            case inspect.UnionType():  # None is always a default, and so never sent
                kinds = (each for each in kind.types if not isinstance(each, inspect.NoneType))
                return " | ".join(map(spell, kinds))
            case inspect.ListType():
                return f"Array<{spell(kind.item_type)}>"
            case inspect.DictType():
                return f"Record<string, {spell(kind.value_type)}>"
            case inspect.LiteralType():
                return " | ".join(map(repr, kind.values))
            case inspect.StructType() if kind.cls.__name__ in started:
                return kind.cls.__name__
            case inspect.StructType():
                started.add(kind.cls.__name__)
                lines = [f"  {kind.tag_field}: {kind.tag!r}\n"] if kind.tag else []
                for field in kind.fields:
                    optional = "" if field.required else "?"
                    lines.append(f"  {field.encode_name}{optional}: {spell(field.type)}\n")
                declared[kind.cls.__name__] = f"{{\n{''.join(lines)}}}"
                return kind.cls.__name__
            case _:
                return SCALARS[type(kind)]

    unions = {"Up": messages.Up, "Down": messages.Down, "Question": messages.Question, "Item": Item}
    for name, union in unions.items():
        declared[name] = spell(inspect.type_info(union))
    spell(inspect.type_info(messages.Leave))
    types = (f"export type {name} = {body}\n" for name, body in declared.items())
    return "\n".join(["// Generated from schemas/ by tools/generate.py. Do not edit.\n", *types])


def reference(page: str) -> str:
    def table(head: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
        lines = (head, ("---",) * len(head), *rows)
        escaped = ([cell.replace("|", "\\|") for cell in line] for line in lines)
        return "".join(f"| {' | '.join(line)} |\n" for line in escaped)

    settings = [(f"`{s.name}`", s.kind.syntax, show(s.default), s.help) for s in every()]
    verbs = [
        (f"`{verb.usage}`", verb.help + " (shell only)" * verb.local)
        for verb in (SHOW, SET, *VERBS)
    ]
    tables = {
        "settings": table(("Name", "Values", "Default", "Meaning"), settings),
        "commands": table(("Words", "Meaning"), verbs),
    }
    marked = re.compile(r"(<!-- generated: (\w+) -->\n).*?(?=<!-- end -->)", re.DOTALL)
    return marked.sub(lambda found: found[1] + tables[found[2]], page)


def generated() -> dict[Path, str]:
    page = ROOT / "docs/settings.md"
    return {
        ROOT / "hooks/claude_code/mod/protocol.ts": typescript(),
        page: reference(page.read_text()),
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
