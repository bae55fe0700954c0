// What to suggest for a key's value. The forms and the TOML editor share it.
import type { Column, FunctionInfo, Option, Outline } from "../api";
import { type Declarations, isInput, typeNamed } from "./declarations";
import { valueAt } from "./values";
import { downstream } from "./wiring";

export interface Suggestion {
  label: string;
  /** What is put in the text. */
  insert: string;
  kind: "column" | "function" | "value";
  detail?: string;
  summary?: string;
}

/** Where a value stands. */
export interface Scope {
  declarations: Declarations;
  outline: Outline;
  node?: string;
  /** A node's columns when they were last known, as an expression half typed hides them. */
  columns: (node: string) => Column[];
}

const types = "string bigint int double decimal(18,2) boolean date timestamp timestamp_ntz float smallint tinyint binary array<string> map<string,string>";

export function isExpression(option: Option): boolean {
  return option.kind === "expression" || option.kind === "named_expression";
}

export function plain(values: string[]): Suggestion[] {
  return values.map((label) => ({ label, insert: label, kind: "value" }));
}

function quoted(name: string): string {
  return /^[A-Za-z_]\w*$/.test(name) ? name : "`" + name.replaceAll("`", "``") + "`";
}

export function columnsFor({ declarations, outline, node: name, columns }: Scope, option: Option): Suggestion[] {
  const node = outline.nodes.find((candidate) => candidate.name === name);
  if (!node) return [];
  const tree = { nodes: { [node.name]: node.values } };
  const inputs = node.inputs.map(({ node: from, path }, index) => {
    const alias = index > 0 ? valueAt(tree, [...path.slice(0, -1), "as"]) : undefined;
    return { from, qualifier: typeof alias === "string" ? alias : from };
  });
  const own = { from: node.name, qualifier: "" };
  // Common keys work on the node's result. The declarations tell the rest only in their summaries.
  const origins = declarations.common.includes(option) || inputs.length === 0 ? [own, ...inputs] : inputs;
  const qualify = isExpression(option) && option.summary.includes("node.column");
  const found = new Map<string, Suggestion>();
  for (const { from, qualifier } of origins) {
    for (const column of columns(from)) {
      const label = qualify ? `${qualifier}.${column.name}` : column.name;
      const insert = !isExpression(option) ? column.name : (qualify ? `${quoted(qualifier)}.` : "") + quoted(column.name);
      const detail = inputs.length > 1 && !qualify ? `${column.type} · ${from}` : column.type;
      if (!found.has(label)) found.set(label, { label, insert, kind: "column", detail });
    }
  }
  return [...found.values()];
}

export function inputsFor({ declarations, outline, node }: Scope): string[] {
  const barred = downstream(outline, node ?? "");
  return outline.nodes.filter(({ name, type }) => !barred.has(name) && !typeNamed(declarations, type)?.target).map(({ name }) => name);
}

/** Those that hold what was typed, with those that start with it first. */
export function matching(suggestions: Suggestion[], typed: string): Suggestion[] {
  const word = typed.toLowerCase().replaceAll("`", "");
  const starts = (item: Suggestion) => item.label.toLowerCase().startsWith(word);
  const holds = (item: Suggestion) => item.kind !== "function" && item.label.toLowerCase().includes(word);
  return [...suggestions.filter(starts), ...suggestions.filter((item) => !starts(item) && holds(item))];
}

const closedLiterals = /'(?:[^'\\]|\\.)*'|`[^`]*`/g;

/** Suggestions for a value of which `before` stands before the cursor. They replace it from the position `from`. */
export function suggest(scope: Scope, option: Option, before: string): { from: number; items: Suggestion[] } {
  const replacing = (tail: string, all: Suggestion[]) => ({ from: before.length - tail.length, items: matching(all, tail) });
  if (option.choices?.length) return replacing(before, plain(option.choices));
  if (isInput(option)) return replacing(before, plain(inputsFor(scope)));
  if (option.kind === "type") return replacing(before, plain(types.split(" ")));
  if (option.kind === "field") {
    const type = /^(?:`[^`]*`|\S+)\s+(.*)$/.exec(before)?.[1];
    if (type !== undefined) return replacing(type, plain(types.split(" ")));
    return replacing(before, columnsFor(scope, option).map((item) => ({ ...item, insert: `${quoted(item.label)} ${item.detail}` })));
  }
  if (option.kind === "column" || (option.kind === "text" && /'s column\b|column of the/.test(option.summary))) {
    return replacing(before, columnsFor(scope, option));
  }
  const inLiteral = before.replace(closedLiterals, "").includes("'");
  if (!isExpression(option) || inLiteral || /\bas\s+\w*$/i.test(before)) return replacing("", []);
  const word = /[\p{L}\p{N}_.`]*$/u.exec(before.slice(-200))![0];
  if (/^\d/.test(word)) return replacing("", []);
  const functions = scope.declarations.functions.map(
    ({ name, signature, summary }): Suggestion => ({ label: name, insert: `${name}(`, kind: "function", detail: signature, summary }),
  );
  return replacing(word, [...columnsFor(scope, option), ...(word ? functions : [])]);
}

/** The function among whose arguments the cursor stands. */
export function enclosingCall(functions: FunctionInfo[], before: string): FunctionInfo | undefined {
  const open: string[] = [];
  for (const [token, name] of before.replace(closedLiterals, "").matchAll(/([\w.]*)\(|\)/g)) {
    if (token === ")") open.pop();
    else open.push((name ?? "").toLowerCase());
  }
  const name = open.filter(Boolean).at(-1);
  return functions.find((candidate) => candidate.name === name);
}
