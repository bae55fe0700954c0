import { useEffect, useRef } from "preact/hooks";
import { Button, Dialog, toast } from "../ui";
import type { Draft } from "./draft";
import type { Saving, Stored } from "./saving";
import { merged, withoutReturns } from "./text";

/** A version of the text, with the lines marked that the other lacks. */
function Version({ title, text, other }: { title: string; text: string; other: string }) {
  const box = useRef<HTMLPreElement>(null);
  const shared = new Set(other.split("\n"));
  useEffect(() => {
    box.current!.scrollTop = (box.current!.querySelector("mark")?.offsetTop ?? 0) - 60;
  }, [text]);
  return (
    <div>
      <h3>{title}</h3>
      <pre ref={box} tabIndex={0} role="region" aria-label={title}>
        {text.split("\n").map((line) => (shared.has(line) ? `${line}\n` : <mark>{`${line}\n`}</mark>))}
      </pre>
    </div>
  );
}

/** Shows the version that was saved meanwhile beside the user's own. No choice here loses the user's work. */
export function ConflictDialog({ draft, saving, theirs }: { draft: Draft; saving: Saving; theirs: Stored }) {
  const text = withoutReturns(theirs.text);
  const gone = theirs.revision === "";
  const both = gone ? undefined : merged(withoutReturns(saving.stored.text), draft.text, text);

  function take(version: string, message: string) {
    saving.adopt(theirs);
    draft.replaceText(version);
    toast(message);
  }

  const actions = !gone && (
    <>
      <Button onClick={() => take(text, "This is the saved version. Undo brings yours back.")}>Use theirs</Button>
      {both !== undefined && <Button onClick={() => take(both, "Both changes are here. Look them over, then save.")}>Keep both changes</Button>}
    </>
  );
  return (
    <Dialog
      wide={!gone}
      danger={!gone}
      title={`${draft.file} ${gone ? "was deleted" : "changed"} elsewhere`}
      actions={actions}
      submit={gone ? "Save it again" : "Overwrite with mine"}
      onSubmit={() => saving.save(theirs)}
      onClose={saving.dismiss}
    >
      <p>Nothing was saved, and your work is still in the editor.</p>
      {!gone && (
        <div class="versions">
          <Version title="Theirs, on disk" text={text} other={draft.text} />
          <Version title="Yours" text={draft.text} other={text} />
        </div>
      )}
    </Dialog>
  );
}
