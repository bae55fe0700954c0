import { api } from "../../api";
import { formatTime } from "../../format";
import { useLoad } from "../../load";
import { href } from "../../router";
import { Badge, Loaded } from "../../ui";
import { List } from "../list";

export function Versions({ table }: { table: string }) {
  return (
    <Loaded load={useLoad(() => api.tableVersions(table), [table])}>
      {(versions) => (
        <List
          label="Versions"
          items={versions}
          id={(one) => one.version}
          columns={[
            { label: "Version", cell: (one) => <span class="name">{one.version}</span> },
            { label: "Time", cell: (one) => <time dateTime={one.time}>{formatTime(one.time)}</time> },
            { label: "Operation", class: "wide", cell: (one) => <Badge>{one.operation}</Badge> },
            { label: "Summary", class: "wide", cell: (one) => <Summary summary={one.summary} /> },
            {
              label: "Data",
              class: "actions",
              cell: ({ version }) => (
                <a href={href("/table", { name: table, version })} aria-label={`View data of version ${version}`}>
                  View data
                </a>
              ),
            },
          ]}
        />
      )}
    </Loaded>
  );
}

function Summary({ summary: { run_id, ...summary } }: { summary: Record<string, string> }) {
  return (
    <dl class="version-summary">
      {Object.entries(summary).map(([key, value]) => (
        <div key={key}>
          <dt>{key}</dt> <dd>{value}</dd>
        </div>
      ))}
      {run_id && (
        <div>
          <dt>run</dt>{" "}
          <dd>
            <a href={href("/run", { id: run_id })} title={run_id}>…{run_id.slice(-8)}</a>
          </dd>
        </div>
      )}
    </dl>
  );
}
