// Suggests keys and values in the TOML editor.
import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import type { FunctionInfo, Option } from "../api";
import { nodeOptions, sourceOptions } from "./declarations";
import { enclosingCall, isExpression, matching, plain, type Scope, type Suggestion, suggest } from "./suggest";
import { cursorAfter } from "./toml-cursor";

const icons = { column: "property", function: "function", value: "enum" };

/** The option that some keys lead to, and the keys that may stand within it. */
function follow(scope: Scope, options: Option[], [key, ...rest]: string[]): { option?: Option; within: Option[] } {
  if (key === undefined) return { within: options };
  const option = options.find(({ name }) => name === key);
  if (!option || (option.keyed && rest.length === 0)) return { within: [] };
  const within = option.kind === "input_or_source" ? sourceOptions(scope.declarations) : (option.fields ?? []);
  const further = option.keyed ? rest.slice(1) : rest;
  return further.length > 0 ? follow(scope, within, further) : { option, within };
}

function completion({ label, insert, kind, detail, summary }: Suggestion): Completion {
  return { label, apply: insert, type: icons[kind], detail, info: summary };
}

function locate(before: string, anywhere: Scope) {
  const cursor = cursorAfter(before);
  const node = cursor.keys[0] === "nodes" ? cursor.keys[1] : undefined;
  const scope = { ...anywhere, node };
  const type = scope.outline.nodes.find(({ name }) => name === node)?.type ?? "";
  const options = node === undefined ? scope.declarations.pipeline : nodeOptions(scope.declarations, type);
  return { ...cursor, scope, ...follow(scope, options, cursor.keys.slice(node === undefined ? 0 : 2)) };
}

/** The function among whose arguments the end of the text stands. */
export function callInToml(before: string, anywhere: Scope): FunctionInfo | undefined {
  const { on, option, typed } = locate(before, anywhere);
  return on === "string" && option && isExpression(option) ? enclosingCall(anywhere.declarations.functions, typed) : undefined;
}

export function completeToml(context: CompletionContext, anywhere: Scope): CompletionResult | null {
  const { keys, on, typed, scope, option, within } = locate(context.state.sliceDoc(0, context.pos), anywhere);
  if (on === "other" || (!context.explicit && /(^|\s)$/.test(typed))) return null;

  let items: Suggestion[];
  let from = 0;
  if (on === "key") {
    const all = within.map(({ name, kind, summary }): Suggestion => ({ label: name, insert: `${name} = `, kind: "value", detail: kind.replaceAll("_", " "), summary }));
    if (scope.node !== undefined && keys.length === 2) all.unshift({ label: "type", insert: "type = ", kind: "value" });
    items = matching(all, typed);
  } else if (scope.node !== undefined && keys.length === 3 && keys[2] === "type") {
    items = matching(scope.declarations.nodes.map(({ type, summary }) => ({ ...plain([type])[0]!, summary })), typed);
  } else if (option) {
    ({ from, items } = suggest(scope, option, typed));
  } else {
    return null;
  }
  return { from: context.pos - typed.length + from, options: items.map(completion), filter: false };
}
