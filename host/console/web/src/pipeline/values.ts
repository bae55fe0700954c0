// A pipeline's values as one tree, and the edits that change it.
import type { Edit, Outline, Path, Value } from "../api";

export type Table = Record<string, Value>;

export function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function valueAt(root: Value | undefined, path: Path): Value | undefined {
  return path.reduce<Value | undefined>(
    (value, step) => (typeof value === "object" && value !== null && Object.hasOwn(value, step) ? (value as Table)[step] : undefined),
    root,
  );
}

export function treeOf(outline: Outline): Table {
  return { ...outline.values, nodes: Object.fromEntries(outline.nodes.map((node) => [node.name, node.values])) };
}

/** Sets a value, along with the tables and lists on the way to it that are missing. */
export function setting(tree: Table, path: Path, value: Value): Edit {
  const parent = path.slice(0, -1);
  const step = path.at(-1)!;
  if (parent.length === 0 || valueAt(tree, parent) !== undefined) return { op: "set", path, value };
  return setting(tree, parent, typeof step === "number" ? [value] : { [step]: value });
}

/** Removes a value, along with a table or list under a key that this leaves empty, unless its path is no longer than `kept`. */
export function removing(tree: Table, path: Path, kept = path[0] === "nodes" ? 2 : 0): Edit[] {
  if (valueAt(tree, path) === undefined) return [];
  const parent = path.slice(0, -1);
  const emptied = parent.length > kept && typeof parent.at(-1) === "string" && Object.keys(valueAt(tree, parent) as object).length === 1;
  return emptied ? removing(tree, parent, kept) : [{ op: "remove", path }];
}

function edited(value: Value, edit: Edit, [step, ...rest]: Path): Value {
  if (step === undefined) return value;
  if (rest.length > 0) {
    const child = valueAt(value, [step]);
    return child === undefined ? value : edited(value, { op: "set", path: [], value: edited(child, edit, rest) }, [step]);
  }
  if (Array.isArray(value) && typeof step === "number") {
    return [...value.slice(0, step), ...(edit.op === "set" ? [edit.value] : []), ...value.slice(step + 1)];
  }
  if (!isTable(value)) return value;
  if (edit.op === "set") return { ...value, [step]: edit.value };
  const entries = Object.entries(value);
  if (edit.op === "remove") return Object.fromEntries(entries.filter(([key]) => key !== step));
  return Object.fromEntries(entries.map(([key, member]) => [key === step ? edit.value : key, member]));
}

/** What an outline will be after an edit, so that a form need not wait for the server to show it. */
export function foresee(outline: Outline, edit: Edit): Outline {
  const { nodes: tables, ...values } = edited(treeOf(outline), edit, edit.path) as Table;
  const renames = edit.op === "rename" && edit.path.length === 2 && edit.path[0] === "nodes";
  const renamed = (name: string) => (renames && name === edit.path[1] ? String(edit.value) : name);
  const known = new Map(outline.nodes.map((node) => [renamed(node.name), node]));
  const nodes = Object.entries(isTable(tables) ? tables : {}).map(([name, table]) => {
    const old = known.get(name);
    const inputs = (old?.inputs ?? []).map((input) => ({ node: renamed(input.node), path: input.path }));
    const type = String(valueAt(table, ["type"]) ?? "");
    return { from: 0, to: 0, schema: null, ...old, name, type, inputs, values: isTable(table) ? table : {} };
  });
  return { ...outline, values, nodes };
}

/** Reads what was typed for a key that takes any value: JSON where that loses nothing, and otherwise text. */
export function parseAny(text: string): Value {
  try {
    const value: Value | null = JSON.parse(text);
    return value === null || isRounded(value) || (typeof value === "number" && String(value) !== text) ? text : value;
  } catch {
    return text;
  }
}

/** Whether a value holds a whole number that JavaScript may have rounded. A form must not show it. */
export function isRounded(value: Value | undefined): boolean {
  if (typeof value === "object") return Object.values(value).some(isRounded);
  return Number.isInteger(value) && !Number.isSafeInteger(value);
}

export const roundedNote = "A long number: see the TOML";

export function showAny(value: Value | undefined): string {
  if (value === undefined || isRounded(value)) return "";
  return typeof value === "string" && parseAny(value) === value ? value : JSON.stringify(value);
}

export function freeName(stem: string, taken: string[]): string {
  let name = stem;
  for (let count = 2; taken.includes(name); count++) name = `${stem}_${count}`;
  return name;
}
