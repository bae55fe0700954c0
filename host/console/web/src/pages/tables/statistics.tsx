import { api, type ColumnStats } from "../../api";
import { formatCount, plural } from "../../format";
import { useLoad } from "../../load";
import { CellValue, Empty, Loaded, Notice } from "../../ui";

const shownValues = 5;

export function Statistics({ table }: { table: string }) {
  return (
    <Loaded load={useLoad(() => api.tableStats(table), [table])}>
      {({ sampled, columns }) =>
        columns.some((column) => column.rows > 0) ? (
          <>
            {sampled ? (
              <Notice>
                These come from the table's first {plural(columns[0]!.rows, "row")}. Set <code>metadata_retention</code> on its target to keep
                statistics with each run.
              </Notice>
            ) : (
              <Notice>
                These describe the rows that runs brought to the table within its <code>metadata_retention</code>, not the rows it holds now: a row
                that two runs brought counts twice.
              </Notice>
            )}
            <div class="statistics">
              {columns.map((column) => (
                <ColumnCard key={column.name} column={column} />
              ))}
            </div>
          </>
        ) : (
          <Empty icon="column" title="No statistics">The table has no rows to describe.</Empty>
        )
      }
    </Loaded>
  );
}

/** Never rounds some to none, or most to all. */
function percent(part: number, whole: number): string {
  const share = (100 * part) / whole;
  if (part > 0 && share < 1) return "<1%";
  return part < whole && share > 99 ? ">99%" : `${Math.round(share) || 0}%`;
}

function ColumnCard({ column }: { column: ColumnStats }) {
  const { rows, nulls, min, max } = column;
  const top = column.top.slice(0, shownValues);
  const most = Math.max(...top.map(({ count }) => count));
  return (
    <section class="card column-card" aria-label={column.name}>
      <header>
        <h2>{column.name}</h2>
        <code class="muted">{column.type}</code>
      </header>
      <div>
        <div class="meter filled" aria-hidden="true">
          <span style={{ width: `${(100 * (rows - nulls)) / (rows || 1)}%` }} />
        </div>
        <div class="column-counts">
          <span>{plural(rows - nulls, "value")}</span>
          <span>{nulls ? `${formatCount(nulls)} NULL (${percent(nulls, rows)})` : "no NULL"}</span>
        </div>
      </div>
      {min !== null && (
        <dl class="column-range">
          <dt>Min</dt>
          <dd><CellValue value={min} /></dd>
          <dt>Max</dt>
          <dd><CellValue value={max} /></dd>
        </dl>
      )}
      {most === 1 && !column.estimated ? (
        <p class="field-hint">All the values differ.</p>
      ) : (
        top.length > 0 && (
          <div>
            <h3 class="field-hint">Most frequent{column.estimated && ", estimated"}</h3>
            <ol class="top-values">
              {top.map(({ value, count }) => (
                <li title={`${percent(count, rows)} of the rows`}>
                  <span class="top-share" style={{ width: `${(100 * count) / most}%` }} />
                  <span class="top-value"><CellValue value={value} /></span>
                  <span>{formatCount(count)}</span>
                </li>
              ))}
            </ol>
          </div>
        )
      )}
    </section>
  );
}
