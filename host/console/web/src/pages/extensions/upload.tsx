import { useState } from "preact/hooks";
import { api } from "../../api";
import { useLoad } from "../../load";
import { setQuery } from "../../router";
import { Dialog, Field, Notice, TextInput, toast } from "../../ui";

export function Upload({ onDone, onClose }: { onDone: () => void; onClose: () => void }) {
  const [file, setFile] = useState<File>();
  const [name, setName] = useState("");
  const registered = useLoad(() => api.extensions(), []).data;
  const replaces = registered?.find((one) => one.name.toLowerCase() === name.toLowerCase());

  function pick(picked?: File) {
    setFile(picked);
    if (picked && !name) setName(picked.name.replace(/\.wasm$/i, "").replace(/[^\w-]/g, "_"));
  }

  async function upload() {
    await api.uploadExtension(name, file!);
    toast(replaces ? `Replaced ${name}` : `Registered ${name}. Now grant it to a domain.`);
    // A filter would hide an extension that has no grants yet.
    setQuery({ domain: "" });
    onDone();
    onClose();
  }

  return (
    <Dialog title="Upload a module" submit={replaces ? "Replace" : "Upload"} onSubmit={upload} onClose={onClose}>
      <Field label="WebAssembly module" hint="It runs in a sandbox. Other kinds of plugin are registered with weft plugin add.">
        <input class="input" type="file" accept=".wasm" required onChange={(event) => pick(event.currentTarget.files?.[0])} />
      </Field>
      <Field label="Name" hint="What pipelines call it: letters, digits, _ and -.">
        <TextInput name="name" required pattern="[\w\-]+" maxLength={64} value={name} onValue={setName} />
      </Field>
      {replaces && <Notice tone="warning">This replaces the code of {replaces.name} for every pipeline that uses it.</Notice>}
    </Dialog>
  );
}
