import "./search.css";
import { api, type SearchResult } from "../../api";
import { plural } from "../../format";
import { useLoad } from "../../load";
import { href } from "../../router";
import { Badge, Empty, Icon, Loaded, PageHeader, Section } from "../../ui";
import { DomainAndTagFilters, isFiltered, NoMatches, type PageProps } from "../filters";

const headings = { table: "Tables", column: "Columns", pipeline: "Pipelines", node: "Nodes", extension: "Extensions" };

function linkTo({ kind, name, table, file }: SearchResult): string {
  if (kind === "table") return href("/table", { name: table || name });
  if (kind === "column") return href("/table", { name: table, tab: "lineage", column: name });
  if (kind === "node") return href("/pipeline", { file, node: name });
  return kind === "pipeline" ? href("/pipeline", { file }) : "#/extensions";
}

export function SearchPage({ query }: PageProps) {
  const q = query.q?.trim() ?? "";
  const filters = { domain: query.domain, tag: query.tag };
  const load = useLoad(async () => (q ? api.search({ q, ...filters }) : []), [q, filters]);
  return (
    <div class="page">
      <PageHeader title="Search" summary={<span role="status">{q && load.data ? `${plural(load.data.length, "result")} for “${q}”` : "\u00a0"}</span>}>
        <DomainAndTagFilters query={query} />
      </PageHeader>
      <Loaded load={load}>
        {(results) =>
          results.length ? (
            [...Map.groupBy(results, (result) => result.kind)].map(([kind, group]) => (
              <Section key={kind} title={headings[kind]}>
                <ul class="card results">
                  {group.map((result) => (
                    <Result result={result} />
                  ))}
                </ul>
              </Section>
            ))
          ) : q && isFiltered(filters) ? (
            <NoMatches things="results" filters={filters} />
          ) : (
            <div class="card">
              <Empty icon="search" title={q ? "Nothing was found" : "Search the workspace"}>
                Press <kbd>/</kbd> and type a part of the name of a table, column, pipeline, node or extension.
              </Empty>
            </div>
          )
        }
      </Loaded>
    </div>
  );
}

function Result({ result }: { result: SearchResult }) {
  return (
    <li>
      <a href={linkTo(result)}>
        <Icon name={result.kind} />
        <strong>{result.name}</strong>
        <span class="muted">{result.detail}</span>
        {result.domain && <Badge>{result.domain}</Badge>}
      </a>
    </li>
  );
}
