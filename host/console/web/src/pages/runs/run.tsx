import "./runs.css";
import { useState } from "preact/hooks";
import { api, type Run } from "../../api";
import { formatCount, formatSeconds, formatTime } from "../../format";
import { useLoad } from "../../load";
import { href, setQuery } from "../../router";
import { may, useSession } from "../../session";
import { Button, ConfirmDialog, Facts, Icon, isActive, Loaded, Notice, PageHeader, StatusBadge, Tabs } from "../../ui";
import { RunLog } from "./log";
import { Progress } from "./progress";
import { Quarantine } from "./quarantine";
import { AskAndRun } from "./start";
import { rowsQuarantined, rowsToTargets } from "./totals";

const parent = { label: "Runs", href: "#/runs" };

export function RunPage({ id, tab }: { id: string; tab?: string }) {
  const load = useLoad(() => api.run(id), [id], (run) => isActive(run) && 600);
  const run = load.data;
  const status = run && (
    <span role="status">
      <StatusBadge status={run.status} />
    </span>
  );
  return (
    <div class="page">
      <PageHeader title={run?.pipeline || run?.file || "Run"} parent={parent} badges={status}>
        {run && <Actions run={run} />}
      </PageHeader>
      <Loaded load={load}>{(run) => <Details run={run} tab={tab} />}</Loaded>
    </div>
  );
}

function Actions({ run }: { run: Run }) {
  const editor = may(useSession(), "editor", run.domain);
  const [dialog, setDialog] = useState<"again" | "cancel">();
  const close = () => setDialog(undefined);
  return (
    <>
      {run.file && (
        <>
          <a class="button" href={href("/runs", { file: run.file })}>
            <Icon name="runs" /> All its runs
          </a>
          <a class="button" href={href("/pipeline", { file: run.file })}>
            <Icon name="pipeline" /> Pipeline
          </a>
        </>
      )}
      {editor && isActive(run) && run.can_cancel && (
        <Button variant="danger" icon="stop" onClick={() => setDialog("cancel")}>
          Cancel run
        </Button>
      )}
      {editor && !isActive(run) && run.file && (
        <Button variant="primary" icon="play" onClick={() => setDialog("again")}>
          Run again
        </Button>
      )}
      {dialog === "again" && <AskAndRun file={run.file} onClose={close} />}
      {dialog === "cancel" && isActive(run) && (
        <ConfirmDialog title="Stop this run?" confirm="Stop the run" onConfirm={() => api.cancelRun(run.id)} onClose={close}>
          What {run.pipeline} has not yet committed is thrown away.
        </ConfirmDialog>
      )}
    </>
  );
}

function Details({ run, tab }: { run: Run; tab?: string }) {
  const tabs = [
    { id: "progress", label: "Overview" },
    { id: "log", label: "Log" },
    { id: "quarantine", label: "Quarantined rows", count: rowsQuarantined(run) },
  ];
  const selected = tabs.find((one) => one.id === tab)?.id ?? "progress";
  return (
    <>
      <Facts
        facts={{
          Started: formatTime(run.started),
          Duration: formatSeconds(run.seconds),
          "Rows to targets": formatCount(rowsToTargets(run)),
          By: run.actor,
          Attempt: run.attempt > 1 && run.attempt,
          Domain: run.domain,
          Engine: run.engine,
          ID: <code>{run.id}</code>,
        }}
      />
      {run.error && <Notice tone={run.status === "failed" ? "danger" : "warning"}>{run.error}</Notice>}
      <Tabs label="Parts of the run" tabs={tabs} selected={selected} onSelect={(id) => setQuery({ tab: id })}>
        {selected === "progress" && <Progress run={run} />}
        {selected === "log" && <RunLog id={run.id} active={isActive(run)} />}
        {selected === "quarantine" && <Quarantine run={run} />}
      </Tabs>
    </>
  );
}
