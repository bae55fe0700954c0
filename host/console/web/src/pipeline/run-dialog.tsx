import { useState } from "preact/hooks";
import type { Value } from "../api";
import { Checkbox, Dialog, Field, Notice, TextInput } from "../ui";
import { isRounded, isTable, roundedNote } from "./values";

export interface RunOptions {
  params?: Record<string, string>;
  full_refresh?: boolean;
}

interface Props {
  /** The pipeline's `params`, as written. */
  params?: Value;
  submit: string;
  onRun: (options: RunOptions) => Promise<void>;
  onClose: () => void;
}

export function RunDialog({ params, submit, onRun, onClose }: Props) {
  // Only what the user changes is sent, so the other parameters keep their types.
  const [changed, setChanged] = useState(new Map<string, string>());
  const [refresh, setRefresh] = useState(false);

  async function run() {
    await onRun({ params: Object.fromEntries(changed), full_refresh: refresh });
    onClose();
  }

  return (
    <Dialog title="Run with options" submit={submit} danger={refresh} onSubmit={run} onClose={onClose}>
      {Object.entries(isTable(params) ? params : {}).map(([name, value]) => (
        <Field key={name} label={name}>
          <TextInput
            mono
            placeholder={isRounded(value) ? roundedNote : undefined}
            value={changed.get(name) ?? (isRounded(value) ? "" : String(value))}
            onValue={(text) => setChanged(new Map(changed).set(name, text))}
          />
        </Field>
      ))}
      <Checkbox label="Full refresh" checked={refresh} onValue={setRefresh} />
      {refresh && <Notice tone="warning">Each target is built anew from its input. Rows and history that the input no longer has are lost.</Notice>}
    </Dialog>
  );
}
