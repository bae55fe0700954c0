import "./audit.css";
import { useEffect, useState } from "preact/hooks";
import { api, type AuditEntry } from "../../api";
import { formatTime } from "../../format";
import { useLoad } from "../../load";
import { href, setQuery } from "../../router";
import { may, useSession } from "../../session";
import { Badge, Empty, Loaded, PageHeader, TextInput } from "../../ui";
import { DomainFilter, Filter, isFiltered, NoMatches, type PageProps } from "../filters";
import { List, type ListColumn, none } from "../list";
import { Pager, pageSize } from "../pager";

const actions = { create: ["success", "Created"], update: ["accent", "Updated"], delete: ["danger", "Deleted"] } as const;

const columns: ListColumn<AuditEntry>[] = [
  {
    label: "When and who",
    cell: (entry) => (
      <>
        <time dateTime={entry.time}>{formatTime(entry.time)}</time>
        <div class="detail" title={entry.noticed ? "The file was changed outside weft, at some earlier time" : undefined}>
          {entry.noticed ? `noticed by ${entry.actor}` : entry.actor}
        </div>
      </>
    ),
  },
  {
    label: "What",
    cell: (entry) => (
      <>
        <a class="name" href={href("/audit", { kind: entry.kind, name: entry.name })} title="Show only its changes">
          {entry.name}
        </a>
        <div class="detail">{entry.domain ? `${entry.kind} in ${entry.domain}` : entry.kind}</div>
      </>
    ),
  },
  { label: "Action", cell: ({ action }) => <Badge tone={actions[action][0]}>{actions[action][1]}</Badge> },
  { label: "Field", cell: (entry) => (entry.field ? <code class="audit-field">{entry.field}</code> : none) },
  { label: "Old value", cell: (entry) => (entry.old === null ? none : <del class="audit-value">{entry.old}</del>) },
  { label: "New value", cell: (entry) => (entry.new === null ? none : <ins class="audit-value">{entry.new}</ins>) },
];

export function AuditPage({ query }: PageProps) {
  const filters = { kind: query.kind, name: query.name, actor: query.actor, domain: query.domain };
  const asked = { ...filters, before: query.before, limit: pageSize + 1 };
  const load = useLoad(() => api.audit(asked), [asked]);
  const kinds = ["pipeline", "table", "extension", "grant", ...(may(useSession(), "admin", "*") ? ["token"] : [])];
  return (
    <div class="page">
      <PageHeader title="Audit trail" summary="Who changed what, newest first">
        <TextFilter query={query} name="name" placeholder="Exact name" />
        <TextFilter query={query} name="actor" placeholder="Actor" />
        <Filter query={query} name="kind" all="All kinds" options={kinds} />
        <DomainFilter query={query} />
      </PageHeader>
      <Loaded load={load}>
        {(entries) =>
          entries.length ? (
            <List label="Changes" items={entries.slice(0, pageSize)} id={(entry) => entry.id} columns={columns} />
          ) : isFiltered(filters) ? (
            <NoMatches things="changes" filters={filters} />
          ) : (
            <div class="card">
              <Empty icon="audit" title="No changes yet">
                Each change to a pipeline, table, extension or grant is recorded here, with its old and new value.
              </Empty>
            </div>
          )
        }
      </Loaded>
      <Pager path="/audit" query={query} items={load.data ?? []} />
    </div>
  );
}

/** Takes effect on Enter or on leaving it, as the server matches whole names. */
function TextFilter({ query, name, placeholder }: PageProps & { name: string; placeholder: string }) {
  const applied = query[name] ?? "";
  const [text, setText] = useState(applied);
  useEffect(() => setText(applied), [applied]);
  return (
    <TextInput
      class={applied ? "input filtering" : "input"}
      size={14}
      aria-label={`Filter by ${name}`}
      placeholder={placeholder}
      value={text}
      onValue={setText}
      onChange={(event) => setQuery({ [name]: event.currentTarget.value.trim(), before: "" })}
    />
  );
}
