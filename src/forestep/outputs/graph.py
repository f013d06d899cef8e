"""The action graph for other tools: networkx, Graphviz's DOT and Mermaid."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from forestep.document import Document, Entity
from forestep.text.measures import names_a_thing
from forestep.wording import action_label

if TYPE_CHECKING:
    import networkx


class _Edge(NamedTuple):
    source: str  # "a3" is the action with the id 3; "e7" is the eighth entity, which is fresh
    target: str
    entity: Entity

    @property
    def is_reference(self) -> bool:
        return self.source.startswith("a")


def _node(action_id: int) -> str:
    return f"a{action_id}".replace("-", "_")


def _edges(document: Document) -> Iterator[_Edge]:
    """Times, shapes and the like are not things that flow, and are left out unless an action produced them."""
    owned = ((action, entity) for action in document.actions for entity in action.entities or [])
    for index, (action, entity) in enumerate(owned):
        for origin in entity.origins:
            yield _Edge(_node(origin), _node(action.id), entity)
        if not entity.origins and names_a_thing(entity):
            yield _Edge(f"e{index}", _node(action.id), entity)


def to_networkx(document: Document) -> "networkx.MultiDiGraph":
    """Nodes are actions (`type="action"`) and fresh things (`type="entity"`). An edge is an entity, and runs from
    where it comes from to the action that uses it."""
    import networkx

    graph = networkx.MultiDiGraph()
    for number, step in enumerate(document.steps):
        for action in step.actions or []:
            graph.add_node(_node(action.id), type="action", label=action_label(action), id=action.id, step=number)
    for edge in _edges(document):
        if not edge.is_reference:
            graph.add_node(edge.source, type="entity", label=edge.entity.text)
        described: dict[str, Any] = {"text": edge.entity.text, "role": edge.entity.role, "kind": edge.entity.kind}
        graph.add_edge(
            edge.source, edge.target, **{key: value for key, value in described.items() if value is not None}
        )
    return graph


def to_dot(document: Document) -> str:
    def quoted(text: str) -> str:
        words = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split()  # a terminal would take these as commands
        return '"' + re.sub(r'["\\]', r"\\\g<0>", " ".join(words)).replace("&", "&amp;") + '"'

    lines = [f"{_node(a.id)} [label={quoted(action_label(a))}, shape=box, style=rounded];" for a in document.actions]
    for edge in _edges(document):
        if edge.is_reference:
            lines.append(f"{edge.source} -> {edge.target} [label={quoted(' ' + edge.entity.text)}];")
        else:
            lines.append(f"{edge.source} [label={quoted(edge.entity.text)}, shape=plaintext];")
            lines.append(f"{edge.source} -> {edge.target} [color=gray];")
    return "digraph {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def to_mermaid(document: Document) -> str:
    def quoted(text: str) -> str:
        """Mermaid reads HTML, Markdown and its own directives in a label, so all but plain marks are escaped."""
        return '"' + re.sub(r"[^\w ,.'°/-]|_", lambda mark: f"#{ord(mark[0])};", " ".join(text.split()) or " ") + '"'

    lines = [f"{_node(action.id)}({quoted(action_label(action))})" for action in document.actions]
    for edge in _edges(document):
        if not edge.is_reference:
            lines.append(f"{edge.source}[/{quoted(edge.entity.text)}/] -.-> {edge.target}")
        else:
            label = f"|{quoted(edge.entity.text)}|" if edge.entity.text else ""
            lines.append(f"{edge.source} -->{label} {edge.target}")
    return "flowchart TD\n" + "".join(f"  {line}\n" for line in lines)
