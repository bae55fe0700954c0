import { useEffect, useState } from "preact/hooks";
import { api, type Rows } from "../api";
import { plural } from "../format";
import { Button, Empty, ErrorState, Icon, IconButton, Loading, RowsTable } from "../ui";
import type { Draft } from "./draft";

const previewRows = 100;

/** Previews the text once it rests, one request at a time, and dims rows that are older than the text. */
export function Preview({ draft, node }: { draft: Draft; node: string }) {
  const [answer, setAnswer] = useState<{ text?: string; rows?: Rows; error?: Error }>({});
  const [waiting, setWaiting] = useState(false);
  const [everyWarning, setEveryWarning] = useState(false);
  const { text } = draft;
  const stale = answer.text !== text;
  const due = stale && !waiting && draft.settled && draft.checked.outline.parsed;

  useEffect(() => {
    if (!due) return;
    async function load() {
      setWaiting(true);
      const request = draft.editable ? api.previewDraft(draft.file, text, node, previewRows) : api.previewPipeline(draft.file, node, previewRows);
      setAnswer(await request.then((rows) => ({ text, rows }), (error: Error) => ({ text, error })));
      setWaiting(false);
    }
    const timer = setTimeout(load, answer.text === undefined ? 100 : 400);
    return () => clearTimeout(timer);
  }, [due, text]);

  if (answer.error && !stale) return <ErrorState error={answer.error} retry={() => setAnswer({})} />;
  if (!answer.rows) return draft.checked.outline.parsed ? <Loading label="Reading rows" /> : <Empty title="No preview until the text is TOML" />;
  const { diagnostics } = answer.rows;
  const earlier = diagnostics.filter((warning) => warning.node && warning.node !== node);
  const shown = diagnostics.filter((warning) => everyWarning || !earlier.includes(warning));
  return (
    <div class="preview" aria-busy={stale}>
      {shown.length > 0 && (
        <ul class="preview-warnings" aria-label="Warnings">
          {shown.map((warning) => (
            <li>
              <Icon name="warning" size={14} /> {earlier.includes(warning) && <strong>{warning.node}: </strong>}
              {warning.message} <span class="muted">{warning.hint}</span>
            </li>
          ))}
        </ul>
      )}
      <RowsTable rows={{ ...answer.rows, diagnostics: [] }} label={`Rows of ${node}`} />
      <div class="preview-tools row">
        {earlier.length > 0 && (
          <Button small variant="ghost" icon="warning" aria-expanded={everyWarning} onClick={() => setEveryWarning(!everyWarning)}>
            {plural(earlier.length, "warning")} from earlier nodes
          </Button>
        )}
        <IconButton small icon="refresh" label="Read the rows again" busy={waiting} onClick={() => setAnswer({ rows: answer.rows })} />
      </div>
    </div>
  );
}
