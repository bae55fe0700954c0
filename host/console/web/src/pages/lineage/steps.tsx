import type { ColumnRef, Dataset, LineageEdge } from "../../api";
import { href } from "../../router";
import { Badge, Icon } from "../../ui";
import type { Trail } from "./trail";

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

export function TrailSteps({ trail, datasets }: { trail: Trail; datasets: Dataset[] }) {
  const place = ({ dataset, column }: ColumnRef) => (
    <span>
      <span class="muted">{datasets.find(({ id }) => id === dataset)?.name ?? dataset} </span>
      <strong>{column}</strong>
    </span>
  );
  const side = (title: string, edges: LineageEdge[], otherwise: string) => (
    <section class="trail" aria-label={title}>
      <h2>{title}</h2>
      {!edges.length && <p class="muted">{otherwise}</p>}
      {edges.map((edge) => (
        <div class="trail-edge">
          {place(edge.from)}
          <span>
            <Icon name="arrow" size={14} /> {place(edge.to)}
          </span>
          {edge.steps
            .filter((step) => step.expression)
            .map((step) => (
              <code title={`${step.type} node ${step.node}`}>
                <span class="muted">{step.node}: </span>
                {step.expression}
              </code>
            ))}
          <span class="row">
            <a href={href("/pipeline", { file: edge.file })}>
              <Icon name="pipeline" size={14} /> {edge.pipeline}
            </a>
            <Badge tone={edge.direct ? "neutral" : "warning"}>{roles[edge.role] ?? edge.role}</Badge>
          </span>
        </div>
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
