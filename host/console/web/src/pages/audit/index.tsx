import "./audit.css";
import { useEffect, useState } from "preact/hooks";
import { api } from "../../api";
import { useLoad } from "../../load";
import { setQuery } from "../../router";
import { may, useSession } from "../../session";
import { Empty, Loaded, PageHeader, TextInput } from "../../ui";
import { DomainFilter, Filter, isFiltered, NoMatches, type PageProps } from "../filters";
import { Pager, pageSize } from "../pager";
import { Change, changesOf } from "./change";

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
            changesOf(entries.slice(0, pageSize)).map((change) => <Change key={change[0]!.id} entries={change} />)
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
      size={12}
      aria-label={`Filter by ${name}`}
      placeholder={placeholder}
      value={text}
      onValue={setText}
      onChange={(event) => setQuery({ [name]: event.currentTarget.value.trim(), before: "" })}
    />
  );
}
