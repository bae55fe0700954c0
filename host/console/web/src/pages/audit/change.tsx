import type { AuditEntry } from "../../api";
import { formatTime } from "../../format";
import { href } from "../../router";
import { Badge, CellValue, Icon } from "../../ui";

const actions = { create: ["success", "Created"], update: ["accent", "Updated"], delete: ["danger", "Deleted"] } as const;

/** Joins the neighbouring entries that one actor made to one thing at once. */
export function changesOf(entries: AuditEntry[]): AuditEntry[][] {
  const occasion = (entry?: AuditEntry) => entry && JSON.stringify([entry.time, entry.actor, entry.noticed, entry.kind, entry.name, entry.domain]);
  const changes: AuditEntry[][] = [];
  for (const entry of entries) {
    const last = changes.at(-1);
    if (last && occasion(last[0]) === occasion(entry)) last.unshift(entry);
    else changes.push([entry]);
  }
  return changes;
}

export function Change({ entries }: { entries: AuditEntry[] }) {
  const { time, actor, noticed, kind, name, domain, run_id } = entries[0]!;
  return (
    <section class="card change" aria-label={`${kind} ${name}`}>
      <header class="row">
        <h2>
          <a href={href("/audit", { kind, name })} title="Show only its changes">
            {name}
          </a>
        </h2>
        <span class="muted">{domain ? `${kind} in ${domain}` : kind}</span>
        <span class="change-by muted">
          {noticed ? "changed outside weft, noticed by" : "by"} <strong>{actor}</strong>
          {run_id && <> in <a href={href("/run", { id: run_id })}>a run</a></>} · <time class="nowrap" dateTime={time}>{formatTime(time)}</time>
        </span>
      </header>
      {entries.map((entry) => (
        <div key={entry.id} class="change-field">
          <span>
            <Badge tone={actions[entry.action][0]}>{actions[entry.action][1]}</Badge>
          </span>
          <code class="audit-field">{entry.field}</code>
          <Values entry={entry} />
        </div>
      ))}
    </section>
  );
}

function Values({ entry }: { entry: AuditEntry }) {
  // Only an update has two values, and only then can one be the empty text.
  const update = entry.action === "update";
  const text = (value: string) => value || <CellValue value="" />;
  return (
    <div class="row">
      {(update || entry.old) && <del class="audit-value" title="The old value">{text(entry.old)}</del>}
      {update && <Icon name="arrow" size={14} />}
      {(update || entry.new) && <ins class="audit-value" title="The new value">{text(entry.new)}</ins>}
    </div>
  );
}
