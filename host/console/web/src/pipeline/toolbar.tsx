// The top of the pipeline's page: its name and state, and the buttons that save, run and delete it.
import { useState } from "preact/hooks";
import { api, type Run } from "../api";
import { formatSeconds } from "../format";
import { href, navigate } from "../router";
import { Badge, Button, ConfirmDialog, IconButton, isActive, PageHeader, StatusBadge, Time, useAction } from "../ui";
import type { Draft } from "./draft";
import { RunDialog, type RunOptions } from "./run-dialog";
import type { Saving } from "./saving";

export type Mode = "form" | "toml";

interface Props {
  draft: Draft;
  saving: Saving;
  run?: Run | null;
  mode: Mode;
  onMode: (mode: Mode) => void;
  /** Called when a run has been started or cancelled. */
  onRunChange: () => void;
}

export function Toolbar({ draft, saving, run, mode, onMode, onRunChange }: Props) {
  const [dialog, setDialog] = useState<"run" | "delete">();
  const [busy, act] = useAction();
  const { name, params } = draft.outline.values;
  const title = typeof name === "string" && name ? name : draft.file.replace(/^.*\/|\.toml$/g, "");
  const mustSave = saving.unsaved || !saving.exists;
  const runLabel = mustSave ? "Save and run" : "Run";
  const empty = draft.outline.nodes.length === 0;

  async function start(options?: RunOptions) {
    if (mustSave && !(await saving.save())) return;
    await api.startRun(draft.file, options).finally(onRunChange);
  }

  async function remove() {
    await saving.remove();
    navigate("/pipelines");
  }

  const badges = (
    <span class="row" role="status">
      {!draft.editable && <Badge icon="eye">Read-only</Badge>}
      {saving.unsaved ? <Badge tone="warning">Unsaved</Badge> : !saving.exists && <Badge tone="accent">New</Badge>}
    </span>
  );
  const summary = (
    <span class="row">
      <code>{draft.file}</code>
      {run && (
        <a class="run-link" href={href("/run", { id: run.id })} title="Open this run">
          <StatusBadge status={run.status} />
          <span>
            <Time time={run.started} />
            {!isActive(run) && `, in ${formatSeconds(run.seconds)}`}
          </span>
        </a>
      )}
    </span>
  );
  return (
    <PageHeader title={title} parent={{ label: "Pipelines", href: href("/pipelines") }} badges={badges} summary={summary}>
      {draft.editable && (
        <div>
          <IconButton icon="undo" label="Undo" disabled={!draft.can("undo")} onClick={() => draft.travel("undo")} />
          <IconButton icon="redo" label="Redo" disabled={!draft.can("redo")} onClick={() => draft.travel("redo")} />
          <IconButton icon="trash" label="Delete pipeline" disabled={!saving.exists} onClick={() => setDialog("delete")} />
        </div>
      )}
      <div class="joined" role="group" aria-label="Edit as">
        <Button icon="edit" aria-pressed={mode === "form"} onClick={() => onMode("form")}>Form</Button>
        <Button icon="code" aria-pressed={mode === "toml"} onClick={() => onMode("toml")}>TOML</Button>
      </div>
      {draft.editable && (
        <>
          <Button icon="save" title="Save (Ctrl-S)" busy={saving.busy} disabled={!saving.unsaved} onClick={() => saving.save()}>
            Save
          </Button>
          <div class="joined">
            {run && isActive(run) ? (
              <Button variant="danger" icon="stop" busy={busy} disabled={!run.can_cancel} onClick={() => act(() => api.cancelRun(run.id).finally(onRunChange))}>
                Cancel run
              </Button>
            ) : (
              <>
                <Button variant="primary" icon="play" busy={busy} disabled={empty} onClick={() => act(start)}>
                  {runLabel}
                </Button>
                <IconButton variant="primary" icon="down" label="Run with options" disabled={empty} onClick={() => setDialog("run")} />
              </>
            )}
          </div>
        </>
      )}
      {dialog === "run" && <RunDialog params={params} submit={runLabel} onRun={start} onClose={() => setDialog(undefined)} />}
      {dialog === "delete" && (
        <ConfirmDialog title={`Delete ${title}?`} confirm="Delete" onConfirm={remove} onClose={() => setDialog(undefined)}>
          This deletes the file {draft.file}. The tables that it has written stay.
        </ConfirmDialog>
      )}
    </PageHeader>
  );
}
