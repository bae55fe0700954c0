// Places a graph's nodes from left to right, and draws the edges between them.
import dagre from "@dagrejs/dagre";

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export type Box = Point & Size;

export interface Layout extends Size {
  boxes: Map<string, Box>;
  /** The points by which an edge passes the nodes between its ends, under its `linkKey`. */
  detours: Map<string, Point[]>;
}

export function linkKey(from: string, to: string): string {
  return JSON.stringify([from, to]);
}

export function layOut(nodes: ({ id: string } & Size)[], links: { from: string; to: string }[], gap: number): Layout {
  // Dagre keeps ids as the keys of plain objects, so it is given numbers and never a user's names.
  const ids = new Map(nodes.map((node, index) => [node.id, `n${index}`]));
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: "LR", ranksep: gap, nodesep: 28, edgesep: 16 });
  for (const node of nodes) graph.setNode(ids.get(node.id)!, { width: node.width, height: node.height });
  const known = links.filter(({ from, to }) => from !== to && ids.has(from) && ids.has(to));
  for (const { from, to } of known) graph.setEdge(ids.get(from)!, ids.get(to)!, {});
  dagre.layout(graph);

  const layout: Layout = { boxes: new Map(), detours: new Map(), width: 0, height: 0 };
  for (const { id, width, height } of nodes) {
    const centre = graph.node(ids.get(id)!) as Point;
    const box = { x: centre.x - width / 2, y: centre.y - height / 2, width, height };
    layout.boxes.set(id, box);
    layout.width = Math.max(layout.width, box.x + width);
    layout.height = Math.max(layout.height, box.y + height);
  }
  for (const { from, to } of known) {
    // Inner points lie by turns in a gap and in a column of nodes. Only the latter steer round anything.
    const inner = (graph.edge(ids.get(from)!, ids.get(to)!).points as Point[]).slice(1, -1);
    const half = layout.boxes.get(from)!.width / 2;
    const passes = inner.filter((_, index) => index % 2 === 1);
    const forward = layout.boxes.get(from)!.x < layout.boxes.get(to)!.x;
    const detour = forward ? passes.flatMap(({ x, y }) => [{ x: x - half, y }, { x: x + half, y }]) : [];
    layout.detours.set(linkKey(from, to), detour);
    for (const { y } of detour) layout.height = Math.max(layout.height, y);
  }
  return layout;
}

/** An SVG path that leaves and meets each point level. */
export function curve(points: Point[]): string {
  return points
    .map((point, index) => {
      const last = points[index - 1];
      if (!last) return `M${point.x},${point.y}`;
      const pull = point.x >= last.x ? (point.x - last.x) / 2 : 70;
      return `C${last.x + pull},${last.y} ${point.x - pull},${point.y} ${point.x},${point.y}`;
    })
    .join(" ");
}

/** The nearest other node in a direction, where straying sideways counts double. */
export function neighbour(layout: Layout, id: string, direction: Point): string | undefined {
  const from = layout.boxes.get(id);
  if (!from) return undefined;
  let best: string | undefined;
  let least = Infinity;
  for (const [other, box] of layout.boxes) {
    const dx = box.x + box.width / 2 - from.x - from.width / 2;
    const dy = box.y + box.height / 2 - from.y - from.height / 2;
    const ahead = dx * direction.x + dy * direction.y;
    const distance = ahead + 2 * Math.abs(dx * direction.y + dy * direction.x);
    if (ahead > 1 && distance < least) [best, least] = [other, distance];
  }
  return best;
}
