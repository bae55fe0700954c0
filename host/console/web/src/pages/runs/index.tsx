import { api, type Run } from "../../api";
import { formatCount, formatSeconds } from "../../format";
import { useLoad } from "../../load";
import { href } from "../../router";
import { Badge, Empty, isActive, Loaded, PageHeader, StatusBadge, Time } from "../../ui";
import { DomainAndTagFilters, Filter, isFiltered, NoMatches, type PageProps } from "../filters";
import { List, type ListColumn, none } from "../list";
import { Pager, pageSize } from "../pager";
import { rowsQuarantined, rowsToTargets } from "./totals";

const statuses = ["planning", "running", "succeeded", "failed", "cancelled", "killed"];

const columns: ListColumn<Run>[] = [
  {
    label: "Pipeline",
    cell: (run) => (
      <>
        <a class="name" href={href("/run", { id: run.id })}>
          {run.pipeline || run.file}
        </a>{" "}
        {run.attempt > 1 && <Badge>attempt {run.attempt}</Badge>}
        {run.status === "failed" && <div class="detail problem">{run.error}</div>}
      </>
    ),
  },
  { label: "Status", cell: (run) => <StatusBadge status={run.status} /> },
  { label: "Started", cell: (run) => <Time time={run.started} /> },
  { label: "By", class: "wide", cell: (run) => run.actor || none },
  { label: "Domain", class: "wide", cell: (run) => run.domain },
  { label: "Rows to targets", class: "number wide", cell: (run) => (run.status === "succeeded" ? formatCount(rowsToTargets(run)) : none) },
  { label: "Quarantined", class: "number wide", cell: (run) => (rowsQuarantined(run) ? <Badge tone="warning">{formatCount(rowsQuarantined(run))}</Badge> : none) },
  { label: "Duration", class: "number wide", cell: (run) => formatSeconds(run.seconds) },
];

export function RunsPage({ query }: PageProps) {
  const filters = { domain: query.domain, tag: query.tag, status: query.status, file: query.file };
  const asked = { ...filters, before: query.before, limit: pageSize + 1 };
  const load = useLoad(() => api.runs(asked), [asked], (runs) => (runs.some(isActive) ? 1500 : 5000));
  return (
    <div class="page">
      <PageHeader title="Runs" summary="From the console, schedules and the command line, newest first">
        {query.file && <Filter query={query} name="file" all="All pipelines" options={[]} />}
        <Filter query={query} name="status" all="Any status" options={statuses} />
        <DomainAndTagFilters query={query} />
      </PageHeader>
      <Loaded load={load}>
        {(runs) =>
          runs.length ? (
            <List label="Runs" items={runs.slice(0, pageSize)} id={(run) => run.id} columns={columns} />
          ) : isFiltered(filters) ? (
            <NoMatches things="runs" filters={filters} />
          ) : (
            <div class="card">
              <Empty icon="runs" title="No runs yet" action={<a class="button" href="#/pipelines">Go to the pipelines</a>}>
                Each run of a pipeline appears here, with its progress, its log and what it wrote.
              </Empty>
            </div>
          )
        }
      </Loaded>
      <Pager path="/runs" query={query} items={load.data ?? []} />
    </div>
  );
}
