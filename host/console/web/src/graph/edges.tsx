import type { ComponentChildren } from "preact";
import { curve, type Layout, linkKey } from "./layout";

export interface GraphEdge {
  from: string;
  to: string;
  /** How far below the top of each node the edge meets it. By default, halfway. */
  fromY?: number;
  toY?: number;
  /** Shown under the pointer. */
  title?: string;
  /** "active", "faint", "dashed" and "flowing" have styles. */
  class?: string;
}

interface Props<Edge> {
  layout: Layout;
  edges: Edge[];
  selected?: string;
  onDisconnect?: (edge: Edge) => void;
  children?: ComponentChildren;
}

export function Edges<Edge extends GraphEdge>({ layout, edges, selected, onDisconnect, children }: Props<Edge>) {
  return (
    <svg class="graph-edges" width={layout.width + 1} height={layout.height + 1} aria-hidden="true">
      {edges.map((edge) => {
        const from = layout.boxes.get(edge.from);
        const to = layout.boxes.get(edge.to);
        if (!from || !to) return null;
        const start = { x: from.x + from.width, y: from.y + (edge.fromY ?? from.height / 2) };
        const end = { x: to.x - (onDisconnect ? 10 : 6), y: to.y + (edge.toY ?? to.height / 2) };
        const detour = layout.detours.get(linkKey(edge.from, edge.to)) ?? [];
        const path = curve([start, ...detour, end]);
        const next = detour[0] ?? end;
        const touched = edge.from === selected || edge.to === selected;
        return (
          <g class={`graph-edge ${edge.class ?? (touched ? "active" : "")}`} data-from={edge.from} data-to={edge.to}>
            {edge.title && <title>{edge.title}</title>}
            <path class="reach" d={path} />
            <path class="line" d={path} />
            <path class="head" d={`M${end.x - 1},${end.y - 4} l7,4 l-7,4 z`} />
            {onDisconnect && (
              <g class="graph-cut" transform={`translate(${(start.x + next.x) / 2} ${(start.y + next.y) / 2})`} onClick={() => onDisconnect(edge)}>
                <title>Disconnect</title>
                <circle r="9" />
                <path d="M-3,-3 L3,3 M3,-3 L-3,3" />
              </g>
            )}
          </g>
        );
      })}
      {children}
    </svg>
  );
}
