import type { ColumnRef, Dataset, LineageEdge } from "../../api";
import { href } from "../../router";
import { Badge, Icon } from "../../ui";
import { keyOf, type Trail } from "./trail";

const roles: Record<string, string> = {
  identity: "copied",
  transformation: "computed",
  aggregation: "aggregated",
  filter: "filters rows",
  join: "joins",
  group_by: "groups",
  sort: "sorts",
  window: "frames a window",
  unknown: "may be used",
};

type Step = LineageEdge["steps"][number];

/** The expressions of edges that end at one column, each once and before those that use it. */
function expressionsOf(edges: LineageEdge[]): Step[] {
  const merged: Step[] = [];
  for (const edge of edges) {
    let at = merged.length;
    for (const step of edge.steps.filter((one) => one.expression).reverse()) {
      const known = merged.findIndex((one) => one.node === step.node && one.expression === step.expression);
      if (known < 0) merged.splice(at, 0, step);
      else at = known;
    }
  }
  return merged;
}

export function TrailSteps({ trail, datasets }: { trail: Trail; datasets: Dataset[] }) {
  const side = (title: string, edges: LineageEdge[], otherwise: string) => (
    <section class="trail" aria-label={title}>
      <h2>{title}</h2>
      {!edges.length && <p class="muted">{otherwise}</p>}
      {[...Map.groupBy(edges, (edge) => JSON.stringify([keyOf(edge.to), edge.file, edge.direct]))].map(([key, group]) => (
        <Making key={key} edges={group} datasets={datasets} />
      ))}
    </section>
  );
  return (
    <>
      {side("Comes from", trail.upstream, "It is not made from any other column.")}
      {side("Goes to", trail.downstream, "No other column is made from it.")}
    </>
  );
}

/** How one pipeline makes one column. */
function Making({ edges, datasets }: { edges: LineageEdge[]; datasets: Dataset[] }) {
  const { to, file, pipeline, direct } = edges[0]!;
  const place = ({ dataset, column }: ColumnRef) => (
    <>
      <span class="muted">{datasets.find(({ id }) => id === dataset)?.name ?? dataset} </span>
      <strong>{column}</strong>
    </>
  );
  return (
    <div class="trail-edge">
      {[...Map.groupBy(edges, (edge) => keyOf(edge.from)).values()].map(([edge]) => (
        <span>{place(edge!.from)}</span>
      ))}
      {expressionsOf(edges).map((step) => (
        <code title={`${step.type} node ${step.node}`}>
          <span class="muted">{step.node}: </span>
          {step.expression}
        </code>
      ))}
      <span>
        <Icon name="arrow" size={14} /> {place(to)}
      </span>
      <span class="row">
        <a href={href("/pipeline", { file })}>
          <Icon name="pipeline" size={14} /> {pipeline}
        </a>
        {[...new Set(edges.map((edge) => edge.role))].map((role) => (
          <Badge tone={direct ? "neutral" : "warning"}>{roles[role] ?? role}</Badge>
        ))}
      </span>
    </div>
  );
}
