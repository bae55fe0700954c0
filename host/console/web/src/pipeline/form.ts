// What the fields of a form share: the values that they show, and the way to change them.
import type { Diagnostic, Edit, Path, Value } from "../api";
import type { Declarations } from "./declarations";
import type { Draft } from "./draft";
import type { Scope } from "./suggest";
import { removing, setting, treeOf, valueAt } from "./values";

export interface Form extends Scope {
  draft: Draft;
  /** The length of the path to the table that the form shows, which stays when its last key goes. */
  depth: number;
}

export function scopeOf(draft: Draft, declarations: Declarations, node?: string): Scope {
  return { declarations, outline: draft.outline, node, columns: draft.columns };
}

export function formOf(draft: Draft, declarations: Declarations, node?: string): Form {
  return { ...scopeOf(draft, declarations, node), draft, depth: node === undefined ? 0 : 2 };
}

export function read(form: Form, path: Path): Value | undefined {
  return valueAt(treeOf(form.draft.outline), path);
}

/** Sets a value, or removes it if there is none. */
export function write(form: Form, path: Path, value: Value | undefined, how?: "typed"): void {
  const tree = treeOf(form.draft.outline);
  const edits: Edit[] = value === undefined ? removing(tree, path, form.depth) : [setting(tree, path, value)];
  form.draft.edit(edits, how && JSON.stringify(path));
}

/** The problems of the value at a path, and of the values within it. */
export function problemsAt(form: Form, path: Path): Diagnostic[] {
  return form.outline.diagnostics.filter((problem) => path.every((step, index) => problem.path?.[index] === step));
}

export function hasError(form: Form, path: Path): boolean {
  return problemsAt(form, path).some(({ severity }) => severity === "error");
}

/** The name of the control for a value, such as nodes.big.columns.0. */
export function controlName(path: Path): string {
  return path.join(".");
}

/** Moves the focus to the first control at or under a path, or else to one around it, once the form has been drawn. */
export function focusControl(path: Path): void {
  function find(within: Path): HTMLElement | null {
    const name = CSS.escape(controlName(within));
    const control = document.querySelector<HTMLElement>(`.inspector [name=${name}], .inspector [name^=${name}\\.]`);
    return control ?? (within.length > 1 ? find(within.slice(0, -1)) : null);
  }
  setTimeout(() => find(path)?.focus());
}
