import "./tables.css";
import { api, ApiError, type Column } from "../../api";
import { useLoad } from "../../load";
import { href, setQuery } from "../../router";
import { Badge, Facts, Icon, Loaded, Notice, PageHeader, Tabs, Time } from "../../ui";
import type { PageProps } from "../filters";
import { LineageView } from "../lineage";
import { List } from "../list";
import { Sample } from "./sample";
import { Statistics } from "./statistics";
import { Versions } from "./versions";

export function TablePage({ name, query }: PageProps & { name: string }) {
  const load = useLoad(() => api.table(name), [name]);
  const table = load.data;
  const tabs = [
    { id: "data", label: "Data" },
    { id: "columns", label: "Columns", count: table?.columns.length },
    { id: "statistics", label: "Statistics" },
    { id: "versions", label: "Versions" },
    { id: "lineage", label: "Lineage" },
  ];
  const selected = tabs.find((tab) => tab.id === query.tab)?.id ?? "data";
  return (
    <div class="page">
      <PageHeader title={name} parent={{ label: "Tables", href: "#/tables" }} badges={table?.format && <Badge>{table.format}</Badge>}>
        {table && (
          <a class="button" href={href("/audit", { kind: "table", name: table.name })}>
            <Icon name="audit" /> Audit trail
          </a>
        )}
      </PageHeader>
      {load.error instanceof ApiError && load.error.status === 404 ? (
        // Lineage also knows the tables that pipelines have yet to write.
        <LineageView table={name} query={query} note="The warehouse has no such table. This is what the pipelines say of it." />
      ) : (
        <Loaded load={load}>
          {(table) => (
            <>
              <Facts
                facts={{
                  Domain: table.domain,
                  "Written by": table.pipeline,
                  Version: !table.problem && table.version,
                  Updated: table.updated && <Time time={table.updated} />,
                  Location: <code>{table.location}</code>,
                }}
              />
              {table.problem && <Notice tone="danger">{table.problem}</Notice>}
              <Tabs label="Parts of the table" tabs={tabs} selected={selected} onSelect={(tab) => setQuery({ tab })}>
                {selected === "data" && <Sample table={name} query={query} />}
                {selected === "columns" && <Columns table={name} columns={table.columns} />}
                {selected === "statistics" && <Statistics table={name} />}
                {selected === "versions" && <Versions table={name} />}
                {selected === "lineage" && <LineageView table={name} query={query} />}
              </Tabs>
            </>
          )}
        </Loaded>
      )}
    </div>
  );
}

function Columns({ table, columns }: { table: string; columns: Column[] }) {
  return (
    <List
      label="Columns"
      items={columns}
      id={(column) => column.name}
      columns={[
        { label: "Column", cell: (column) => <span class="name">{column.name}</span> },
        { label: "Type", cell: (column) => <code>{column.type}</code> },
        {
          label: "Lineage",
          class: "actions",
          cell: (column) => (
            <a href={href("/table", { name: table, tab: "lineage", column: column.name })} aria-label={`Lineage of ${column.name}`}>
              Lineage
            </a>
          ),
        },
      ]}
    />
  );
}
