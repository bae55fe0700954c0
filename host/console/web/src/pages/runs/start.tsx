import { useState } from "preact/hooks";
import { api } from "../../api";
import { useLoad } from "../../load";
import { navigate } from "../../router";
import { Button, Checkbox, Dialog, Field, IconButton, Loaded, TextInput, useAction } from "../../ui";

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
      {asking && <RunDialog file={file} name={name} onClose={() => setAsking(false)} />}
    </div>
  );
}

export function RunDialog({ file, name, onClose }: { file: string; name: string; onClose: () => void }) {
  const pipeline = useLoad(() => api.pipeline(file), [file]);
  // Only what the user changes is sent, so the rest keep their types.
  const [params, setParams] = useState<Record<string, string>>({});
  const [fullRefresh, setFullRefresh] = useState(false);
  return (
    <Dialog title={`Run ${name}`} submit={fullRefresh ? "Rebuild the tables" : "Run"} danger={fullRefresh} onSubmit={() => start(file, { params, full_refresh: fullRefresh })} onClose={onClose}>
      <p class="muted">
        This runs <code>{file}</code> as it is saved now.
      </p>
      <Loaded load={pipeline}>
        {({ values }) =>
          Object.entries(values.params ?? {}).map(([key, value]) => (
            <Field key={key} label={key} hint={`A parameter, by default ${JSON.stringify(value)}.`}>
              <TextInput mono value={Object.hasOwn(params, key) ? params[key]! : String(value)} onValue={(text) => setParams({ ...params, [key]: text })} />
            </Field>
          ))
        }
      </Loaded>
      <div class="field">
        <Checkbox label="Full refresh" checked={fullRefresh} onValue={setFullRefresh} />
        <span class="field-hint">Builds each table anew from its input, in place of the rows it has, and forgets its marks.</span>
      </div>
    </Dialog>
  );
}
