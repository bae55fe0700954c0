import { api, type Table } from "../../api";
import { useLoad } from "../../load";
import { href } from "../../router";
import { Badge, Empty, Loaded, PageHeader, Time } from "../../ui";
import { DomainAndTagFilters, isFiltered, NoMatches, type PageProps } from "../filters";
import { List, type ListColumn, none } from "../list";

const columns: ListColumn<Table>[] = [
  {
    label: "Table",
    cell: (table) => (
      <>
        <a class="name" href={href("/table", { name: table.name })}>
          {table.name}
        </a>
        {table.problem && <div class="detail problem">{table.problem}</div>}
      </>
    ),
  },
  { label: "Domain", class: "wide", cell: (table) => table.domain || none },
  { label: "Written by", class: "wide", cell: (table) => table.pipeline || none },
  { label: "Format", class: "wide", cell: (table) => table.format && <Badge>{table.format}</Badge> },
  { label: "Version", class: "number wide", cell: (table) => (table.problem ? none : table.version) },
  { label: "Updated", class: "number", cell: (table) => (table.updated ? <Time time={table.updated} /> : none) },
];

export function TablesPage({ query }: PageProps) {
  const filters = { domain: query.domain, tag: query.tag };
  const load = useLoad(() => api.tables(filters), [filters]);
  return (
    <div class="page">
      <PageHeader title="Tables" summary="Their data, versions, statistics and lineage">
        <DomainAndTagFilters query={query} />
      </PageHeader>
      <Loaded load={load}>
        {(tables) =>
          tables.length ? (
            <List label="Tables" items={tables} id={(table) => table.name} columns={columns} />
          ) : isFiltered(filters) ? (
            <NoMatches things="tables" filters={filters} />
          ) : (
            <div class="card">
              <Empty icon="table" title="No tables yet" action={<a class="button" href="#/pipelines">Go to the pipelines</a>}>
                A table appears here once a pipeline whose target has <code>table = "schema.name"</code> has run.
              </Empty>
            </div>
          )
        }
      </Loaded>
    </div>
  );
}
