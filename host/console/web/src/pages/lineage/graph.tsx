import { useState } from "preact/hooks";
import type { Column, ColumnRef, Dataset, LineageEdge } from "../../api";
import { Graph, type GraphEdge, type GraphNode } from "../../graph";
import { href } from "../../router";
import { Icon } from "../../ui";
import { keyOf, type Trail } from "./trail";

// In pixels, as in lineage.css.
const width = 210;
const headHeight = 36;
const rowHeight = 22;
// A wider dataset shows only this many columns, and those on the trail, until it is opened.
const foldedColumns = 10;

interface Props {
  datasets: Dataset[];
  edges: LineageEdge[];
  start: string;
  chosen?: ColumnRef;
  trail?: Trail;
  onChoose: (dataset: string, column: string) => void;
}

export function LineageGraph(props: Props) {
  const { datasets, start, trail, onChoose } = props;
  const [opened, setOpened] = useState<string[]>([]);
  const [focused, setFocused] = useState<string>();
  const isLit = (dataset: string, column: string) => !!trail?.columns.has(keyOf({ dataset, column }));
  const shown = new Map(
    datasets.map(({ id, columns: names, types }) => {
      const columns = names.map((name, i) => ({ name, type: types[i] ?? "" }));
      const whole = opened.includes(id) || columns.length <= foldedColumns + 1;
      return [id, columns.filter((column, i) => whole || i < foldedColumns || isLit(id, column.name))];
    }),
  );

  function columnButton(dataset: string, column: Column) {
    const chosen = props.chosen?.dataset === dataset && props.chosen.column === column.name;
    return (
      <button
        key={column.name}
        type="button"
        class={isLit(dataset, column.name) ? "dataset-column lit" : "dataset-column"}
        aria-pressed={chosen}
        title={`${column.name} ${column.type}`}
        onClick={() => onChoose(dataset, chosen ? "" : column.name)}
      >
        <span>{column.name}</span>
        <span class="dataset-type">{column.type}</span>
      </button>
    );
  }

  const nodes = datasets.map(({ id, kind, name, columns: all }): GraphNode => {
    const columns = shown.get(id)!;
    const folded = all.length - columns.length;
    return {
      id,
      width,
      height: headHeight + rowHeight * (columns.length + (folded ? 1 : 0)) + 8,
      label: `${kind} ${name}`,
      class: id === start ? "dataset start" : "dataset",
      content: (
        // Selecting a dataset brings it into view, which the keyboard's focus needs.
        <div onFocusIn={(event) => (event.target as Element).matches(":focus-visible") && setFocused(id)}>
          <div class="dataset-head" title={name}>
            <Icon name={kind} />
            {id === start ? <strong>{name}</strong> : <a href={kind === "table" ? href("/table", { name, tab: "lineage" }) : href("/lineage", { id })}>{name}</a>}
          </div>
          {columns.map((column) => columnButton(id, column))}
          {folded > 0 && (
            <button type="button" class="dataset-column muted" onClick={() => setOpened([...opened, id])}>
              Show {folded} more
            </button>
          )}
        </div>
      ),
    };
  });

  function heightOf({ dataset, column }: ColumnRef) {
    const at = shown.get(dataset)?.findIndex(({ name }) => name === column) ?? -1;
    return at < 0 ? headHeight / 2 : headHeight + 4 + rowHeight * (at + 0.5);
  }

  const edges = new Map<string, GraphEdge>();
  for (const { from, to, pipeline } of props.edges) {
    const ends = { from: from.dataset, to: to.dataset, fromY: headHeight / 2, toY: headHeight / 2 };
    edges.set(JSON.stringify(ends), { ...ends, title: pipeline, class: trail ? "faint" : "" });
  }
  for (const { from, to, pipeline, direct } of trail ? [...trail.upstream, ...trail.downstream] : []) {
    const ends = { from: from.dataset, to: to.dataset, fromY: heightOf(from), toY: heightOf(to) };
    edges.set(JSON.stringify([ends, direct]), { ...ends, title: pipeline, class: direct ? "active" : "active dashed" });
  }

  return <Graph label="Lineage" nodes={nodes} edges={[...edges.values()]} gap={64} selected={focused} onSelect={setFocused} />;
}
