// Lays out the panes of a draft, and keeps their selection in step.
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { api, type Diagnostic, type Run } from "../api";
import { useLoad } from "../load";
import { setQuery, useRoute } from "../router";
import { Button, isActive, Notice, toast } from "../ui";
import { Canvas } from "./canvas";
import { ConflictDialog } from "./conflict";
import type { Declarations } from "./declarations";
import { Dock, type DockTab } from "./dock";
import type { Draft } from "./draft";
import { focusControl } from "./form";
import { Inspector } from "./inspector";
import { type Stored, useSaving } from "./saving";
import { Splitter } from "./splitter";
import { TomlPane } from "./toml-pane";
import { type Mode, Toolbar } from "./toolbar";
import { dropping } from "./wiring";

export interface Opened {
  draft: Draft;
  declarations: Declarations;
  stored: Stored;
  lastRun: Run | null;
}

async function latestRun(file: string): Promise<Run | null> {
  const [run] = await api.runs({ file, limit: 1 });
  return run && isActive(run) ? api.run(run.id) : (run ?? null);
}

function useShortcuts(draft: Draft, save: () => void) {
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      if (!(event.ctrlKey || event.metaKey) || event.altKey || event.defaultPrevented || !draft.editable) return;
      const key = event.key.toLowerCase();
      const target = event.target as HTMLElement;
      if (key === "s") {
        // A name takes effect when its box is left.
        if (target.matches("[data-own-undo]")) target.blur();
        save();
      } else if ((key === "z" || key === "y") && !target.closest("dialog, [data-own-undo], [type=search], .toml-editor")) {
        void draft.travel(key === "y" || event.shiftKey ? "redo" : "undo");
      } else {
        return;
      }
      event.preventDefault();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [draft]);
}

export function Workbench({ draft, declarations, stored, lastRun }: Opened) {
  const [, redraw] = useState({});
  useLayoutEffect(() => draft.subscribe(() => redraw({})), [draft]);
  const saving = useSaving(draft, stored);
  useShortcuts(draft, saving.save);
  const runs = useLoad(() => latestRun(draft.file), [draft.file], (run) => (isActive(run) ? 500 : 5000));
  const run = runs.data ?? lastRun;

  const [mode, setMode] = useState<Mode>(draft.outline.parsed ? "form" : "toml");
  const [tab, setTab] = useState<DockTab>(draft.outline.parsed ? "preview" : "problems");
  const [jump, setJump] = useState<{ position: number }>();
  const [split, setSplit] = useState({ rows: 37, columns: 60 });
  const wanted = useRoute().query.node;
  const node = draft.outline.nodes.find(({ name }) => name === wanted);
  const select = (name?: string) => setQuery({ node: name });

  function open(name: string) {
    select(name);
    if (mode === "form") focusControl(["nodes", name]);
    else setJump({ position: draft.outline.nodes.find((candidate) => candidate.name === name)?.from ?? 0 });
  }

  function remove(name: string) {
    draft.edit(dropping(draft.outline, name));
    select();
    toast(`Removed ${name}. Undo brings it back.`);
    document.querySelector<HTMLElement>(".canvas-tools button")?.focus();
  }

  function showProblem({ node, key, path, from }: Diagnostic) {
    select(node);
    if (mode === "form" && draft.checked.outline.parsed && (node || key)) {
      focusControl(path ?? ["nodes", node ?? ""]);
    } else if (from !== undefined) {
      setMode("toml");
      setJump({ position: from });
    }
  }

  function switchTo(next: Mode) {
    setJump(undefined);
    setMode(next);
  }

  return (
    <div class="pipeline-page" aria-busy={!draft.settled && !draft.checkFailure}>
      <Toolbar draft={draft} saving={saving} run={run} mode={mode} onMode={switchTo} onRunChange={runs.reload} />
      {draft.refusal && <Notice tone="danger">That change was not made: {draft.refusal}</Notice>}
      {draft.checkFailure && (
        <Notice tone="warning">
          The text could not be checked: {draft.checkFailure} <Button small onClick={() => draft.check()}>Try again</Button>
        </Notice>
      )}
      {run?.status === "failed" && <Notice tone="danger">The last run failed: {run.error.split("\n")[0]}</Notice>}
      <div class={`workbench ${mode}`} style={{ "--rows": `${split.rows}%`, "--columns": `${split.columns}%` }}>
        <Canvas draft={draft} declarations={declarations} selected={node} run={run} onSelect={select} onOpen={open} onRemove={remove} />
        {mode === "form" ? (
          <Inspector draft={draft} declarations={declarations} node={node} onSelect={select} onRemove={remove} />
        ) : (
          <TomlPane draft={draft} declarations={declarations} selected={node?.name} jump={jump} onSelect={select} />
        )}
        <Dock draft={draft} node={node} tab={tab} onTab={setTab} onProblem={showProblem} />
        <Splitter label="Height of the graph" orientation="horizontal" value={split.rows} onValue={(rows) => setSplit({ ...split, rows })} />
        <Splitter label="Width of the data" orientation="vertical" value={split.columns} onValue={(columns) => setSplit({ ...split, columns })} />
      </div>
      {saving.conflict && <ConflictDialog draft={draft} saving={saving} theirs={saving.conflict} />}
    </div>
  );
}
