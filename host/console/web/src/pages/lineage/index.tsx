import "./lineage.css";
import { api, type Lineage } from "../../api";
import { useLoad } from "../../load";
import { setQuery } from "../../router";
import { Badge, Checkbox, Empty, Field, Loaded, Notice, PageHeader, Select } from "../../ui";
import type { PageProps } from "../filters";
import { LineageGraph } from "./graph";
import { TrailSteps } from "./steps";
import { trace } from "./trail";

/** The page of a file or a database's table, of which weft knows only the lineage. */
export function LineagePage({ query }: PageProps) {
  const id = query.id ?? "";
  const colon = id.indexOf(":");
  return (
    <div class="page">
      <PageHeader title={id.slice(colon + 1)} badges={colon > 0 && <Badge>{id.slice(0, colon)}</Badge>} summary="Where its columns come from, and where they go" />
      <LineageView table={id} query={query} />
    </div>
  );
}

export function LineageView({ table, query, note }: PageProps & { table: string; note?: string }) {
  return (
    <Loaded load={useLoad(() => api.lineage(table), [table])}>
      {(lineage) => (
        <>
          {note && <Notice>{note}</Notice>}
          {lineage.edges.length ? (
            <Explorer lineage={lineage} query={query} />
          ) : (
            <Empty icon="pipeline" title="No lineage">No pipeline that you may see reads or writes this table.</Empty>
          )}
          {lineage.warnings.length > 0 && <Notice tone="warning">{lineage.warnings.join("\n")}</Notice>}
        </>
      )}
    </Loaded>
  );
}

function Explorer({ lineage, query }: PageProps & { lineage: Lineage }) {
  const id = query.dataset ?? lineage.start;
  const chosen = query.column ? { dataset: id, column: query.column } : undefined;
  // The table's graph lacks what another dataset's column leads to elsewhere.
  const beyond = useLoad(async () => (id === lineage.start ? null : api.lineage(id)), [id]);
  const shown = beyond.data ?? lineage;
  const edges = shown.edges.filter((edge) => edge.direct || edge.role === "unknown" || query.indirect);
  const trail = chosen && trace(edges, chosen);
  const onTrail = [...(trail?.upstream ?? []), ...(trail?.downstream ?? [])];
  const extra = shown.datasets.filter(
    ({ id }) => !lineage.datasets.some((one) => one.id === id) && onTrail.some((edge) => edge.from.dataset === id || edge.to.dataset === id),
  );
  const datasets = [...lineage.datasets, ...extra];
  const dataset = shown.datasets.find((one) => one.id === id);
  const choose = (id: string, column: string) => setQuery({ dataset: column && id !== lineage.start ? id : "", column });
  return (
    <div class="card lineage">
      <LineageGraph datasets={datasets} edges={lineage.edges} start={lineage.start} chosen={chosen} trail={trail} onChoose={choose} />
      <aside aria-label="The chosen column's path">
        <Field label={`Column of ${dataset?.name ?? id}`}>
          <Select
            name="column"
            value={query.column ?? ""}
            options={[["", "None chosen"], ...(dataset?.columns ?? [])]}
            onValue={(column) => choose(id, column)}
          />
        </Field>
        <Checkbox label="Also filters, joins and groups" checked={!!query.indirect} onValue={(on) => setQuery({ indirect: on ? "1" : "" })} />
        {beyond.error && <Notice tone="warning">The path may be incomplete. {beyond.error.message}</Notice>}
        {trail ? (
          <TrailSteps trail={trail} datasets={datasets} />
        ) : (
          <Empty icon="column" title="Choose a column">Its path lights up from its sources to all that is made from it, with the expressions on the way.</Empty>
        )}
      </aside>
    </div>
  );
}
