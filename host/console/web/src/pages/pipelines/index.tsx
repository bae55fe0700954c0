import { useState } from "preact/hooks";
import { api, type PipelineSummary } from "../../api";
import { formatSeconds, plural } from "../../format";
import { useLoad } from "../../load";
import { href } from "../../router";
import { may, useSession } from "../../session";
import { Badge, Button, Empty, Icon, isActive, Loaded, PageHeader, StatusBadge, Time } from "../../ui";
import { DomainAndTagFilters, isFiltered, NoMatches, type PageProps } from "../filters";
import { List, type ListColumn } from "../list";
import { RunButton } from "../runs/start";
import { NewPipeline } from "./new";

export function PipelinesPage({ query }: PageProps) {
  const session = useSession();
  const filters = { domain: query.domain, tag: query.tag };
  const load = useLoad(() => api.pipelines(filters), [filters], (all) => (all.some((p) => isActive(p.last_run)) ? 1500 : 10000));
  const [creating, setCreating] = useState(false);
  const create = may(session, "editor") && (
    <Button variant="primary" icon="plus" onClick={() => setCreating(true)}>
      New pipeline
    </Button>
  );
  const columns: ListColumn<PipelineSummary>[] = [
    { label: "Pipeline", cell: (p) => <Name pipeline={p} /> },
    { label: "Domain", class: "wide", cell: (p) => p.domain },
    { label: "Tags", class: "wide", cell: (p) => <Tags tags={p.tags} query={query} /> },
    { label: "Schedule", class: "wide", cell: (p) => <Schedule pipeline={p} /> },
    { label: "Last run", cell: (p) => <LastRun pipeline={p} /> },
    {
      label: "Actions",
      class: "actions",
      cell: (p) => may(session, "editor", p.domain) && <RunButton file={p.file} name={p.name} disabled={isActive(p.last_run)} />,
    },
  ];
  return (
    <div class="page">
      <PageHeader title="Pipelines" summary={summary(load.data)}>
        <DomainAndTagFilters query={query} />
        {create}
      </PageHeader>
      <Loaded load={load}>
        {(pipelines) =>
          pipelines.length ? (
            <List label="Pipelines" items={pipelines} id={(p) => p.file} columns={columns} />
          ) : isFiltered(filters) ? (
            <NoMatches things="pipelines" filters={filters} />
          ) : (
            <div class="card">
              <Empty icon="pipeline" title="No pipelines yet" action={create}>
                A pipeline is a TOML file in the workspace that reads data, changes it and writes it. <code>weft init</code> makes a workspace with
                examples.
              </Empty>
            </div>
          )
        }
      </Loaded>
      {creating && <NewPipeline domain={query.domain} onClose={() => setCreating(false)} />}
    </div>
  );
}

function summary(pipelines?: PipelineSummary[]): string {
  if (!pipelines) return "\u00a0";
  const counts = {
    scheduled: pipelines.filter((p) => p.schedule).length,
    running: pipelines.filter((p) => isActive(p.last_run)).length,
    "failed when last run": pipelines.filter((p) => p.last_run?.status === "failed" || p.last_run?.status === "killed").length,
  };
  const notes = Object.entries(counts).flatMap(([what, count]) => (count ? `${count} ${what}` : []));
  return [plural(pipelines.length, "pipeline"), ...notes].join(" · ");
}

function Name({ pipeline }: { pipeline: PipelineSummary }) {
  return (
    <>
      <a class="name" href={href("/pipeline", { file: pipeline.file })} title={pipeline.file}>
        {pipeline.name || pipeline.file}
      </a>
      <div class="detail">{pipeline.comment || pipeline.file}</div>
      {pipeline.problem && (
        <div class="detail problem" title={pipeline.problem}>
          {pipeline.problem}
        </div>
      )}
    </>
  );
}

function Tags({ tags, query }: PageProps & { tags: string[] }) {
  return (
    <div class="row tags">
      {tags.map((tag) => (
        <a href={href("/pipelines", { ...query, tag })} title={`Show only the tag ${tag}`}>
          <Badge>{tag}</Badge>
        </a>
      ))}
    </div>
  );
}

function Schedule({ pipeline }: { pipeline: PipelineSummary }) {
  if (!pipeline.schedule) return <span class="muted">On demand</span>;
  return (
    <>
      <div class="nowrap">
        <Icon name="clock" size={15} /> {pipeline.schedule}
      </div>
      {pipeline.next_run && (
        <div class="detail">
          next <Time time={pipeline.next_run} />
        </div>
      )}
    </>
  );
}

function LastRun({ pipeline: { last_run: run } }: { pipeline: PipelineSummary }) {
  if (!run) return <span class="muted">Never run</span>;
  return (
    <a class="last-run" href={href("/run", { id: run.id })}>
      <StatusBadge status={run.status} />
      <span class="detail">
        <Time time={run.started} />
        {!isActive(run) && <span class="wide nowrap"> · {formatSeconds(run.seconds)}</span>}
      </span>
    </a>
  );
}
