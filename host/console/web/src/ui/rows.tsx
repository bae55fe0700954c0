import { useState } from "preact/hooks";
import type { Rows } from "../api";
import { plural } from "../format";
import { Checkbox } from "./field";
import { Diagnostics } from "./states";

// Characters that would show as nothing, or reorder their neighbours, and spaces at either end.
const unseen = /([\p{Cc}\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]|^ +|(?<! ) +$)/u;
const marks: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };
const longest = 2000;

function mark(text: string): string {
  if (text.startsWith(" ")) return "·".repeat(text.length);
  return marks[text] ?? `U+${text.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
}

/** Shows a value so that NULL, the empty text and the text "NULL" all differ. */
export function CellValue({ value }: { value: string | null }) {
  if (value === null) return <span class="value-null">NULL</span>;
  if (value === "") return <span class="value-empty">empty</span>;
  const parts = value.slice(0, longest).split(unseen);
  return (
    <bdi class="value" title={value.length > 24 ? value.slice(0, longest) : undefined}>
      {parts.map((part, i) => (i % 2 ? <span class="value-mark">{mark(part)}</span> : part))}
      {value.length > longest && <span class="value-mark">and {plural(value.length - longest, "more character")}</span>}
    </bdi>
  );
}

const isNumber = (type: string) => /^(tinyint|smallint|int|bigint|float|double|decimal)(\d*$|\(|eger$)/i.test(type);

export function RowsTable({ rows, label = "Rows", wrapped = false }: { rows: Rows; label?: string; wrapped?: boolean }) {
  const [wrap, setWrap] = useState(wrapped);
  const mayBeCut = rows.rows.some((row) => row.some((value) => value !== null && value.length > 40));
  const classes = rows.columns.map((column) => (isNumber(column.type) ? "number" : undefined));
  return (
    <div class={wrap ? "rows wrapped" : "rows"}>
      <Diagnostics diagnostics={rows.diagnostics ?? []} />
      <div class="rows-scroll" role="region" aria-label={label} tabIndex={0}>
        <table>
          <thead>
            <tr>
              <th class="row-number" aria-label="Row" />
              {rows.columns.map((column, i) => (
                <th scope="col" class={classes[i]}>
                  {column.name}
                  <span class="rows-type">{column.type}</span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.rows.map((row, n) => (
              <tr>
                <td class="row-number">{n + 1}</td>
                {row.map((value, i) => (
                  <td class={classes[i]}>
                    <CellValue value={value} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <div class="rows-count">
        {rows.more ? `The first ${plural(rows.rows.length, "row")}; there are more` : plural(rows.rows.length, "row")}
        {mayBeCut && <Checkbox label="Wrap long values" checked={wrap} onValue={setWrap} />}
      </div>
    </div>
  );
}
