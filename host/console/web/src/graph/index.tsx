// A directed graph that can be panned, zoomed, walked by keyboard and, if its owner allows, rewired.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { IconButton } from "../ui";
import { Edges, type GraphEdge } from "./edges";
import "./graph.css";
import { curve, layOut, neighbour, type Point } from "./layout";
import { drag, useViewport } from "./viewport";

export type { GraphEdge };

export interface GraphNode {
  id: string;
  width: number;
  height: number;
  /** What a screen reader says. */
  label: string;
  content: ComponentChildren;
  class?: string;
  /** Whether edges can be dragged to it and from it. They matter only with `onConnect`. */
  takes?: boolean;
  gives?: boolean;
}

export interface GraphProps<Edge extends GraphEdge> {
  label: string;
  nodes: GraphNode[];
  edges: Edge[];
  selected?: string;
  /** The room between columns of nodes. */
  gap?: number;
  /** Gets no id when the background is clicked. */
  onSelect?: (id?: string) => void;
  /** Enter or a double click on a node. */
  onOpen?: (id: string) => void;
  onRemove?: (id: string) => void;
  onConnect?: (from: string, to: string) => void;
  onDisconnect?: (edge: Edge) => void;
  /** Drawn over the graph, and not moved with it. */
  children?: ComponentChildren;
}

const directions: Record<string, Point> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

function nodeAround(target: EventTarget | null): string | undefined {
  return target instanceof Element ? target.closest<HTMLElement>(".graph-node")?.dataset.node : undefined;
}

/** Fills its parent, which must have a height. */
export function Graph<Edge extends GraphEdge>(props: GraphProps<Edge>) {
  const { nodes, edges, selected, gap = 56, onSelect, onConnect } = props;
  const frame = useRef<HTMLDivElement>(null);
  const shape = JSON.stringify([nodes.map((n) => [n.id, n.width, n.height]), edges.map((e) => [e.from, e.to]), gap]);
  const layout = useMemo(() => layOut(nodes, edges, gap), [shape]);
  const viewport = useViewport(frame, layout);
  const { view } = viewport;
  const [wire, setWire] = useState<[Point, Point]>();
  const selectedBox = selected === undefined ? undefined : layout.boxes.get(selected);

  useLayoutEffect(() => {
    if (selectedBox && viewport.size.width > 0) viewport.reveal(selectedBox);
  }, [selectedBox, viewport.size.width]);

  function startPan(press: PointerEvent) {
    if (press.button !== 0 || (press.target as Element).closest(".graph-node, .graph-cut")) return;
    let last = press;
    drag(
      (event) => {
        viewport.pan(event.clientX - last.clientX, event.clientY - last.clientY);
        last = event;
      },
      (event) => event && Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) < 4 && onSelect?.(),
    );
  }

  function startWire(press: PointerEvent, id: string, outward: boolean) {
    press.preventDefault();
    const box = layout.boxes.get(id)!;
    const port = { x: outward ? box.x + box.width : box.x, y: box.y + box.height / 2 };
    drag(
      (event) => setWire(outward ? [port, viewport.inDrawing(event)] : [viewport.inDrawing(event), port]),
      (event) => {
        setWire(undefined);
        const other = event && nodeAround(document.elementFromPoint(event.clientX, event.clientY));
        if (other !== undefined && other !== id) onConnect?.(outward ? id : other, outward ? other : id);
      },
    );
  }

  function step(from: string, direction: Point) {
    const next = neighbour(layout, from, direction);
    if (next === undefined) return;
    const elements = [...frame.current!.querySelectorAll<HTMLElement>(".graph-node")];
    elements.find((element) => element.dataset.node === next)?.focus({ preventScroll: true });
    onSelect?.(next);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const id = (event.target as HTMLElement).dataset.node;
    const direction = directions[event.key];
    if (direction && (event.shiftKey || id === undefined)) viewport.pan(-60 * direction.x, -60 * direction.y);
    else if (event.key === "+" || event.key === "=") viewport.zoom(1.25);
    else if (event.key === "-") viewport.zoom(0.8);
    else if (event.key === "0") viewport.fit();
    else if (event.key === "Escape") onSelect?.();
    else if (id === undefined) return;
    else if (direction) step(id, direction);
    else if (event.key === " ") onSelect?.(id);
    else if (event.key === "Enter") (props.onOpen ?? onSelect)?.(id);
    else if (event.key === "Delete" || event.key === "Backspace") props.onRemove?.(id);
    else return;
    event.preventDefault();
  }

  const tabStop = selectedBox ? selected : nodes[0]?.id;
  return (
    <div class={wire ? "graph wiring" : "graph"} role="group" aria-label={props.label}>
      <div class="graph-frame" ref={frame} onPointerDown={startPan} onWheel={viewport.onWheel} onKeyDown={onKeyDown}>
        <div class="graph-drawing" style={{ transform: `translate(${view.x}px, ${view.y}px) scale(${view.scale})` }}>
          <Edges layout={layout} edges={edges} selected={selected} onDisconnect={props.onDisconnect}>
            {wire && <path class="graph-wire" d={curve(wire)} />}
          </Edges>
          {nodes.map((node) => {
            const box = layout.boxes.get(node.id)!;
            return (
              <div
                key={node.id}
                class={`graph-node ${node.class ?? ""} ${node.id === selected ? "selected" : ""}`}
                style={{ left: `${box.x}px`, top: `${box.y}px`, width: `${box.width}px`, height: `${box.height}px` }}
                data-node={node.id}
                role="group"
                aria-label={node.label}
                aria-current={node.id === selected}
                tabIndex={node.id === tabStop ? 0 : -1}
                onFocus={(event) => event.currentTarget.matches(":focus-visible") && viewport.reveal(box)}
                onClick={() => onSelect?.(node.id)}
                onDblClick={() => props.onOpen?.(node.id)}
              >
                {node.content}
                {onConnect && node.takes && (
                  <span class="graph-port in" title="Drag to a node to read it" onPointerDown={(e) => startWire(e, node.id, false)} />
                )}
                {onConnect && node.gives && (
                  <span class="graph-port out" title="Drag to a node to feed it" onPointerDown={(e) => startWire(e, node.id, true)} />
                )}
              </div>
            );
          })}
        </div>
      </div>
      {nodes.length > 0 && (
        <div class="graph-zoom card">
          <IconButton small icon="minus" label="Zoom out" onClick={() => viewport.zoom(0.8)} />
          <IconButton small icon="fit" label="Show the whole graph" onClick={() => viewport.fit()} />
          <IconButton small icon="plus" label="Zoom in" onClick={() => viewport.zoom(1.25)} />
        </div>
      )}
      {props.children}
    </div>
  );
}
