"""Readers for .cm and .proc files that share nothing with the compiler's, and the geometry to compare them by."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

Vector = tuple[float, ...]


def minus(a: Vector, b: Vector) -> Vector:
    return (a[0] - b[0], a[1] - b[1], a[2] - b[2])


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vector, b: Vector) -> Vector:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def numbers(text: str) -> Vector:
    return tuple(map(float, re.findall(r"-?[\d.]+", text)))


def uncommented(data: bytes) -> str:
    return re.sub(r"/\*.*?\*/", " ", data.decode("latin-1"), flags=re.S)


@dataclass
class Polygon:
    material: str
    # Anticlockwise. Those of a drawn triangle go on with their texture coordinates and normal.
    corners: list[Vector]
    normal: Vector = field(init=False)
    area: float = field(init=False)

    def __post_init__(self) -> None:
        first, *rest = self.corners
        blades = [cross(minus(b, first), minus(c, first)) for b, c in zip(rest, rest[1:])]
        total = tuple(map(sum, zip(*blades)))
        self.area = math.hypot(*total) / 2
        self.normal = tuple(part / (2 * self.area or 1) for part in total)

    def edges(self) -> Iterator[tuple[Vector, Vector]]:
        return zip(self.corners, self.corners[1:] + self.corners[:1])

    def distance(self, start: Vector, way: Vector) -> float:
        """How far a ray goes to meet its front."""
        descent, height = -dot(self.normal, way), dot(self.normal, minus(start, self.corners[0]))
        if descent <= 0 or height < 0:
            return math.inf
        within = all(dot(cross(minus(a, start), minus(b, start)), way) <= 0 for a, b in self.edges())
        return height / descent if within else math.inf


class Hierarchy:
    """Polygons under nested boxes."""

    def __init__(self, polygons: Sequence[Polygon]) -> None:
        self.polygons = polygons if len(polygons) <= 8 else []
        self.children: list[Hierarchy] = []
        points = [corner for polygon in self.polygons for corner in polygon.corners]
        if len(polygons) > 8:
            spreads = [max(axis) - min(axis) for axis in zip(*(polygon.corners[0][:3] for polygon in polygons))]
            axis = spreads.index(max(spreads))
            ordered = sorted(polygons, key=lambda polygon: polygon.corners[0][axis])
            self.children = [Hierarchy(ordered[: len(ordered) // 2]), Hierarchy(ordered[len(ordered) // 2 :])]
            points = [corner for child in self.children for corner in (child.low, child.high)]
        self.low: Vector = tuple(min((point[axis] for point in points), default=0) for axis in range(3))
        self.high: Vector = tuple(max((point[axis] for point in points), default=0) for axis in range(3))

    def hits(self, start: Vector, way: Vector, reach: float = 1e6) -> Iterator[tuple[float, Polygon]]:
        enter, leave = 0.0, reach
        for low, high, origin, speed in zip(self.low, self.high, start, way):
            a, b = (low - 0.01 - origin) / (speed or 1e-12), (high + 0.01 - origin) / (speed or 1e-12)
            enter, leave = max(enter, min(a, b)), min(leave, max(a, b))
        if enter <= leave:
            distances = ((polygon.distance(start, way), polygon) for polygon in self.polygons)
            yield from (hit for hit in distances if hit[0] <= reach)
            for child in self.children:
                yield from child.hits(start, way, reach)


@dataclass
class CollisionModel:
    polygons: list[Polygon]
    # Each with its contents, and its planes.
    brushes: list[tuple[str, list[Vector]]]
    # Each edge's two ends, with whether it is internal.
    edges: dict[frozenset[Vector], bool]

    def contents(self, point: Vector) -> set[str]:
        return {name for name, planes in self.brushes if all(dot(plane, point) < plane[3] for plane in planes)}


class Cm:
    def __init__(self, data: bytes) -> None:
        header, *blocks = uncommented(data).split("collisionModel")
        self.version, self.checksum = header.split()[1].strip('"'), int(header.split()[2])
        self.models = {block.split('"')[1]: self.model(block) for block in blocks}

    @staticmethod
    def model(block: str) -> CollisionModel:
        _, points, edges, _, polygons, brushes = re.split(r"\b(?:vertices|edges|nodes|polygons|brushes)[\s\d]*\{", block)
        vertices = [numbers(each) for each in re.findall(r"\((.*?)\)", points)]
        rows = [tuple(map(int, row)) for row in re.findall(r"\(\s*(\d+)\s+(\d+)\s*\)\s*(\d+)\s+(\d+)", edges)]
        model, users = CollisionModel([], [], {}), Counter[int]()
        for ring, material in re.findall(r'\d+\s*\(([^)]*)\)[^"]*"([^"]*)"(?:(?:\s*\([^)]*\)){3}\s*\d+)?', polygons):
            signed = list(map(int, ring.split()))
            ends = [rows[abs(edge)][:2][:: 1 if edge > 0 else -1] for edge in signed]
            if any(edge[1] != following[0] for edge, following in zip(ends, ends[1:] + ends[:1])):
                raise ValueError(f"the edges {ring} make no loop")
            users.update(map(abs, signed))
            model.polygons.append(Polygon(material, [vertices[start] for start, _ in ends]))
        for start, end, internal, _ in map(rows.__getitem__, users):
            key = frozenset((vertices[start], vertices[end]))
            model.edges[key] = model.edges.get(key, True) and internal == 1
        for planes, contents in re.findall(r'\{([^}]*)\}[^"]*"([^"]*)"', brushes):
            flat = numbers(planes)
            model.brushes.append((contents, [flat[at : at + 4] for at in range(0, len(flat), 4)]))
        return model


class Proc:
    def __init__(self, data: bytes) -> None:
        self.models: dict[str, list[Polygon]] = {}
        self.areas = 1
        self.portals: list[tuple[int, int]] = []
        self.nodes: list[Vector] = []
        self.shadows: dict[str, list[Polygon]] = {}
        parts = re.split(r"\b(model|interAreaPortals|nodes|shadowModel)\s*\{", uncommented(data))
        for kind, block in zip(parts[1::2], parts[2::2]):
            flat = numbers(block) if kind in ("interAreaPortals", "nodes") else ()
            if kind == "model":
                surfaces = re.findall(r'\{\s*"([^"]*)"([^}]*)\}', block)
                self.models[block.split('"')[1]] = [each for surface in surfaces for each in self.triangles(*surface)]
            elif kind == "shadowModel":
                self.shadows[block.split('"')[1]] = list(self.triangles("", block.split('"')[2].partition("}")[0]))
            elif kind == "nodes":
                self.nodes = [flat[at : at + 6] for at in range(1, len(flat), 6)]
            elif kind == "interAreaPortals":
                self.areas = int(flat[0])
                self.portals = [(int(a), int(b)) for a, b in re.findall(r"\d+\s+(\d+)\s+(\d+)\s*\(", block)]

    @staticmethod
    def triangles(material: str, text: str) -> Iterator[Polygon]:
        vertices = [numbers(each) for each in re.findall(r"\((.*?)\)", text)]
        indexes = list(map(int, text.rpartition(")")[2].split())) if vertices else []
        for at in range(0, len(indexes), 3):
            yield Polygon(material, [vertices[index] for index in reversed(indexes[at : at + 3])])

    def world(self) -> list[Polygon]:
        return [triangle for area in range(self.areas) for triangle in self.models[f"_area{area}"]]

    def area_at(self, point: Vector) -> int | None:
        at = 0
        while self.nodes:
            node = self.nodes[at]
            at = int(node[4] if dot(node, point) + node[3] > 0 else node[5])
            if at <= 0:
                return -1 - at if at else None
        return 0
