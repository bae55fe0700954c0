import type { Run, RunNode, RunTable } from "../../api";
import { formatCount, formatSeconds, plural } from "../../format";
import { href } from "../../router";
import { Badge, Empty, isActive, Loading, Section } from "../../ui";
import { List, type ListColumn, none } from "../list";

const countOrNone = (count: number) => (count ? formatCount(count) : none);

export function Progress({ run }: { run: Run }) {
  if (!run.nodes.length) {
    if (isActive(run)) return <Loading label={run.status === "planning" ? "Planning" : "Running"} />;
    return <Empty title="No figures by node">The run ended before it reported any. Its log may say more.</Empty>;
  }
  const rules = run.nodes.flatMap((node) => node.rules.map((rule) => ({ node: node.name, ...rule })));
  const changes = run.tables.flatMap(({ table, schema_changes }) => schema_changes.map((change) => ({ table, change })));
  return (
    <>
      <List label="Nodes" items={run.nodes} id={(node) => node.name} columns={nodeColumns(run.nodes)} />
      {run.tables.length > 0 && (
        <Section title="Tables">
          <List label="Tables" items={run.tables} id={(t) => `${t.node} ${t.table}`} columns={tableColumns} />
        </Section>
      )}
      {changes.length > 0 && (
        <Section title="Schema changes">
          <List
            label="Schema changes"
            items={changes}
            id={(one) => `${one.table} ${one.change}`}
            columns={[
              { label: "Table", cell: (one) => one.table },
              { label: "Change", cell: (one) => <code>{one.change}</code> },
            ]}
          />
        </Section>
      )}
      {rules.length > 0 && (
        <Section title="Rules">
          <List
            label="Rules"
            items={rules}
            id={(rule) => `${rule.node} ${rule.name}`}
            columns={[
              { label: "Rule", cell: (rule) => <span class="name">{rule.name}</span> },
              { label: "Node", cell: (rule) => rule.node },
              { label: "Result", class: "number", cell: (rule) => <RuleResult failed={rule.failed} complete={run.status === "succeeded"} /> },
            ]}
          />
        </Section>
      )}
    </>
  );
}

function RuleResult({ failed, complete }: { failed: number; complete: boolean }) {
  if (failed) return <Badge tone="warning" icon="warning">{plural(failed, "row")} failed</Badge>;
  return complete ? <Badge tone="success" icon="check">Passed</Badge> : <Badge>No failures so far</Badge>;
}

function nodeColumns(nodes: RunNode[]): ListColumn<RunNode>[] {
  const rows = (node: RunNode) => (node.target ? node.rows_in : node.rows_out);
  const most = Math.max(1, ...nodes.map(rows));
  return [
    { label: "Node", cell: (node) => <span class="name">{node.name}</span> },
    { label: "Type", class: "wide", cell: (node) => <Badge tone={node.target ? "accent" : "neutral"}>{node.type}</Badge> },
    { label: "Rows in", class: "number", cell: (node) => (node.type === "source" ? none : formatCount(node.rows_in)) },
    { label: "Rows out", class: "number", cell: (node) => (node.target && !node.rows_out ? none : formatCount(node.rows_out)) },
    {
      label: "Volume",
      class: "wide volume",
      cell: (node) => (
        <div class="meter" aria-hidden="true">
          <span style={{ width: `${(100 * rows(node)) / most}%` }} />
        </div>
      ),
    },
    { label: "Skipped", class: "number wide", cell: (node) => countOrNone(node.rows_skipped) },
    { label: "Quarantined", class: "number wide", cell: (node) => countOrNone(node.rows_quarantined) },
    { label: "Time", class: "number", cell: (node) => (node.seconds ? formatSeconds(node.seconds) : none) },
  ];
}

const tableColumns: ListColumn<RunTable>[] = [
  {
    label: "Table",
    cell: (t) => (
      <a class="name" href={href("/table", { name: t.table })}>
        {t.table}
      </a>
    ),
  },
  { label: "Version", cell: (t) => (t.changed ? t.version : <span class="muted">{t.version}, as before</span>) },
  { label: "Inserted", class: "number", cell: (t) => formatCount(t.inserted) },
  { label: "Updated", class: "number", cell: (t) => formatCount(t.updated) },
  { label: "Deleted", class: "number", cell: (t) => formatCount(t.deleted) },
  { label: "Unchanged", class: "number", cell: (t) => formatCount(t.unchanged) },
];
