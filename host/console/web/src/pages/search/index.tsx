import "./search.css";
import { api, type SearchResult } from "../../api";
import { plural } from "../../format";
import { useLoad } from "../../load";
import { href } from "../../router";
import { Badge, Empty, Icon, Loaded, Notice, PageHeader, Section } from "../../ui";
import { DomainAndTagFilters, isFiltered, NoMatches, type PageProps } from "../filters";

const headings = { table: "Tables", column: "Columns", pipeline: "Pipelines", node: "Nodes", extension: "Extensions" };

function linkTo({ kind, name, table, dataset, file }: SearchResult): string {
  if (kind === "table") return href("/table", { name: table || name });
  if (kind === "extension") return "#/extensions";
  if (kind !== "column") return href("/pipeline", { file, node: kind === "node" ? name : "" });
  // The name is DATASET.COLUMN and the id KIND:DATASET, and either part may hold dots.
  const column = name.slice(dataset.length - dataset.indexOf(":"));
  return table ? href("/table", { name: table, tab: "lineage", column }) : href("/lineage", { id: dataset, column });
}

export function SearchPage({ query }: PageProps) {
  const q = query.q?.trim() ?? "";
  const filters = { domain: query.domain, tag: query.tag };
  const load = useLoad(async () => (q ? api.search({ q, ...filters }) : { results: [], more: false, warnings: [] }), [q, filters]);
  const found = q && load.data && `${load.data.more ? "The best " : ""}${plural(load.data.results.length, "result")} for “${q}”`;
  return (
    <div class="page">
      <PageHeader title="Search" summary={<span role="status">{found || "\u00a0"}</span>}>
        <DomainAndTagFilters query={query} />
      </PageHeader>
      {!!load.data?.warnings.length && <Notice tone="warning">{load.data.warnings.join("\n")}</Notice>}
      <Loaded load={load}>
        {({ results }) =>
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
        <span class="muted">{[result.kind === "node" && result.file, result.detail].filter(Boolean).join(" · ")}</span>
        {result.domain && <Badge>{result.domain}</Badge>}
      </a>
    </li>
  );
}
