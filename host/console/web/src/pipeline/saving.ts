// The saved version of a draft: saving over it, meeting a newer one, and the guard against leaving it behind.
import { useEffect, useRef, useState } from "preact/hooks";
import { api, ApiError } from "../api";
import { guardNavigation } from "../router";
import { toast } from "../ui";
import type { Draft } from "./draft";
import { withoutReturns } from "./text";

/** A file as it is stored. Its revision is empty if it does not exist. */
export interface Stored {
  text: string;
  revision: string;
}

export async function unlessMissing<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return undefined;
    throw error;
  }
}

export type Saving = ReturnType<typeof useSaving>;

export function useSaving(draft: Draft, first: Stored) {
  const [stored, setStored] = useState(first);
  const [conflict, setConflict] = useState<Stored>();
  const [busy, setBusy] = useState(false);
  const latest = useRef({ stored, busy, deleted: false }).current;
  const isUnsaved = () => !latest.deleted && (draft.busy || draft.text !== withoutReturns(latest.stored.text));

  /** Takes a version as the one that the draft is a change of. */
  function adopt(version: Stored) {
    latest.stored = version;
    setStored(version);
    setConflict(undefined);
  }

  async function put(over: Stored) {
    const plain = await draft.finishedText();
    const text = over.text.includes("\r\n") ? plain.replaceAll("\n", "\r\n") : plain;
    try {
      adopt({ text, ...(await api.savePipeline(draft.file, text, over.revision)) });
      return true;
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 409)) throw error;
      const theirs = (await unlessMissing(api.pipeline(draft.file))) ?? { text: "", revision: "" };
      // The file is as it was, so the conflict is with something else, which the message names.
      if (theirs.revision === over.revision) throw error;
      setConflict(theirs);
      return false;
    }
  }

  /** Gives whether the draft is saved. The user is told why if it is not. */
  async function save(over = latest.stored): Promise<boolean> {
    if (latest.busy || !draft.editable) return false;
    setBusy((latest.busy = true));
    const saved = await put(over).catch((error: Error) => {
      toast(`Not saved: ${error.message}`, "danger");
      return false;
    });
    setBusy((latest.busy = false));
    return saved;
  }

  async function remove() {
    await api.deletePipeline(draft.file, latest.stored.revision);
    latest.deleted = true;
  }

  useEffect(() => {
    const warn = (event: BeforeUnloadEvent) => void (isUnsaved() && event.preventDefault());
    addEventListener("beforeunload", warn);
    const unguard = guardNavigation(
      (to) => (to.path === "/pipeline" && to.query.file === draft.file) || !isUnsaved() || confirm(`Leave ${draft.file} and lose your unsaved changes?`),
    );
    return () => {
      removeEventListener("beforeunload", warn);
      unguard();
    };
  }, [draft]);

  return { stored, exists: stored.revision !== "", unsaved: isUnsaved(), busy, conflict, save, remove, adopt, dismiss: () => setConflict(undefined) };
}
