import type { ComponentChildren } from "preact";

export interface ListColumn<Item> {
  label: string;
  cell: (item: Item) => ComponentChildren;
  /** "number" aligns right, "wide" is left out on a phone, and "actions" has no visible heading. */
  class?: string;
}

export function List<Item>(props: { label: string; items: Item[]; id: (item: Item) => string | number; columns: ListColumn<Item>[] }) {
  return (
    <div class="card list">
      <table aria-label={props.label}>
        <thead>
          <tr>
            {props.columns.map((column) => (
              <th scope="col" class={column.class}>
                {column.class === "actions" ? <span class="visually-hidden">{column.label}</span> : column.label}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {props.items.map((item) => (
            <tr key={props.id(item)}>
              {props.columns.map((column) => (
                <td class={column.class}>{column.cell(item)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** What a cell shows when it has nothing to say. */
export const none = <span class="muted">–</span>;
