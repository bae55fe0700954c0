import type { ComponentChildren } from "preact";
import { AuditPage } from "../pages/audit";
import { ExtensionsPage } from "../pages/extensions";
import { LineagePage } from "../pages/lineage";
import { PipelinesPage } from "../pages/pipelines";
import { RunsPage } from "../pages/runs";
import { RunPage } from "../pages/runs/run";
import { SearchPage } from "../pages/search";
import { TablesPage } from "../pages/tables";
import { TablePage } from "../pages/tables/table";
import { PipelinePage } from "../pipeline";
import type { Route } from "../router";
import { Empty, type IconName, PageHeader } from "../ui";

/** The sidebar's entries. Each is also current on the page of one of its items. */
export const sections: { path: string; item?: string; label: string; icon: IconName }[] = [
  { path: "/pipelines", item: "/pipeline", label: "Pipelines", icon: "pipeline" },
  { path: "/runs", item: "/run", label: "Runs", icon: "runs" },
  { path: "/tables", item: "/table", label: "Tables", icon: "table" },
  { path: "/extensions", label: "Extensions", icon: "extension" },
  { path: "/audit", label: "Audit trail", icon: "audit" },
];

const pages: Record<string, (query: Route["query"]) => ComponentChildren> = {
  "/pipelines": (query) => <PipelinesPage query={query} />,
  "/pipeline": ({ file = "" }) => <PipelinePage key={file} file={file} />,
  "/runs": (query) => <RunsPage query={query} />,
  "/run": ({ id = "", tab }) => <RunPage key={id} id={id} tab={tab} />,
  "/tables": (query) => <TablesPage query={query} />,
  "/table": (query) => <TablePage key={query.name} name={query.name ?? ""} query={query} />,
  "/lineage": (query) => <LineagePage query={query} />,
  "/extensions": (query) => <ExtensionsPage query={query} />,
  "/audit": (query) => <AuditPage query={query} />,
  "/search": (query) => <SearchPage query={query} />,
};

export function pageFor({ path, query }: Route): ComponentChildren {
  return (
    pages[path]?.(query) ?? (
      <div class="page">
        <PageHeader title="Not found" />
        <Empty icon="search" title="There is no such page" action={<a class="button" href="#/pipelines">Go to the pipelines</a>}>
          The link may be mistyped, or from another version of weft.
        </Empty>
      </div>
    )
  );
}
