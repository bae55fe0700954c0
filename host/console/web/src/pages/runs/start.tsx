import { useEffect, useState } from "preact/hooks";
import { api } from "../../api";
import { useLoad } from "../../load";
import { RunDialog } from "../../pipeline/run-dialog";
import { navigate } from "../../router";
import { Button, IconButton, toast, useAction } from "../../ui";

async function start(...request: Parameters<typeof api.startRun>) {
  navigate("/run", { id: (await api.startRun(...request)).id });
}

export function RunButton({ file, name, disabled }: { file: string; name: string; disabled: boolean }) {
  const [busy, act] = useAction();
  const [asking, setAsking] = useState(false);
  return (
    <div class="split-button">
      <Button small icon="play" aria-label={`Run ${name}`} busy={busy} disabled={disabled} onClick={() => act(() => start(file))}>
        Run
      </Button>
      <IconButton small variant={undefined} icon="down" label={`Options for running ${name}`} disabled={disabled} onClick={() => setAsking(true)} />
      {asking && <AskAndRun file={file} onClose={() => setAsking(false)} />}
    </div>
  );
}

/** Reads the pipeline's parameters, and then asks for a run's options. */
export function AskAndRun({ file, onClose }: { file: string; onClose: () => void }) {
  const { data, error } = useLoad(() => api.pipeline(file), [file]);
  useEffect(() => {
    if (!error) return;
    toast(error.message, "danger");
    onClose();
  }, [error]);
  return data ? <RunDialog params={data.values.params} submit="Run" onRun={(options) => start(file, options)} onClose={onClose} /> : null;
}
