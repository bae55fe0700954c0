import { api } from "../../api";
import { formatTime } from "../../format";
import { useLoad } from "../../load";
import { setQuery } from "../../router";
import { Loaded, RowsTable, Select } from "../../ui";
import type { PageProps } from "../filters";

export function Sample({ table, query: { version = "", limit = "100" } }: PageProps & { table: string }) {
  const versions = useLoad(() => api.tableVersions(table), [table]).data ?? [];
  const load = useLoad(() => api.tableRows(table, { version, limit }), [table, version, limit]);
  const choices = versions.map((one): [string, string] => [String(one.version), `Version ${one.version}, of ${formatTime(one.time)}`]);
  return (
    <>
      <div class="row">
        <Select aria-label="Version" value={version} options={[["", "Latest version"], ...choices]} onValue={(version) => setQuery({ version })} />
        <Select
          aria-label="Rows to show"
          value={limit}
          options={["100", "500", "1000"].map((count): [string, string] => [count, `Up to ${count} rows`])}
          onValue={(limit) => setQuery({ limit })}
        />
      </div>
      <Loaded load={load}>{(rows) => <RowsTable rows={rows} label={`Rows of ${table}`} />}</Loaded>
    </>
  );
}
