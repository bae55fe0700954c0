import type { ColumnRef, LineageEdge } from "../../api";

/** The edges that lead to a column and from it, nearest first. */
export interface Trail {
  upstream: LineageEdge[];
  downstream: LineageEdge[];
  /** The keys of the columns on it. */
  columns: Set<string>;
}

export const keyOf = ({ dataset, column }: ColumnRef) => JSON.stringify([dataset, column]);

export function trace(edges: LineageEdge[], start: ColumnRef): Trail {
  const columns = new Set<string>();
  function follow(near: "from" | "to", far: "from" | "to") {
    const edgesAt = Map.groupBy(edges, (edge) => keyOf(edge[near]));
    // A set's iteration takes in what is added to it, and each column only once, so a cycle ends.
    const reached = new Set([keyOf(start)]);
    const found: LineageEdge[] = [];
    for (const key of reached) {
      columns.add(key);
      for (const edge of edgesAt.get(key) ?? []) {
        found.push(edge);
        reached.add(keyOf(edge[far]));
      }
    }
    return found;
  }
  return { upstream: follow("to", "from"), downstream: follow("from", "to"), columns };
}
