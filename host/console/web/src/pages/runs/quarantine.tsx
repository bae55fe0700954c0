import { api, type Run, type RunNode } from "../../api";
import { plural } from "../../format";
import { useLoad } from "../../load";
import { Empty, isActive, Loaded, RowsTable, Section } from "../../ui";

export function Quarantine({ run }: { run: Run }) {
  const nodes = run.nodes.filter((node) => node.rows_quarantined > 0);
  if (isActive(run)) {
    return <Empty icon="shield" title="The run is not over">Quarantined rows can be read once it has written them.</Empty>;
  }
  if (!nodes.length) {
    return (
      <Empty icon="shield" title="No rows were quarantined">
        An <code>expect</code> node with <code>on_fail = "quarantine"</code> sets aside the rows that break its rules, and they appear here.
      </Empty>
    );
  }
  return <>{nodes.map((node) => <NodeRows key={node.name} id={run.id} node={node} />)}</>;
}

function NodeRows({ id, node }: { id: string; node: RunNode }) {
  const load = useLoad(() => api.quarantine(id, node.name), [id, node.name]);
  return (
    <Section title={`${plural(node.rows_quarantined, "row")} set aside by ${node.name}`}>
      <Loaded load={load}>{(rows) => <RowsTable wrapped rows={rows} label={`Rows quarantined by ${node.name}`} />}</Loaded>
    </Section>
  );
}
